// What was sampled, in the words of the text report, and the name of the page.
import { byId, element } from "./dom.js";
import { visible } from "./format.js";

const LABEL_COLUMNS = 11;
const TROUBLES = ["Lost", "Missed", "Truncated", "Tags", "Caveat", "Error"];

function headerFact(line) {
  const label = line.slice(0, LABEL_COLUMNS).trim();
  const text = visible(line.slice(LABEL_COLUMNS));
  const isTrouble = TROUBLES.includes(label) && text !== "none";
  const title = element("span.faint", {}, `${label} `);
  return element(isTrouble ? "span.warning" : "span", {}, title, text);
}

const leadLine = (line, index) =>
  element("p.verdict", {}, index ? visible(line) : element("b", {}, visible(line)));

export function showHeader({ sides, diff }) {
  const lines = sides.map(({ header, name }, side) => {
    const role = side === 0 ? "Before" : "After";
    const title = diff && (name === role.toLowerCase() ? role : `${role}: ${visible(name)}`);
    const facts = header.split("\n").filter(Boolean).map(headerFact);
    return element("p", {}, title && element("b", {}, title), ...facts);
  });
  const lead = (diff?.lead.split("\n") ?? []).filter(Boolean).map(leadLine);
  byId("summary").replaceChildren(...lead, ...lines);
}

/** Names the page after the program's own file that the most time passed through. */
export function showTitle({ functions, diff }, { total }) {
  let best = -1;
  functions.forEach(({ origin }, index) => {
    if (origin === "own" && (best < 0 || total[index] > total[best])) best = index;
  });
  const name = diff ? "Diff" : functions[best]?.file;
  if (!name) return;
  byId("title").textContent = name;
  document.title = `${name} · inprof`;
}

export function showEmptiness({ sides }) {
  byId("empty").hidden = false;
  byId("empty").textContent = sides[0].matchedNothing
    ? "The filter matches nothing."
    : "The profile is empty: it has no samples.";
}
