// Tells functions of one name apart, in the form of matching/distinct_names.h.
import { positionText } from "./format.js";

/** Returns, for each path, its fewest last components that no other of them ends in. */
function distinctSuffixes(paths) {
  const ends = new Map();
  for (let components = 1, left = [...new Set(paths)]; left.length > 0; components++) {
    const counts = new Map();
    for (const path of left) {
      ends.set(path, path.split("/").slice(-components).join("/"));
      counts.set(ends.get(path), (counts.get(ends.get(path)) ?? 0) + 1);
    }
    left = left.filter((path) => counts.get(ends.get(path)) > 1 && ends.get(path) !== path);
  }
  return ends;
}

/** Gives each function a `label` for the graph, and lengthens a `file` that would not tell it. */
export function labelFunctions(functions) {
  const byName = new Map();
  for (const fn of functions) {
    fn.label = fn.name;
    if (!byName.has(fn.name)) byName.set(fn.name, []);
    byName.get(fn.name).push(fn);
  }
  for (const namesakes of byName.values()) {
    if (namesakes.length < 2) continue;
    const ends = distinctSuffixes(namesakes.map(({ path }) => path));
    for (const fn of namesakes.filter(({ path }) => path)) {
      const end = ends.get(fn.path);
      if (end.length > fn.file.length) fn.file = end;
      fn.label = `${fn.name} [${positionText(end, fn.line)}]`;
    }
  }
}
