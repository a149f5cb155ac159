// Reads the data that report/html/page.c and numbers.c wrote into the document.
import { byId } from "./dom.js";
import { visible } from "./format.js";

class NumberReader {
  constructor(text) {
    this.bytes = new TextEncoder().encode(text);
    this.at = 0;
  }

  next() {
    let digit = this.bytes[this.at++] - 63;
    let number = digit & 31;
    for (let scale = 32; digit >= 32; scale *= 32) {
      digit = this.bytes[this.at++] - 63;
      number += (digit & 31) * scale;
    }
    return number;
  }
}

/** Nodes are in depth-first order from the root, 0: those beneath a node run up to its `end`. */
function readNodes(reader) {
  const frameFunctions = new Int32Array(reader.next());
  const frameLines = new Uint32Array(frameFunctions.length);
  for (let frame = 0; frame < frameFunctions.length; frame++) {
    frameFunctions[frame] = reader.next();
    frameLines[frame] = reader.next();
  }
  const count = reader.next() + 1;
  const caller = new Int32Array(count);
  const end = new Int32Array(count).fill(count);
  const fn = new Int32Array(count);
  const line = new Uint32Array(count);
  fn[0] = -1;
  for (let node = 1; node < count; ) {
    let above = node - 1;
    for (let levels = reader.next(); levels > 0; levels--) {
      end[above] = node;
      above = caller[above];
    }
    for (const last = node + reader.next(); node < last; above = node++) {
      const frame = reader.next();
      caller[node] = above;
      fn[node] = frameFunctions[frame];
      line[node] = frameLines[frame];
    }
  }
  return { count, caller, end, fn, line };
}

/** A key lists the label sets that have it, and its value in each. Value 0 is the lack of one. */
function readLabels(reader, texts) {
  const setCount = reader.next();
  const keys = new Map();
  for (let set = 0; set < setCount; set++) {
    for (let pairs = reader.next(); pairs > 0; pairs--) {
      const name = texts[reader.next()];
      const text = reader.next();
      let key = keys.get(name);
      if (!key) {
        key = { name, id: keys.size, values: [""], known: new Map(), sets: [], valueInSet: [] };
        keys.set(name, key);
      }
      if (!key.known.has(text)) key.known.set(text, key.values.push(texts[text]) - 1);
      key.sets.push(set);
      key.valueInSet.push(key.known.get(text));
    }
  }
  return { setCount, keys };
}

/** A site is a stack with a set of labels. In a diff, those of the earlier side come first. */
function readSites(reader, types) {
  const count = reader.next();
  const node = new Int32Array(count);
  const set = new Int32Array(count);
  const values = types.map(() => new Float64Array(count));
  for (let site = 0, previous = 0; site < count; site++) {
    previous += reader.next();
    node[site] = previous;
    set[site] = reader.next();
    for (let i = 0; i < values.length; i++) values[i][site] = reader.next();
  }
  return { count, node, set, values };
}

/**
 * Returns, for each node, and for one past the last, the first site that is not of an earlier node.
 */
function findFirstSites(nodeCount, siteNodes) {
  const first = new Int32Array(nodeCount + 1);
  for (let node = 0, site = 0; node <= nodeCount; node++) {
    while (site < siteNodes.length && siteNodes[site] < node) site++;
    first[node] = site;
  }
  return first;
}

/**
 * A span is a wait that crosses buckets, or a sample of a snapshot. Its times are microseconds, from
 * the timeline's start.
 */
function readSpans(reader, types) {
  const count = reader.next();
  const site = new Int32Array(count);
  const [start, length] = [new Float64Array(count), new Float64Array(count)];
  const values = types.map(() => new Float64Array(count));
  for (let span = 0; span < count; span++) {
    site[span] = reader.next();
    start[span] = (span && start[span - 1]) + reader.next();
    length[span] = reader.next();
    for (const type of values) type[span] = reader.next();
  }
  return { count, site, start, length, values };
}

