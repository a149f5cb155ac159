// A lane for each thread beneath the strip, coloured by state. Only those in sight are painted.
import { byId, clamp, freshContext, onKeys } from "./dom.js";
import { counted, visible } from "./format.js";
import { valuesBySet, visitTimeline } from "./profile.js";
import { sumBySet } from "./selection.js";
import { withFilter } from "./state.js";
import { STATES } from "./thread_states.js";

const LANE_HEIGHT = 15;
const MOST_LETTERS = 40;
// From the floor of a lane up. The last is the time that the filters leave out.
const LAYERS = ["running", "lock", "waiting", "bar"];
const LAYER_OF_STATE = STATES.map((name) => LAYERS.indexOf(name));

/** Returns the lanes with the busiest first, since a pool may have a thousand that only wait. */
function findLanes(profile) {
  const { states, sites, keys } = profile;
  const [pids, ids, names] = ["pid", "thread_id", "thread_name"].map((name) => {
    const key = keys.get(name);
    return key ? Array.from(valuesBySet(profile, key), (value) => key.values[value]) : [];
  });
  const lanes = new Map();
  sumBySet(profile, sites.values[states.type]).forEach((amount, set) => {
    if (amount === 0) return;
    const [pid, id, name] = [pids[set] ?? "", ids[set] ?? "", visible(names[set] || "thread")];
    const identity = `${pid} ${id} ${name}`;
    if (!lanes.has(identity)) lanes.set(identity, { pid, id, name, sets: [], busy: 0 });
    const lane = lanes.get(identity);
    lane.sets.push(set);
    if (STATES[states.ofSet[set]] !== "waiting") lane.busy += amount;
  });
  return [...lanes.values()].sort((a, b) => b.busy - a.busy || a.pid - b.pid || a.id - b.id);
}

export class Lanes {
  constructor(profile, update, strip) {
    Object.assign(this, { profile, update, strip, all: findLanes(profile), cursor: 0 });
    this.pane = byId("lanes");
    this.canvas = byId("lanes-canvas");
    this.pane.hidden = false;
    byId("app").classList.add("has-lanes");
    for (const kind of ["scroll", "focus", "blur"]) {
      this.pane.addEventListener(kind, () => this.paint());
    }
    new ResizeObserver(() => this.view && this.paint()).observe(this.pane);
    this.listen();
  }

  show(view) {
    const key = this.profile.keys.get("thread_id");
    const isKept = ({ sets }) => sets.some((set) => view.selection.hasBesides(set, key));
    const isSame = ["selection", "palette"].every((part) => view[part] === this.view?.[part]);
    this.view = view;
    if (isSame) return;
    this.listed = this.all.filter(isKept);
    byId("lanes-height").style.height = `${this.listed.length * LANE_HEIGHT}px`;
    this.pane.setAttribute("aria-label", `Timeline of ${counted(this.listed.length, "thread")}`);
    this.paint();
  }

  /** Returns, for each of `lanes`, each bucket and each layer, the wall time. */
  measure(lanes) {
    const { timeline, states, sites, setCount } = this.profile;
    const slots = new Int32Array(setCount).fill(-1);
    lanes.forEach(({ sets }, slot) => {
      for (const set of sets) slots[set] = slot;
    });
    const times = new Float64Array(lanes.length * timeline.count * LAYERS.length);
    visitTimeline(timeline, states.type, [0, timeline.count], (site, bucket, amount) => {
      const set = sites.set[site];
      if (slots[set] < 0) return;
      const state = this.view.selection.has(site) ? states.ofSet[set] : -1;
      const layer = LAYER_OF_STATE[state] ?? LAYERS.length - 1;
      times[(slots[set] * timeline.count + bucket) * LAYERS.length + layer] += amount;
    });
    return times;
  }

