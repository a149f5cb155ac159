// The load over time, in which a range can be chosen.
import { byId, clamp, freshContext, onKeys } from "./dom.js";
import { offsetText } from "./format.js";

const AXIS_HEIGHT = 14;
const TICK_PIXELS = 90;
const SECOND = 1e6;
const CLOCK_STEPS = [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200];

/** Returns a round number of microseconds, at least `least`. */
function tickStep(least) {
  const onClock = least > 10 * SECOND && CLOCK_STEPS.find((step) => step * SECOND >= least);
  if (onClock) return onClock * SECOND;
  const unit = least > 10 * SECOND ? 86400 * SECOND : 1000;
  const power = unit * 10 ** Math.max(Math.floor(Math.log10(least / unit)), 0);
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

export class Strip {
  constructor({ timeline }, update) {
    Object.assign(this, { timeline, update });
    this.pane = byId("strip");
    const began = new Date(timeline.start / 1000).toString();
    this.pane.title = `Drag to choose a range of time.\nIt begins at ${began}.`;
    this.listenToPointer();
    this.listenToKeys();
    new ResizeObserver(() => this.view && this.paint()).observe(this.pane);
  }

  show(view) {
    if (view.selection !== this.view?.selection || view.matches !== this.view.matches) {
      this.buckets = view.selection.amountsByBucket(view.matches?.sites);
    }
    this.view = view;
    this.range = view.state.range;
    this.paint();
  }

  xOf(bucket) {
    const { width, span } = this.timeline;
    return Math.round(Math.min((bucket * width) / span, 1) * this.pane.clientWidth);
  }

  paint() {
    const { palette } = this.view;
    const { clientWidth: width, clientHeight: height } = this.pane;
    const context = freshContext(byId("strip-canvas"), width, height);
    const floor = height - AXIS_HEIGHT;
    const { all, kept, matched } = this.buckets;
    const most = Math.max(...all);
    const paintBars = (amounts, colour) => {
      context.fillStyle = colour;
      amounts.forEach((amount, bucket) => {
        const [left, right] = [this.xOf(bucket), this.xOf(bucket + 1)];
        const tall = amount && Math.max((amount / most) * (floor - 2), 1);
        const isOutside = this.range && (bucket < this.range[0] || bucket >= this.range[1]);
        context.globalAlpha = isOutside ? 0.35 : 1;
        context.fillRect(left, floor - tall, right - left - (right - left > 4 ? 1 : 0), tall);
      });
      context.globalAlpha = 1;
    };
    paintBars(all, palette.bar);
    paintBars(kept, palette.load);
    paintBars(matched, palette.match);
    this.paintAxis(context, width, floor);
    if (!this.range) return;
    const [left, right] = this.range.map((bucket) => this.xOf(bucket));
    context.strokeStyle = palette.accent;
    context.lineWidth = 2;
    context.strokeRect(left + 1, 1, Math.max(right - left - 2, 0), floor - 1);
  }

  paintAxis(context, width, floor) {
    const { palette } = this.view;
    const { span } = this.timeline;
    if (width === 0) return;
    const step = tickStep((span * TICK_PIXELS) / width);
    context.font = `10px ${palette.sans}`;
    context.fillStyle = palette.faint;
    for (let time = 0; time < span; time += step) {
      const x = Math.round((time / span) * width);
      const text = offsetText(time);
      context.fillRect(x, floor, 1, 4);
      if (x + 4 + context.measureText(text).width < width)
        context.fillText(text, x + 4, floor + 12);
    }
  }

  listenToPointer() {
    const { pane, timeline } = this;
    const bucketUnder = ({ clientX }) => {
      const share = (clientX - pane.getBoundingClientRect().left) / pane.clientWidth;
      return clamp(Math.floor((share * timeline.span) / timeline.width), 0, timeline.count - 1);
    };
    let press = null;
    pane.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      press = { bucket: bucketUnder(event), x: event.clientX, isDrag: false };
      pane.setPointerCapture(event.pointerId);
    });
    pane.addEventListener("pointermove", (event) => {
      if (!press) return;
      press.isDrag ||= Math.abs(event.clientX - press.x) > 3;
      if (!press.isDrag) return;
      const ends = [press.bucket, bucketUnder(event)];
      this.range = [Math.min(...ends), Math.max(...ends) + 1];
      this.paint();
    });
    pane.addEventListener("lostpointercapture", () => {
      this.update({ range: press?.isDrag ? this.range : null });
      press = null;
    });
  }

  listenToKeys() {
    const { count } = this.timeline;
    const stride = Math.ceil(count / 40);
    const nudge = (by) => (event) => {
      let [from, to] = this.range ?? [0, count];
      if (event.shiftKey) to = clamp(to + by, from + 1, count);
      else if (!this.range)
        [from, to] = by > 0 ? [0, Math.ceil(count / 4)] : [Math.floor(count * 0.75), count];
      else {
        const shift = clamp(by, -from, count - to);
        [from, to] = [from + shift, to + shift];
      }
      this.update({ range: to - from < count ? [from, to] : null });
    };
    onKeys(this.pane, {
      ArrowLeft: nudge(-stride),
      ArrowRight: nudge(stride),
      Escape: () => this.update({ range: null }),
    });
  }
}
