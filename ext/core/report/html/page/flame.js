// The flame graph's zoom, and what the pointer and the keys do in it.
import { byId, clamp, onKeys } from "./dom.js";
import { FlamePainter, ROW_HEIGHT } from "./flame_painter.js";
import { hideTip, showTip } from "./flame_tip.js";
import { counted } from "./format.js";

const ZOOM_MILLISECONDS = 160;
const DRAG_PIXELS = 4;
const GREATEST_ZOOM = 1e9;
const TRUNK_SHARE = 0.8;
const ROWS_BELOW_TRUNK = 6;

const spanOf = (box) => ({ from: box.start, to: box.start + box.value });

export class Flame {
  constructor(update, onZoom) {
    Object.assign(this, { update, onZoom });
    this.pane = byId("flame");
    this.canvas = byId("flame-canvas");
    this.listenToPointer();
    this.listenToKeys();
    this.pane.addEventListener("scroll", () => this.paint());
    this.pane.addEventListener("blur", hideTip);
    byId("to-top").addEventListener("click", () => {
      this.pane.scrollTop = 0;
      this.pane.focus();
    });
    new ResizeObserver(() => this.fitPane()).observe(this.pane);
  }

  show(view) {
    const old = this.view;
    this.view = view;
    if (view.tree !== old?.tree) {
      const isAlike = ["inverted", "group", "focus"].every(
        (by) => old?.state[by] === view.state[by],
      );
      this.zoomed = isAlike ? view.tree.counterpartOf(this.zoomed) : view.tree.root;
      if (!isAlike || view.kept !== old.kept) this.pane.scrollTop = 0;
      cancelAnimationFrame(this.animation);
      this.span = spanOf(this.zoomed);
      this.cursor = null;
      this.hovered = null;
      hideTip();
    }
    if (this.cursor?.kind === "function" && this.cursor.key !== view.state.chosen)
      this.cursor = null;
    this.showSpan(this.span);
    this.onZoom(this.zoomName());
    const { matches, state } = view;
    if (matches && matches !== old?.matches) this.reveal((fn) => matches.functions[fn]);
    else if (old && state.chosen !== old.state.chosen && !this.cursor)
      this.reveal((fn) => fn === state.chosen);
    else if (view.tree !== old?.tree && this.pane.scrollTop === 0) this.passTrunk();
  }