/** A cell is a site's amount within one bucket of time. `first` has each bucket's first cell. */
function readTimeline(reader, types, time) {
  const count = reader.next();
  if (count < 2) return null;
  const first = new Int32Array(count + 1);
  const site = new Int32Array(time.cells);
  const values = types.map(() => new Float64Array(time.cells));
  for (let bucket = 0; bucket < count; bucket++) {
    first[bucket + 1] = first[bucket] + reader.next();
    for (let cell = first[bucket]; cell < first[bucket + 1]; cell++) {
      site[cell] = reader.next();
      for (let i = 0; i < values.length; i++) values[i][cell] = reader.next();
    }
  }
  return { ...time, types, count, first, site, values, spans: readSpans(reader, types) };
}

function describeFunction([name, installation, file, line, origin]) {
  const path = visible(installation + file);
  const shortFile = origin === "own" ? path.slice(path.lastIndexOf("/") + 1) : visible(file);
  return { name: visible(name) || "(unknown)", path, file: shortFile, line, origin };
}

export function readProfile() {
  const { types, legend, shown, sides, diff, time, texts, functions } = JSON.parse(
    byId("facts").textContent,
  );
  const reader = new NumberReader(byId("numbers").textContent);
  const nodes = readNodes(reader);
  const { setCount, keys } = readLabels(reader, texts);
  const sites = readSites(reader, types);
  nodes.firstSite = findFirstSites(nodes.count, sites.node);
  const timeline = readTimeline(reader, types, time);
  const otherCode = functions.push(["(other code)", "", "", 0, "marker"]) - 1;
  const described = functions.map(describeFunction);
  const origins = new Set(described.slice(0, otherCode).map((fn) => fn.origin));
  return {
    ...{ types, legend, sides, diff, nodes, setCount, keys, sites, timeline, otherCode, origins },
    functions: described,
    usualType: types.findIndex(({ name }) => name === shown),
    hasFiles: described.some((fn) => fn.path),
  };
}

/** A bucket holds the snapshots that are the latest at its end. */
function visitSnapshots({ spans, width }, type, [from, to], visit) {
  for (let span = 0; span < spans.count; span++) {
    const [start, amount] = [spans.start[span], spans.values[type][span]];
    const last = amount ? Math.min(Math.floor((start + spans.length[span]) / width), to) : 0;
    for (let bucket = Math.max(Math.floor(start / width), from); bucket < last; bucket++) {
      visit(spans.site[span], bucket, amount);
    }
  }
}

/** Calls `visit(site, bucket, amount)` for a range of buckets, with each span spread over its time. */
export function visitTimeline(timeline, type, [from, to], visit) {
  const { first, site, values, spans, width } = timeline;
  if (timeline.types[type].isSnapshot) {
    visitSnapshots(timeline, type, [from, to], visit);
    return;
  }
  for (let bucket = from; bucket < to; bucket++) {
    for (let cell = first[bucket]; cell < first[bucket + 1]; cell++) {
      visit(site[cell], bucket, values[type][cell]);
    }
  }
  for (let span = 0; span < spans.count; span++) {
    const [start, end] = [spans.start[span], spans.start[span] + spans.length[span]];
    const density = spans.values[type][span] / spans.length[span];
    const last = density ? Math.min(Math.ceil(end / width), to) : 0;
    for (let bucket = Math.max(Math.floor(start / width), from); bucket < last; bucket++) {
      const overlap = Math.min(end, (bucket + 1) * width) - Math.max(start, bucket * width);
      // Whole numbers add up exactly, which the running sums of Costs rely on.
      const before = Math.max(bucket * width - start, 0);
      const amount = Math.round(density * (before + overlap)) - Math.round(density * before);
      visit(spans.site[span], bucket, amount);
    }
  }
}

/** Returns, for each label set, the index of its value of `key`. */
export function valuesBySet(profile, key) {
  const values = new Int32Array(profile.setCount);
  for (let i = 0; i < key.sets.length; i++) values[key.sets[i]] = key.valueInSet[i];
  return values;
}
