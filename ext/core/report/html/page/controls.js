// The toolbar, the line that says what is shown, the theme, the help and the keys of the page.
import { toneOf, verdictOf } from "./changes.js";
import { byId, clamp, element, onKeys, refill, swatch } from "./dom.js";
import { amountText, counted, offsetText, shareText, valueText } from "./format.js";
import { UNFILTERED, withFilter } from "./state.js";
import { STATES } from "./thread_states.js";

const isTyping = ({ target }) => target.matches("input, select");
const onClick = (id, action) => byId(id).addEventListener("click", action);
const setPressed = (id, isPressed) => byId(id).setAttribute("aria-pressed", isPressed);

/** Binds keys that work anywhere but in a field or over the help. */
function onPageKeys(actions) {
  const guarded = Object.entries(actions).map(([key, action]) => [
    key,
    (event) => !isTyping(event) && !byId("help").open && action(),
  ]);
  onKeys(document, Object.fromEntries(guarded));
}

export function setUpTheme(onChange) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const setDark = (isDark) => {
    dataset.theme = isDark ? "dark" : "light";
    onChange();
  };
  const flip = () => setDark(dataset.theme !== "dark");
  system.addEventListener("change", () => setDark(system.matches));
  onClick("theme", flip);
  onPageKeys({ d: flip });
  setDark(system.matches);
}

export function setUpHelp() {
  const help = byId("help");
  onClick("show-help", () => help.showModal());
  onClick("close-help", () => help.close());
  onPageKeys({ "?": () => help.showModal() });
}

export function setUpDivider() {
  const [divider, details] = [byId("divider"), byId("details")];
  const setHeight = (pixels) => {
    const share = clamp((100 * pixels) / details.parentElement.clientHeight, 0, 75);
    details.style.height = `${share}%`;
    divider.setAttribute("aria-valuenow", Math.round(share));
  };
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", (event) => {
    if (divider.hasPointerCapture(event.pointerId)) setHeight(innerHeight - event.clientY);
  });
  onKeys(divider, {
    ArrowUp: () => setHeight(details.offsetHeight + 40),
    ArrowDown: () => setHeight(details.offsetHeight - 40),
  });
}

export class Controls {
  constructor(profile, update, zoomOut) {
    Object.assign(this, { profile, update, zoomOut });
    this.setUpToolbar();
    onPageKeys({
      "/": () => byId("search").select(),
      i: () => update({ inverted: !this.view.state.inverted }),
      m: () => byId("own-only").hidden || byId("own-only").click(),
      f: () => byId("focus")?.click(),
      t: () => byId("show-labels").hidden || byId("show-labels").click(),
      g: () => byId("flame").focus(),
      r: () => byId("strip").focus(),
      l: () => byId("function-rows").querySelector("[tabindex='0']")?.focus(),
      0: () => {
        update(UNFILTERED);
        zoomOut();
      },
    });
  }

  setUpToolbar() {
    const { profile, update } = this;
    const [search, type, widths] = ["search", "type", "widths"].map(byId);
    const showLabels = (isShown) => {
      byId("labels").hidden = !isShown;
      setPressed("show-labels", isShown);
    };
    showLabels(profile.keys.size > 0 && innerWidth > 720);
    byId("show-labels").hidden = profile.keys.size === 0;
    byId("own-only").hidden = !profile.origins.has("own");
    onClick("show-labels", () => showLabels(byId("labels").hidden));
    onClick("top-down", () => update({ inverted: false }));
    onClick("inverted", () => update({ inverted: true }));
    onClick("own-only", () => update({ ownOnly: !this.view.state.ownOnly }));
    type.append(...profile.types.map(({ title }, value) => element("option", { value }, title)));
    const measures = profile.types.filter(({ isCount }) => !isCount);
    type.hidden = measures.length < 2 && profile.usualType === profile.types.length - 1;
    type.addEventListener("change", () => update({ type: Number(type.value) }));
    widths.hidden = !profile.diff;
    widths.addEventListener("change", () => update({ widths: widths.value }));
    search.addEventListener("input", () => update({ search: search.value }));
    onKeys(search, {
      Enter: () => byId("function-rows").querySelector("[tabindex='0']")?.focus(),
      Escape: () => {
        update({ search: "" });
        byId("flame").focus();
      },
    });
  }

