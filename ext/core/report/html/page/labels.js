// The panel of tags, processes and threads: each value's share, to filter or group by.
import { toneOf, verdictOf } from "./changes.js";
import { byId, element, onKeys, refill } from "./dom.js";
import { amountText, countText, shareText, valueText } from "./format.js";
import { sumOf } from "./selection.js";
import { withFilter } from "./state.js";
import { stateBar } from "./thread_states.js";

const USUAL_VALUES = 7;
const MORE_VALUES = 50;
const USUAL_KEYS = 40;
// These come after the tags, in this order.
const RESERVED_TITLES = new Map([
  ["thread_state", "State"],
  ["pid", "Process"],
  ["thread_name", "Thread"],
  ["thread_id", "Thread id"],
]);

class KeySection {
  constructor(key, update) {
    Object.assign(this, { key, update });
    this.limit = USUAL_VALUES;
    this.title = RESERVED_TITLES.get(key.name) ?? valueText(key.name);
    this.groupButton = element(
      "button.small",
      {
        "aria-label": `Group by ${this.title}`,
        onclick: () => update({ group: this.view.state.group === key.name ? null : key.name }),
      },
      "group",
    );
    const count = key.values.length - 1;
    this.finder = element("input", {
      type: "search",
      placeholder: `Find among ${countText(count)}`,
      "aria-label": `Find a value of ${this.title}`,
      oninput: () => this.showValues(),
    });
    this.finder.hidden = count <= 2 * USUAL_VALUES;
    this.list = element("div");
    const name = element("b", { title: valueText(key.name) }, this.title);
    const heading = element("h2", {}, name, this.groupButton);
    this.root = element("section", { "aria-label": this.title }, heading, this.finder, this.list);
  }

  show(view) {
    const { key } = this;
    const isSame = view.selection === this.view?.selection;
    this.view = view;
    this.groupButton.setAttribute("aria-pressed", view.state.group === key.name);
    if (isSame) return;
    this.wanted = view.state.filters.get(key.name) ?? new Set();
    const amounts = view.selection.amountsByValue(key);
    this.amounts = amounts;
    this.total = sumOf(amounts);
    this.changeOf = view.changes?.ofValues(key);
    this.statesOf = view.breakdown?.ofValues(key);
    this.ranked = [...key.values.keys()]
      .filter((value) => amounts[value] > 0 || this.wanted.has(key.values[value]))
      .sort((a, b) => amounts[b] - amounts[a]);
    this.showValues();
  }

  showValues() {
    const { values } = this.key;
    const text = this.finder.value.toLowerCase();
    const found = text
      ? this.ranked.filter((value) => values[value].toLowerCase().includes(text))
      : this.ranked;
    const limit = found.length === this.limit + 1 ? found.length : this.limit;
    const shown = found.filter((value, rank) => rank < limit || this.wanted.has(values[value]));
    const link = (id, words, newLimit) => {
      const onclick = () => {
        this.limit = newLimit;
        this.showValues();
      };
      return element("button.link.small", { "data-id": id, onclick }, words);
    };
    const left = found.length - shown.length;
    refill(this.list, [
      ...shown.map((value) => this.valueButton(value)),
      left > 0 && link("more", `${countText(left)} more`, this.limit + MORE_VALUES),
      this.limit > USUAL_VALUES && link(left > 0 ? "fewer" : "more", "fewer", USUAL_VALUES),
      text && found.length === 0 && element("p.faint", {}, "No such value"),
    ]);
  }

  valueButton(index) {
    const { profile, state, changes, breakdown } = this.view;
    const value = this.key.values[index];
    const share = shareText(this.amounts[index], this.total);
    const change = this.changeOf?.(index);
    const amount = change
      ? verdictOf(change)
      : amountText(this.amounts[index], profile.types[state.type]);
    const states = this.statesOf?.(index);
    return element(
      states ? "button.value.by-state" : "button.value",
      {
        "data-id": index,
        "aria-pressed": this.wanted.has(value),
        title: [`${valueText(value)}: ${amount}`, ...(breakdown?.texts(states) ?? [])].join("\n"),
        "--states": states ? stateBar(states) : "",
        "--share": share,
        onclick: (event) => this.pick(value, event.shiftKey || event.ctrlKey || event.metaKey),
      },
      element(value ? "span" : "span.faint", {}, valueText(value)),
      change
        ? element(`span.${toneOf(change)}`, {}, changes.sizeText(change))
        : element("span.faint", {}, share),
    );
  }

  pick(value, keepsOthers) {
    const others = [...this.wanted].filter((other) => other !== value);
    const values = keepsOthers ? others : [];
    if (!this.wanted.has(value) || (!keepsOthers && others.length > 0)) values.push(value);
    this.update({ filters: withFilter(this.view.state.filters, this.key.name, values) });
  }
}

export class LabelPanel {
  constructor(profile, update) {
    this.update = update;
    const keys = [...profile.keys.values()];
    // A tag that varies tells more than one that every sample has.
    const isConstant = (key) => key.values.length === 2 && key.sets.length === profile.setCount;
    this.waiting = keys
      .filter((key) => !RESERVED_TITLES.has(key.name))
      .sort((a, b) => isConstant(a) - isConstant(b) || (a.name < b.name ? -1 : 1));
    this.sections = [];
    const onclick = () => {
      const first = this.addTags();
      this.show(this.view);
      first.groupButton.focus();
    };
    this.moreButton = element("button.link", { onclick }, "More tags");
    const panel = byId("labels");
    const reserved = [...RESERVED_TITLES.keys()].flatMap((name) => profile.keys.get(name) ?? []);
    if (this.waiting.length === 0) panel.append(element("p.faint", {}, "No sample has a tag."));
    panel.append(this.moreButton, ...this.addSections(reserved).map(({ root }) => root));
    this.addTags();
    const step = (by) => (event) => {
      const stops = [...panel.querySelectorAll("button, input")].filter((stop) => !stop.hidden);
      stops[stops.indexOf(event.target) + by]?.focus();
    };
    onKeys(panel, { ArrowUp: step(-1), ArrowDown: step(1) });
  }

  addSections(keys) {
    const added = keys.map((key) => new KeySection(key, this.update));
    this.sections.push(...added);
    return added;
  }

  addTags() {
    const added = this.addSections(this.waiting.splice(0, USUAL_KEYS));
    this.moreButton.before(...added.map(({ root }) => root));
    this.moreButton.hidden = this.waiting.length === 0;
    return added[0];
  }

  show(view) {
    this.view = view;
    for (const section of this.sections) section.show(view);
  }
}
