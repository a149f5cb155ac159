// Adds up the amounts of sites by function, by line and by what a search matches.

const ALWAYS_KEPT = ["(lost)", "(native thread)"];

/**
 * Returns, for each function, whether it is shown. The others give their time to the nearest that
 * is.
 */
export function keptFunctions(profile, ownOnly) {
  return Uint8Array.from(
    profile.functions,
    (fn) => !ownOnly || fn.origin === "own" || ALWAYS_KEPT.includes(fn.name),
  );
}

/** Returns, for each site, the last node of its stack that is kept, or the root. */
function findOwners({ caller, fn }, leaves, kept) {
  const owners = leaves.slice();
  for (let site = 0; site < owners.length; site++) {
    while (owners[site] > 0 && !kept[fn[owners[site]]]) owners[site] = caller[owners[site]];
  }
  return owners;
}

/** Returns, for each site, the sum of the amounts before it. */
function runningSums(amounts) {
  const sums = new Float64Array(amounts.length + 1);
  for (let site = 0; site < amounts.length; site++) sums[site + 1] = sums[site] + amounts[site];
  return sums;
}

export class Costs {
  constructor(profile, amounts, kept) {
    this.nodes = profile.nodes;
    this.amounts = amounts;
    this.sums = runningSums(amounts);
    this.owners = findOwners(profile.nodes, profile.sites.node, kept);
    this.self = new Float64Array(kept.length);
    this.total = new Float64Array(kept.length);
    this.addSelves(profile.otherCode);
    this.addTotals(kept);
    this.total[profile.otherCode] = this.self[profile.otherCode];
  }

  /** Sites are in order of node, so those beneath one node lie together. */
  totalOf(node) {
    const { firstSite, end } = this.nodes;
    return this.sums[firstSite[end[node]]] - this.sums[firstSite[node]];
  }

  addSelves(otherCode) {
    const { self, owners, amounts } = this;
    const { fn } = this.nodes;
    for (let site = 0; site < amounts.length; site++) {
      self[owners[site] ? fn[owners[site]] : otherCode] += amounts[site];
    }
  }

  /** A call from within the same function is counted with the outer one. */
  addTotals(kept) {
    const { count, end, fn } = this.nodes;
    const countedUntil = new Int32Array(kept.length);
    for (let node = 1; node < count; node++) {
      if (node < countedUntil[fn[node]] || !kept[fn[node]]) continue;
      countedUntil[fn[node]] = end[node];
      this.total[fn[node]] += this.totalOf(node);
    }
  }

  /** Returns a Map from each line of a function that has any cost to its self and total. */
  linesOf(wanted) {
    const { end, fn, line } = this.nodes;
    const lines = new Map();
    for (let node = fn.indexOf(wanted); node > 0; node = fn.indexOf(wanted, node + 1)) {
      if (this.totalOf(node) === 0) continue;
      if (!lines.has(line[node])) lines.set(line[node], { self: 0, total: 0, countedUntil: 0 });
      const cost = lines.get(line[node]);
      if (node < cost.countedUntil) continue;
      cost.countedUntil = end[node];
      cost.total += this.totalOf(node);
    }
    this.owners.forEach((node, site) => {
      const amount = this.amounts[site];
      if (amount && fn[node] === wanted && lines.has(line[node]))
        lines.get(line[node]).self += amount;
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

/**
 * Returns flags for the functions that `search` finds, and for the sites that have one in their
 * stack.
 */
export function findMatches(profile, kept, search) {
  if (!search) return null;
  const test = testFor(search);
  const functions = Uint8Array.from(
    profile.functions,
    ({ name, label, file }, index) =>
      kept[index] && (test(name) || test(label) || (file !== "" && test(file))),
  );
  const { count, caller, fn } = profile.nodes;
  const nodes = new Uint8Array(count);
  for (let node = 1; node < count; node++) nodes[node] = nodes[caller[node]] | functions[fn[node]];
  return { functions, sites: profile.sites.node.map((node) => nodes[node]) };
}