  /** Scrolls to the widest box of the functions that are wanted, unless it is in view. */
  reveal(isWanted) {
    const found = this.painter.boxes.filter((box) => box.kind === "function" && isWanted(box.key));
    if (found.length === 0) return;
    const top = found.reduce((a, b) => (b.value > a.value ? b : a)).depth * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.pane;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight)
      this.scrollToRow(top / ROW_HEIGHT);
  }

  /** A framework's calls can fill the pane before the graph first branches. */
  passTrunk() {
    const { tree, state } = this.view;
    if (state.inverted) return;
    let box = this.zoomed;
    while (tree.childrenOf(box)[0]?.value > TRUNK_SHARE * box.value) box = box.children[0];
    if ((box.depth + ROWS_BELOW_TRUNK) * ROW_HEIGHT > this.pane.clientHeight)
      this.scrollToRow(box.depth);
  }

  scrollToRow(depth) {
    const rowsAbove = Math.floor(this.pane.clientHeight / ROW_HEIGHT / 4);
    this.pane.scrollTop = (depth - rowsAbove) * ROW_HEIGHT;
    this.paint();
  }

  /** Returns what the graph is zoomed to, or "" if it is not. */
  zoomName() {
    const { tree } = this.view;
    if (this.zoomed !== tree.root) return tree.nameOf(this.zoomed);
    const times = tree.root.value / (this.span.to - this.span.from);
    return times > 1.001 ? `${times.toFixed(1)} times` : "";
  }

  fitPane() {
    const { clientWidth, clientHeight } = this.pane;
    const fits = clientWidth === this.painter.width && clientHeight === this.canvas.clientHeight;
    if (!fits) this.showSpan(this.span);
  }

  showSpan(span) {
    this.span = span;
    this.painter = new FlamePainter(this.view, span, this.pane.clientWidth);
    const height = Math.max((this.painter.rows + 0.5) * ROW_HEIGHT, this.pane.clientHeight);
    byId("flame-height").style.height = `${height}px`;
    this.canvas.style.height = `${this.pane.clientHeight}px`;
    this.paint();
  }

  paint() {
    const { clientHeight, scrollTop } = this.pane;
    this.painter.paint(this.canvas, clientHeight, scrollTop, this);
    const rowsAbove = Math.round(scrollTop / ROW_HEIGHT);
    byId("to-top").hidden = rowsAbove === 0;
    byId("to-top").textContent = `↑ ${counted(rowsAbove, "row")}`;
  }

  zoomTo(box) {
    cancelAnimationFrame(this.animation);
    this.zoomed = box;
    const [old, goal, began] = [this.span, spanOf(box), performance.now()];
    const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const step = () => {
      const left = isStill ? 0 : Math.max(1 - (performance.now() - began) / ZOOM_MILLISECONDS, 0);
      const between = (edge) => goal[edge] + (old[edge] - goal[edge]) * left ** 3;
      this.showSpan({ from: between("from"), to: between("to") });
      this.onZoom(this.zoomName());
      if (left > 0) this.animation = requestAnimationFrame(step);
    };
    step();
  }

  zoomOut() {
    this.zoomTo(this.view.tree.root);
  }

  /** Shows `size` of the root's value, with the amount `anchor` at `x`. */
  moveFreely(anchor, x, size) {
    cancelAnimationFrame(this.animation);
    const { root } = this.view.tree;
    const shown = clamp(size, root.value / GREATEST_ZOOM, root.value);
    const from = clamp(anchor - (x / this.painter.width) * shown, 0, root.value - shown);
    this.zoomed = root;
    hideTip();
    this.showSpan({ from, to: from + shown });
    this.onZoom(this.zoomName());
  }

  choose(box) {
    this.cursor = box;
    if (box.kind === "function") this.update({ chosen: box.key });
    else this.paint();
  }

  listenToPointer() {
    const { canvas, pane } = this;
    const boxUnder = (event) => this.painter.boxAt(event.offsetX, event.offsetY + pane.scrollTop);
    const amountAt = (x) => this.span.from + x / this.painter.scale;
    const size = () => this.span.to - this.span.from;
    const hover = (box) => {
      canvas.style.cursor = box ? "pointer" : "";
      if (!box) hideTip();
      if (box === this.hovered) return;
      this.hovered = box;
      this.paint();
    };
    let press = null;
    canvas.addEventListener("pointerdown", ({ offsetX }) => {
      press = { x: offsetX, amount: amountAt(offsetX), isDrag: false };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (press && event.buttons === 1 && this.zoomName()) {
        press.isDrag ||= Math.abs(event.offsetX - press.x) > DRAG_PIXELS;
        if (press.isDrag) return this.moveFreely(press.amount, event.offsetX, size());
      }
      hover(boxUnder(event));
      if (this.hovered) showTip(this.view, this.hovered, event.clientX, event.clientY);
    });
    canvas.addEventListener("pointerleave", () => hover(undefined));
    canvas.addEventListener("click", (event) => {
      const box = boxUnder(event);
      if (!box || press?.isDrag) return;
      const isAboveZoom = box.value > size() * 1.001;
      if (box === this.cursor || box.kind !== "function" || isAboveZoom) this.zoomTo(box);
      this.choose(box);
    });
    const onWheel = (event) => {
      const isPinch = event.ctrlKey || event.metaKey;
      if (!isPinch && (Math.abs(event.deltaX) <= Math.abs(event.deltaY) || !this.zoomName()))
        return;
      event.preventDefault();
      const factor = isPinch ? Math.exp(clamp(event.deltaY, -40, 40) / 100) : 1;
      const anchor = amountAt(event.offsetX + (isPinch ? 0 : event.deltaX));
      if (size() > 0) this.moveFreely(anchor, event.offsetX, size() * factor);
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  listenToKeys() {
    const children = (box) => this.view.tree.childrenOf(box);
    const move = (toNext) => () => {
      const from = this.cursor ?? this.zoomed;
      this.moveCursor(toNext(from) ?? from);
    };
    const sibling = (step) =>
      move((box) => box.parent && children(box.parent)[children(box.parent).indexOf(box) + step]);
    const zoom = (toBox) => () => {
      hideTip();
      this.zoomTo(toBox());
    };
    onKeys(this.pane, {
      ArrowUp: move((box) => box.parent),
      ArrowDown: move((box) => children(box)[0]),
      ArrowLeft: sibling(-1),
      ArrowRight: sibling(1),
      Enter: zoom(() => this.cursor ?? this.zoomed),
      Escape: zoom(() => this.view.tree.root),
    });
  }

  moveCursor(box) {
    const { pane } = this;
    this.hovered = null;
    this.choose(box);
    const slack = 0.5 / this.painter.scale;
    const { from, to } = spanOf(box);
    if (from < this.span.from - slack || to > this.span.to + slack) this.zoomTo(box);
    const top = box.depth * ROW_HEIGHT;
    pane.scrollTop = clamp(pane.scrollTop, top + 2 * ROW_HEIGHT - pane.clientHeight, top);
    const corner = pane.getBoundingClientRect();
    // At the box's right end, where it hides the fewest callees.
    const x = corner.left + (box === this.zoomed ? pane.clientWidth : this.painter.edgesOf(box)[1]);
    showTip(this.view, box, x, corner.top + top - pane.scrollTop + ROW_HEIGHT / 4);
  }
}
