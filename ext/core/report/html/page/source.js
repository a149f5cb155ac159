// The chosen function's lines, with the share of each.
import { byId, element, refill, tail } from "./dom.js";
import { positionText, shareText, visible } from "./format.js";
import { sumOf } from "./selection.js";

// Enough of Python and Ruby to guide the eye. Each line is coloured by itself.
const KEYWORDS =
  "and as assert async await begin break case class continue def del do elif else elsif end " +
  "ensure except finally for from if import in is lambda module next not or pass raise rescue " +
  "return then try unless until when while with yield";
const TOKENS = new RegExp(
  String.raw`(#.*)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\d[\d_.]*)|` +
    String.raw`(?<![.\w])(${KEYWORDS.replaceAll(" ", "|")})\b`,
  "g",
);

// The page cannot tell native code from interpreted, so this gives the reason for both.
const UNKNOWN_LINES =
  "A line is unknown in code that a JIT has compiled or inlined, and in native code without " +
  "debug info. A run without the JIT, or with debug info, shows the lines.";

function highlighted(text) {
  const parts = [];
  let written = 0;
  for (const { 0: token, 1: comment, 2: literal, index } of text.matchAll(TOKENS)) {
    const style = comment ? "comment" : literal ? "literal" : "keyword";
    parts.push(text.slice(written, index), element(`span.${style}`, {}, token));
    written = index + token.length;
  }
  return [...parts, text.slice(written)];
}

/** Returns the lines' texts by number, less the indentation that they all have. */
function textsOf(excerpts) {
  const lines = excerpts
    .flatMap(({ lines }) => lines)
    .map(([number, text]) => [number, visible(text.replaceAll("\t", "    "))]);
  const indent = lines.reduce(
    (least, [, text]) => (text.trim() ? Math.min(least, text.search(/\S/)) : least),
    Infinity,
  );
  return new Map(lines.map(([number, text]) => [number, text.slice(indent)]));
}

export class SourcePane {
  constructor(update) {
    this.update = update;
    this.pane = byId("source");
    this.side = 1; // of a diff
  }

  /** `suggested` is shown until the reader chooses a function. */
  show(view, suggested) {
    const fn = view.state.chosen >= 0 ? view.state.chosen : suggested;
    const old = this.view;
    this.view = view;
    if (fn === this.fn && view.costs === old?.costs && view.tree === old.tree) return;
    this.fn = fn;
    this.render();
  }

  render() {
    const { fn, view } = this;
    if (fn === undefined) return refill(this.pane, []);
    let side = 0;
    if (view.changes) {
      side = view.changes.sides[this.side].values.total[fn] > 0 ? this.side : 1 - this.side;
    }
    refill(this.pane, [this.heading(side), ...this.listing(side)]);
    const hottest = this.pane.querySelector(".hottest");
    const listing = hottest?.closest(".listing");
    if (hottest && hottest.offsetTop + hottest.offsetHeight > listing.clientHeight) {
      listing.scrollTop = hottest.offsetTop - listing.clientHeight / 2;
    }
  }

  heading(side) {
    const { fn } = this;
    const { profile, state, changes } = this.view;
    const { name, file, path, line } = profile.functions[fn];
    const sideButton = (title, index) => {
      const onclick = () => {
        this.side = index;
        this.render();
      };
      const attributes = { "data-id": title, "aria-pressed": side === index, onclick };
      return element("button.small", attributes, title);
    };
    const focus = {
      id: "focus",
      "data-id": "focus",
      "aria-pressed": state.focus === fn,
      title: "Merge all its calls into one graph: of its callees, or inverted, of its callers (f)",
      onclick: () => this.update({ chosen: fn, focus: state.focus === fn ? -1 : fn }),
    };
    return element(
      "div.heading",
      {},
      tail("b", name),
      tail("span.faint", positionText(file, line), positionText(path, line)),
      changes && element("span.choice", {}, ...["before", "after"].map(sideButton)),
      fn !== profile.otherCode && element("button.small", focus, "focus"),
    );
  }

  listing(side) {
    const { fn } = this;
    const { profile, changes } = this.view;
    if (!profile.functions[fn].path) return [element("p.faint", {}, "It has no source file.")];
    const costs = changes ? changes.sides[side].values : this.view.costs;
    if (costs.total[fn] === 0) return [element("p.faint", {}, "It has no samples in this view.")];
    this.excerpts ??= JSON.parse(byId("sources").textContent);
    const excerpts = this.excerpts.filter((excerpt) => excerpt.fn === fn && excerpt.side === side);
    const doubt = excerpts.find((excerpt) => excerpt.doubt)?.doubt;
    const headings = ["self", "total", "line"].map((title) => element("th.number", {}, title));
    const table = element("table", {}, element("tr", {}, ...headings, element("th")));
    const lines = costs.linesOf(fn);
    this.addLines(table, textsOf(excerpts), lines, sumOf(costs.amounts));
    return [
      doubt && element("p.warning", {}, `The source file ${doubt}.`),
      lines.get(0)?.total > costs.total[fn] / 100 && element("p.warning", {}, UNKNOWN_LINES),
      element("div.listing", { tabindex: 0 }, table),
    ];
  }

  addLines(table, texts, lines, whole) {
    const numbers = [...new Set([...texts.keys(), ...lines.keys()])].sort((a, b) => a - b);
    const most = [...lines.values()].reduce((found, { total }) => Math.max(found, total), 0);
    const shareCell = (amount) =>
      element(
        "td.number.barred.hot",
        { "--share": shareText(amount, most) },
        amount > 0 && shareText(amount, whole),
      );
    numbers.forEach((number, index) => {
      if (index > 0 && texts.size > 0 && number > numbers[index - 1] + 1) {
        table.append(element("tr", {}, element("td.number.faint", { colspan: 3 }, "⋮")));
      }
      const { self, total } = lines.get(number) ?? { self: 0, total: 0 };
      const code = number ? highlighted(texts.get(number) ?? "") : ["(line unknown)"];
      table.append(
        element(
          `tr.line.${total === 0 ? "idle" : ""}.${total === most ? "hottest" : ""}`,
          {},
          shareCell(self),
          shareCell(total),
          element("td.number.faint", {}, String(number || "?")),
          element("td.code", {}, ...code),
        ),
      );
    });
  }
}
