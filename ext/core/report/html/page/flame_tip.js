// The figures of the box that is under the pointer, or that the keyboard is on.
import { toneOf, verdictOf } from "./changes.js";
import { byId, clamp, element } from "./dom.js";
import { amountText, positionText, shareText } from "./format.js";

function tipRow(title, ...cells) {
  const figures = cells.map((cell) => element("td.number", {}, cell));
  return element("tr", {}, element("td.faint", {}, title), ...figures);
}

function costRows({ profile, state, selection }, box) {
  const row = (title, amount) =>
    tipRow(
      title,
      amountText(amount, profile.types[state.type]),
      shareText(amount, selection.total),
    );
  const hasSelf = box.kind === "function" && !state.inverted;
  const isFirst = box.kind === "function" && box.parent.kind !== "function" && state.focus < 0;
  return [
    row(state.inverted && isFirst ? "self" : "total", box.value),
    hasSelf && row("self", box.self),
  ];
}

function changeRows({ changes, tree }, box) {
  const change = changes.ofBox(box, tree.sitesOf(box));
  const verdict = element(`span.${toneOf(change)}`, {}, verdictOf(change));
  return [
    tipRow("before", changes.rateText(change.before)),
    tipRow("after", changes.rateText(change.after)),
    tipRow("change", changes.sizeText(change), verdict),
  ];
}

export function showTip(view, box, x, y) {
  const tip = byId("tip");
  const fn = box.kind === "function" && view.profile.functions[box.key];
  view.tree.childrenOf(box); // which finds its self
  tip.replaceChildren(
    element("b", {}, view.tree.nameOf(box)),
    element("div.faint", {}, fn && positionText(fn.file, fn.line)),
    element("table", {}, ...(view.changes ? changeRows : costRows)(view, box)),
  );
  tip.hidden = false;
  const fitsBelow = y + 20 + tip.offsetHeight < innerHeight;
  tip.style.left = `${clamp(x + 12, 4, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${fitsBelow ? y + 18 : Math.max(y - tip.offsetHeight - 18, 0)}px`;
}

export function hideTip() {
  byId("tip").hidden = true;
}
