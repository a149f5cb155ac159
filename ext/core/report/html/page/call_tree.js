// The boxes of the flame graph. A box is split into its children only when it is wide enough to
// be seen, so the work follows the screen and not the profile.
import { valueText } from "./format.js";
import { valuesBySet } from "./profile.js";

const ENDS_HERE = -1;

/** Returns, for each node, the outermost call of `wanted` at or above it, or 0. */
function outermostCalls({ count, caller, fn }, wanted) {
  const calls = new Int32Array(count);
  for (let node = 1; node < count; node++) {
    calls[node] = calls[caller[node]] || (fn[node] === wanted ? node : 0);
  }
  return calls;
}

/**
 * Each box owns a range of `order`, which lists sites, and splitting it sorts that range by
 * child. `cursors` says how far along its stack each site has come.
 */
export class CallTree {
  constructor(profile, amounts, kept, { inverted, focus, group }) {
    Object.assign(this, { profile, amounts, kept, inverted });
    const { nodes, sites } = profile;
    this.group = profile.keys.get(group);
    this.groupOfSet = this.group && valuesBySet(profile, this.group);
    this.cursors = new Int32Array(sites.count);
    this.order = new Int32Array(sites.count);
    const calls = focus >= 0 && outermostCalls(nodes, focus);
    this.root = this.makeBox(null, "root", 0);
    for (let site = 0; site < sites.count; site++) {
      const node = calls ? calls[sites.node[site]] : sites.node[site];
      if (node === 0 || amounts[site] === 0) continue;
      if (inverted) this.cursors[site] = node;
      else if (calls) this.cursors[site] = nodes.caller[node];
      this.order[this.root.to++] = site;
      this.root.value += amounts[site];
    }
    this.lastCallee = new Int32Array(inverted ? 0 : nodes.count);
    this.keyOfSite = new Int32Array(sites.count);
    this.spare = new Int32Array(sites.count);
    this.boxOfKey = new Array(Math.max(kept.length, this.group?.values.length ?? 0)).fill(null);
  }

  /** `key` is a function, or in a box of kind "group" a value. `start` is in the unit of `value`. */
  makeBox(parent, kind, key) {
    const depth = parent ? parent.depth + 1 : 0;
    return {
      parent,
      kind,
      key,
      depth,
      start: 0,
      value: 0,
      self: 0,
      from: 0,
      to: 0,
      children: null,
    };
  }

  nameOf({ kind, key }) {
    if (kind === "function") return this.profile.functions[key].label;
    if (kind === "root") return "all";
    return `${valueText(this.group.name)} = ${valueText(this.group.values[key])}`;
  }

  sitesOf(box) {
    return this.order.subarray(box.from, box.to);
  }

  nextCaller(site) {
    const { caller, fn } = this.profile.nodes;
    let node = this.cursors[site];
    while (node > 0 && !this.kept[fn[node]]) node = caller[node];
    this.cursors[site] = caller[node];
    return node > 0 ? fn[node] : ENDS_HERE;
  }

  // Sites come in order of node, so the search among callees goes on from where it last stopped.
  nextCallee(site) {
    const { end, fn } = this.profile.nodes;
    const leaf = this.profile.sites.node[site];
    for (let node = this.cursors[site]; node !== leaf; ) {
      let callee = this.lastCallee[node];
      if (callee === 0 || callee > leaf) callee = node + 1;
      while (end[callee] <= leaf) callee = end[callee];
      this.lastCallee[node] = callee;
      node = callee;
      this.cursors[site] = node;
      if (this.kept[fn[node]]) return fn[node];
    }
    return ENDS_HERE;
  }

  nextKey(box, site) {
    if (box.kind === "root" && this.group) return this.groupOfSet[this.profile.sites.set[site]];
    const key = this.inverted ? this.nextCaller(site) : this.nextCallee(site);
    return key === ENDS_HERE && box.kind !== "function" ? this.profile.otherCode : key;
  }

  /** Returns a box's children, the widest first. */
  childrenOf(box) {
    if (box.children) return box.children;
    const { order, amounts, keyOfSite, boxOfKey } = this;
    const kind = box.kind === "root" && this.group ? "group" : "function";
    const children = [];
    for (let at = box.from; at < box.to; at++) {
      const site = order[at];
      const key = this.nextKey(box, site);
      keyOfSite[site] = key;
      if (key === ENDS_HERE) {
        box.self += amounts[site];
        continue;
      }
      if (!boxOfKey[key]) {
        boxOfKey[key] = this.makeBox(box, kind, key);
        children.push(boxOfKey[key]);
      }
      boxOfKey[key].value += amounts[site];
      boxOfKey[key].to++;
    }
    box.children = children.sort((a, b) => b.value - a.value || a.key - b.key);
    this.share(box);
    return children;
  }

  /** Gives each child its `start` and its range. Before this, its `to` has counted its sites. */
  share(box) {
    const { order, spare, keyOfSite, boxOfKey } = this;
    let { start, from: free } = box;
    for (const child of box.children) {
      const size = child.to;
      child.start = start;
      child.from = free;
      child.to = free;
      start += child.value;
      free += size;
    }
    for (let at = box.from; at < box.to; at++) {
      const key = keyOfSite[order[at]];
      spare[key === ENDS_HERE ? free++ : boxOfKey[key].to++] = order[at];
    }
    for (let at = box.from; at < box.to; at++) order[at] = spare[at];
    for (const child of box.children) boxOfKey[child.key] = null;
  }

  /**
   * Returns the box that has the same callers as `box` of another tree, or else the nearest above
   * it.
   */
  counterpartOf(box) {
    const path = [];
    for (let above = box; above.parent; above = above.parent) path.push(above);
    let found = this.root;
    for (const { kind, key } of path.reverse()) {
      const next = this.childrenOf(found).find((child) => child.kind === kind && child.key === key);
      if (!next) break;
      found = next;
    }
    return found;
  }
}