  paint() {
    const { offsetWidth: width, clientHeight: height, scrollTop } = this.pane;
    this.canvas.style.width = `${width}px`;
    this.canvas.style.height = `${height}px`;
    const context = freshContext(this.canvas, width, height);
    const first = Math.floor(scrollTop / LANE_HEIGHT);
    const lanes = this.listed.slice(first, Math.ceil((scrollTop + height) / LANE_HEIGHT));
    const times = this.measure(lanes);
    const size = this.profile.timeline.count * LAYERS.length;
    const gutter = width - this.strip.pane.clientWidth;
    lanes.forEach((lane, slot) => {
      const top = (first + slot) * LANE_HEIGHT - Math.round(scrollTop);
      const hasCursor = first + slot === this.cursor && this.pane.matches(":focus-visible");
      this.paintName(context, lane, hasCursor, top, gutter);
      this.paintLane(context, times.subarray(slot * size, (slot + 1) * size), top, gutter);
    });
  }

  paintName(context, { id, name }, hasCursor, top, gutter) {
    const { palette, state } = this.view;
    const maxWidth = gutter - 6;
    context.fillStyle = palette.bar;
    if (hasCursor) context.fillRect(0, top, maxWidth, LANE_HEIGHT);
    context.font = `11px ${palette.sans}`;
    const widthOf = (text) => context.measureText(text).width;
    // The threads of a pool differ at the ends of their names.
    const letters = [...name].slice(-MOST_LETTERS);
    let text = name;
    for (let cut = 1; cut <= letters.length && widthOf(text) > maxWidth; cut++) {
      text = `…${letters.slice(cut).join("")}`;
    }
    context.fillStyle = state.filters.get("thread_id")?.has(id) ? palette.accent : palette.ink;
    context.fillText(text, 0, top + 11);
    context.fillStyle = palette.faint;
    if (widthOf(`${text} ${id}`) <= maxWidth) context.fillText(id, widthOf(`${text} `), top + 11);
  }

  paintLane(context, times, top, gutter) {
    const { palette, state } = this.view;
    const { count, width, span } = this.profile.timeline;
    const [from, to] = state.range ?? [0, count];
    const tallest = LANE_HEIGHT - 2;
    for (let bucket = 0; bucket < count; bucket++) {
      const own = times.subarray(bucket * LAYERS.length, (bucket + 1) * LAYERS.length);
      const [left, right] = [this.strip.xOf(bucket), this.strip.xOf(bucket + 1)];
      // A running sample is an instant, so a bucket can get more than its length.
      const length = Math.min(width, span - bucket * width) * 1000;
      const full = Math.max(
        length,
        own.reduce((sum, time) => sum + time),
      );
      context.globalAlpha = bucket >= from && bucket < to ? 1 : 0.35;
      let floor = top + tallest;
      LAYERS.forEach((colour, layer) => {
        if (own[layer] === 0) return;
        const tall = Math.min(Math.max((own[layer] / full) * tallest, 1), floor - top);
        floor -= tall;
        context.fillStyle = palette[colour];
        context.fillRect(gutter + left, floor, right - left, tall);
      });
    }
    context.globalAlpha = 1;
  }

  pick(lane) {
    if (!lane?.id) return;
    const { filters } = this.view.state;
    const ids = filters.get("thread_id")?.has(lane.id) ? [] : [lane.id];
    this.update({ filters: withFilter(filters, "thread_id", ids) });
  }

  listen() {
    const { pane, canvas } = this;
    const indexUnder = ({ offsetY }) => Math.floor((offsetY + pane.scrollTop) / LANE_HEIGHT);
    canvas.addEventListener("click", (event) => {
      this.cursor = indexUnder(event);
      this.pick(this.listed[this.cursor]);
    });
    canvas.addEventListener("pointermove", (event) => {
      const lane = this.listed[indexUnder(event)];
      canvas.title = lane ? `${lane.name}: thread ${lane.id} of process ${lane.pid}` : "";
    });
    const step = (by) => () => {
      this.cursor = clamp(this.cursor + by, 0, this.listed.length - 1);
      const top = this.cursor * LANE_HEIGHT;
      pane.scrollTop = clamp(pane.scrollTop, top + LANE_HEIGHT - pane.clientHeight, top);
      this.paint();
    };
    const pick = () => this.pick(this.listed[this.cursor]);
    onKeys(pane, { ArrowUp: step(-1), ArrowDown: step(1), Enter: pick });
  }
}
