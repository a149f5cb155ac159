// Adds up the amounts of sites by function, by line and by what a search matches.

const ALWAYS_KEPT = ["(lost)", "(native thread)"];

/** For each function, whether it is shown. The others give their time to the nearest that is. */
export function keptFunctions(profile, ownOnly) {
  return Uint8Array.from(
    profile.functions,
    (fn) => !ownOnly || fn.origin === "own" || ALWAYS_KEPT.includes(fn.name),
  );
}

export class Costs {
  constructor(profile, amounts, kept) {
    const { count, caller, end, fn } = profile.nodes;
    this.nodes = profile.nodes;
    this.kept = kept;
    this.nodeTotals = new Float64Array(count);
    this.self = new Float64Array(kept.length);
    this.total = new Float64Array(kept.length);
    this.amounts = amounts;
    this.owners = profile.sites.node.map((leaf) => {
      let node = leaf;
      while (node > 0 && !kept[fn[node]]) node = caller[node];
      return node;
    });
    const { nodeTotals, self, total, owners } = this;
    for (let site = 0; site < amounts.length; site++) {
      nodeTotals[owners[site]] += amounts[site];
      self[owners[site] ? fn[owners[site]] : profile.otherCode] += amounts[site];
    }
    total[profile.otherCode] = self[profile.otherCode];
    for (let node = count - 1; node > 0; node--) nodeTotals[caller[node]] += nodeTotals[node];
    // A call from within the same function has been counted with the outer one.
    const countedUntil = new Int32Array(kept.length);
    for (let node = 1; node < count; node++) {
      if (node < countedUntil[fn[node]] || !kept[fn[node]]) continue;
      countedUntil[fn[node]] = end[node];
      total[fn[node]] += nodeTotals[node];
    }
  }

  /** A Map from each line of a function that has any cost to its self and total. */
  linesOf(wanted) {
    const { count, end, fn, line } = this.nodes;
    const lines = new Map();
    for (let node = 1; node < count; node++) {
      if (fn[node] !== wanted || this.nodeTotals[node] === 0) continue;
      if (!lines.has(line[node])) lines.set(line[node], { self: 0, total: 0, countedUntil: 0 });
      const cost = lines.get(line[node]);
      if (node < cost.countedUntil) continue;
      cost.countedUntil = end[node];
      cost.total += this.nodeTotals[node];
    }
    this.owners.forEach((node, site) => {
      const amount = this.amounts[site];
      if (amount && fn[node] === wanted) lines.get(line[node]).self += amount;
    });
    return lines;
  }
}

function testFor(search) {
  const pattern = /^\/(.+)\/$/.exec(search)?.[1];
  try {
    if (pattern) return RegExp.prototype.test.bind(new RegExp(pattern, "i"));
  } catch {
    // What is not a valid pattern is looked for as text.
  }
  const lower = search.toLowerCase();
  return (text) => text.toLowerCase().includes(lower);
}

/** Flags for the functions that `search` finds, and for the sites that have one in their stack. */
export function findMatches(profile, kept, search) {
  if (!search) return null;
  const test = testFor(search);
  const functions = Uint8Array.from(
    profile.functions,
    ({ name, file }, index) => kept[index] && (test(name) || (file !== "" && test(file))),
  );
  const { count, caller, fn } = profile.nodes;
  const nodes = new Uint8Array(count);
  for (let node = 1; node < count; node++) nodes[node] = nodes[caller[node]] | functions[fn[node]];
  return { functions, sites: profile.sites.node.map((node) => nodes[node]) };
}
