// The sortable table of functions.
import { growthText, toneOf, verdictOf } from "./changes.js";
import { byId, element, onKeys, refill, swatch, tail } from "./dom.js";
import { amountText, countText, positionText, shareText } from "./format.js";

const ROWS_AT_A_TIME = 60;

// A column's `rank` is greater for the rows that come first. It gets the view and a function.
function costColumn(title, measure) {
  const rank = ({ costs }, fn) => costs[measure][fn];
  const cell = (view, fn) => {
    const share = shareText(rank(view, fn), view.selection.total);
    const amount = amountText(rank(view, fn), view.profile.types[view.state.type]);
    return element(
      `td.number.barred.${measure === "self" ? "hot" : ""}`,
      { "--share": share, title: amount },
      element("span.amount", {}, amount),
      element("span.share", {}, share),
    );
  };
  return { title, rank, cell };
}

function rateColumn(title, side) {
  const rank = ({ changes }, fn) => changes.ofFunction(fn, "self")[side];
  const cell = (view, fn) =>
    element("td.number.optional", {}, view.changes.rateText(rank(view, fn)));
  return { title, rank, cell, style: "optional" };
}

function changeColumn(title, measure) {
  const changeOf = ({ changes }, fn) => changes.ofFunction(fn, measure);
  const cell = (view, fn) => {
    const change = changeOf(view, fn);
    const title = `${view.changes.sizeText(change)}: ${verdictOf(change)}`;
    return element(`td.number.${toneOf(change)}`, { title }, growthText(change));
  };
  const rank = (view, fn) => Math.abs(changeOf(view, fn).size);
  const isReal = (view, fn) => changeOf(view, fn).isReal;
  const isNoise = (view, fn) => !changeOf(view, fn).exceedsNoise;
  return { title, rank, cell, measure, isReal, isNoise };
}

const NAME_COLUMN = {
  title: "Function",
  cell({ profile, palette }, fn) {
    const { name, file, path, line } = profile.functions[fn];
    const position = tail("span.position", positionText(file, line), positionText(path, line));
    const dot = !profile.diff && swatch(palette.ofFunction(fn));
    return element("td", {}, element("div.function", {}, dot, tail("span.name", name), position));
  },
};

export class FunctionTable {
  constructor(profile, update) {
    this.update = update;
    this.columns = profile.diff
      ? [
          rateColumn("Self before", "before"),
          rateColumn("Self after", "after"),
          changeColumn("Δ self", "self"),
          changeColumn("Δ total", "total"),
          NAME_COLUMN,
        ]
      : [costColumn("Self", "self"), costColumn("Total", "total"), NAME_COLUMN];
    this.sortedBy = this.columns[profile.diff ? 2 : 0];
    this.isReversed = false;
    this.body = byId("function-rows");
    const step = (by) => (event) => {
      const rank = this.ranked.indexOf(Number(event.target.dataset.id)) + by;
      if (rank >= this.limit) this.showMore();
      this.rowOf(this.ranked[rank])?.focus();
    };
    onKeys(this.body, { ArrowUp: step(-1), ArrowDown: step(1) });
  }

  show(view) {
    const old = this.view;
    this.view = view;
    if (["costs", "matches", "palette"].some((part) => view[part] !== old?.[part])) this.sort();
    else if (view.state.chosen !== old.state.chosen) {
      this.markChosen(view.state.chosen)?.scrollIntoView({
        block: "nearest",
        container: "nearest",
      });
    }
  }

  sort() {
    const { view, sortedBy } = this;
    const { profile, costs, changes, matches } = view;
    const allCosts = changes ? changes.sides.map(({ values }) => values) : [costs];
    const rows = [];
    profile.functions.forEach(({ name }, fn) => {
      if (!allCosts.some(({ total }) => total[fn] > 0) || (matches && !matches.functions[fn]))
        return;
      const isReal = sortedBy.isReal?.(view, fn) ?? false;
      rows.push({ fn, name, isReal, rank: sortedBy.rank?.(view, fn) ?? 0 });
    });
    const byName = (a, b) => (a.name < b.name ? -1 : Number(a.name > b.name));
    const byRank = (a, b) => b.rank - a.rank || costs.total[b.fn] - costs.total[a.fn];
    const compare = sortedBy.rank ? byRank : byName;
    rows.sort((a, b) => b.isReal - a.isReal || (this.isReversed ? compare(b, a) : compare(a, b)));
    this.ranked = rows.map(({ fn }) => fn);
    this.realCount = rows.filter(({ isReal }) => isReal).length;
    this.hasOnlyNoise = rows.every(({ fn, isReal }) => isReal || sortedBy.isNoise?.(view, fn));
    this.limit = ROWS_AT_A_TIME;
    byId("functions").scrollTop = 0;
    const headings = this.columns.map((column, index) => this.heading(column, index));
    refill(byId("function-headings"), [element("tr", {}, ...headings)]);
    this.showRows();
  }

  heading(column, index) {
    const onclick = () => {
      this.isReversed = column === this.sortedBy && !this.isReversed;
      this.sortedBy = column;
      this.sort();
    };
    const button = element("button", { "data-id": index, onclick }, column.title);
    const heading = element(column.rank ? `th.number.${column.style ?? ""}` : "th", {}, button);
    if (column === this.sortedBy) {
      const isDescending = Boolean(column.rank) !== this.isReversed;
      heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    }
    return heading;
  }

  showMore() {
    this.limit *= 2;
    this.showRows();
  }

  showRows() {
    const { view, ranked, realCount, sortedBy } = this;
    const rows = ranked.slice(0, this.limit).map((fn) => {
      const cells = this.columns.map((column) => column.cell(view, fn));
      const onfocus = () => this.update({ chosen: fn });
      return element("tr", { "data-id": fn, tabindex: -1, onfocus }, ...cells);
    });
    if (sortedBy.isReal && rows.length > 0) {
      const section = (title) => element("tr.section", {}, element("td", { colspan: 3 }, title));
      const rest = this.hasOnlyNoise ? "Within sampling noise" : "No real change of their own";
      if (realCount < rows.length) rows.splice(realCount, 0, section(rest));
      rows.unshift(section(`${realCount ? "Real" : "No real"} changes in ${sortedBy.measure}`));
    }
    refill(this.body, rows);
    this.markChosen(view.state.chosen);
    const left = ranked.length - this.limit;
    const more = { "data-id": "more", onclick: () => this.showMore() };
    refill(byId("function-footer"), [
      left > 0 && element("button.link", more, `${countText(left)} more`),
      ranked.length === 0 && "No function matches.",
    ]);
  }

  rowOf(fn) {
    return this.body.querySelector(`[data-id="${fn}"]`);
  }

  /** Tab stops at one row alone, and the arrows reach the others. */
  markChosen(fn) {
    for (const row of this.body.querySelectorAll("[tabindex='0']")) {
      row.tabIndex = -1;
      row.removeAttribute("aria-current");
    }
    const chosen = this.rowOf(fn);
    chosen?.setAttribute("aria-current", true);
    (chosen ?? this.rowOf(this.ranked[0]))?.setAttribute("tabindex", 0);
    return chosen;
  }
}