  show(view) {
    this.view = view;
    const { state, palette } = view;
    setPressed("top-down", !state.inverted);
    setPressed("inverted", state.inverted);
    setPressed("own-only", state.ownOnly);
    for (const id of ["search", "type", "widths"]) {
      if (byId(id).value !== String(state[id])) byId(id).value = state[id];
    }
    byId("matched").textContent = view.matches ? this.matchedText() : "";
    refill(byId("shown"), view.changes ? this.changeWords() : this.amountWords());
    const entry = ([colour, meaning]) => element("span", {}, swatch(colour), meaning);
    refill(byId("legend"), palette.legend().map(entry));
    const states = view.breakdown?.texts(view.breakdown.all) ?? [];
    byId("states").hidden = !view.breakdown;
    refill(
      byId("states"),
      states.map((text, state) => entry([palette[STATES[state]], text])),
    );
  }

  matchedText() {
    const { matches, selection, costs } = this.view;
    const found = matches.functions.filter((isMatch, fn) => isMatch && costs.total[fn] > 0).length;
    if (found === 0) return "No match";
    const matched = selection.amounts.reduce(
      (sum, add, site) => sum + add * matches.sites[site],
      0,
    );
    return `${shareText(matched, selection.total)} in ${counted(found, "function")}`;
  }

  amountWords() {
    const { selection, state } = this.view;
    const type = this.profile.types[state.type];
    if (selection.total === 0) return [element("b.warning", {}, "No samples match")];
    const isPart = state.range || state.filters.size > 0;
    const part = isPart ? `, ${shareText(selection.total, selection.whole)} of all` : "";
    return [
      element("b", {}, amountText(selection.total, type)),
      element("span.faint", {}, ` ${type.title}${part}`),
    ];
  }

  changeWords() {
    const { changes } = this.view;
    const { title } = this.profile.types[this.profile.usualType];
    const all = changes.ofAll();
    const { per } = this.profile.diff;
    const unit = per === "total" ? `of each side's ${title}` : `${title} per ${per}`;
    const isTrivial = per === "total" && this.view.state.filters.size === 0;
    if (isTrivial) return [element("span.faint", {}, `Shares ${unit}`)];
    return [
      element("b", {}, `${changes.rateText(all.before)} → ${changes.rateText(all.after)}`),
      element("span.faint", {}, ` ${unit}: `),
      element(`span.${toneOf(all)}`, {}, verdictOf(all)),
    ];
  }

  /** Shows a chip for each thing that narrows the view, which a click undoes. */
  showChips(zoomName) {
    const { profile, update } = this;
    const { filters, range, group, focus, inverted } = this.view.state;
    const chip = (text, undo) => {
      const onclick = () => {
        undo();
        byId("flame").focus();
      };
      const attributes = { onclick, title: `Clear ${text}` };
      return element("button.small", attributes, element("span", {}, text), "×");
    };
    const edge = (bucket) =>
      offsetText(Math.min(bucket * profile.timeline.width, profile.timeline.span));
    const filterChip = ([key, values]) =>
      chip(`${valueText(key)} = ${[...values].map(valueText).join(", ")}`, () =>
        update({ filters: withFilter(filters, key, []) }),
      );
    const focused = focus >= 0 && profile.functions[focus].label;
    refill(byId("chips"), [
      ...[...filters].map(filterChip),
      range && chip(`${edge(range[0])} to ${edge(range[1])}`, () => update({ range: null })),
      group !== null && chip(`by ${valueText(group)}`, () => update({ group: null })),
      focused &&
        chip(`${inverted ? "callers" : "callees"} of ${focused}`, () => update({ focus: -1 })),
      zoomName && chip(`zoom: ${zoomName}`, this.zoomOut),
    ]);
  }
}
