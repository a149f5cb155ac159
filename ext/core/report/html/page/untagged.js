// Says where the time that lacks a tag ran, in the words of report/text/untagged.c.
import { byId, element } from "./dom.js";
import { visible } from "./format.js";

export class UntaggedNotice {
  /** Each entry is a key and its paragraphs. That of a filter from before the page has no key. */
  constructor(profile) {
    this.entries = profile.sides[0].untagged ?? [];
    this.root = element("details", { id: "untagged" });
    byId("scope").before(this.root);
  }

  /** It opens for a key that the reader has chosen, and is otherwise one line. */
  show({ profile, state }) {
    const chosen = this.entries.find(([key]) => key === state.group || state.filters.has(key));
    const entry = chosen ?? this.entries[0];
    this.root.hidden = !entry || state.type !== profile.usualType;
    if (!entry || (entry === this.entry && chosen === this.chosen)) return;
    Object.assign(this, { entry, chosen });
    const [key, summary, ...causes] = entry.map(visible);
    this.root.replaceChildren(
      element("summary.warning", {}, summary),
      ...causes.map((cause) => element("p", {}, cause)),
    );
    this.root.open = Boolean(chosen) || key === "";
  }
}
