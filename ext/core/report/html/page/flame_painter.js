// Paints the part of a call tree that is in view.
import { freshContext } from "./dom.js";
import { shareText } from "./format.js";

export const ROW_HEIGHT = 20;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 26;
const LABEL_PADDING = 4;
const LONGEST_LABEL = 400;

/** Keeps the beginning of a text that is too wide. */
function cutToFit(context, text, maxWidth) {
  let length = Math.floor((text.length * maxWidth) / context.measureText(text).width);
  while (length > 1 && context.measureText(`${text.slice(0, length)}…`).width > maxWidth) length--;
  return length > 1 ? `${text.slice(0, length)}…` : "";
}

/** Drops a name's modules from the left, and only then cuts what remains. */
function fitName(context, name, maxWidth) {
  const fits = (text) => context.measureText(text).width <= maxWidth;
  let rest = name.slice(-LONGEST_LABEL);
  while (!fits(rest)) {
    const shorter = /(?:\.|::|#|\/)(.{2,})/.exec(rest)?.[1];
    if (!shorter) return cutToFit(context, rest, maxWidth);
    rest = shorter;
  }
  return rest;
}

/** The file and line that tell a function from its namesakes are kept, and the name is cut. */
function fitLabel(context, { name, label }, maxWidth) {
  const position = label.slice(name.length);
  if (!position) return fitName(context, name, maxWidth);
  const left = maxWidth - context.measureText(position).width;
  return left > 0
    ? `${fitName(context, name, left)}${position}`
    : cutToFit(context, position, maxWidth);
}

export class FlamePainter {
  /** `span` is the range of the root's value that fills the width. */
  constructor(view, span, width) {
    Object.assign(this, { view, span, width });
    this.scale = width / (span.to - span.from);
    this.boxes = [];
    this.slivers = []; // runs of boxes that are too narrow to draw singly
    this.rows = 0;
    if (view.tree.root.value > 0) this.layOut(view.tree);
  }

  layOut(tree) {
    const { from, to } = this.span;
    for (const waiting = [tree.root]; waiting.length > 0; ) {
      const box = waiting.pop();
      this.boxes.push(box);
      this.rows = Math.max(this.rows, box.depth + 1);
      for (const child of tree.childrenOf(box)) {
        if ((to - child.start) * this.scale < 0.01) break;
        if (child.value * this.scale < NARROWEST_BOX) {
          const value = box.start + box.value - box.self - child.start;
          this.slivers.push({ depth: child.depth, start: child.start, value });
          this.rows = Math.max(this.rows, child.depth + 1);
          break;
        }
        if ((child.start + child.value - from) * this.scale > 0.01) waiting.push(child);
      }
    }
  }

  edgesOf({ start, value }) {
    const left = (start - this.span.from) * this.scale;
    return [Math.max(left, 0), Math.min(left + value * this.scale, this.width)];
  }

  boxAt(x, y) {
    const depth = Math.floor(y / ROW_HEIGHT);
    const at = this.span.from + x / this.scale;
    return this.boxes.find(
      (box) => box.depth === depth && box.start <= at && at < box.start + box.value,
    );
  }

  paint(canvas, height, scrolled, { cursor, hovered }) {
    const { palette, state } = this.view;
    const context = freshContext(canvas, this.width, height);
    context.translate(0, -Math.round(scrolled));
    context.font = `11.5px ${palette.sans}`;
    context.textBaseline = "middle";
    const isInView = ({ depth }) =>
      (depth + 1) * ROW_HEIGHT > scrolled && depth * ROW_HEIGHT < scrolled + height;
    context.fillStyle = palette.bar;
    for (const sliver of this.slivers.filter(isInView)) context.fillRect(...this.shapeOf(sliver));
    const shown = this.boxes.filter(isInView);
    for (const box of shown) this.paintBox(context, box);
    context.globalAlpha = 1;
    const marked = hovered?.kind === "function" ? hovered.key : state.chosen;
    for (const box of shown) {
      if (box === cursor) this.outline(context, box, palette.ink, 2);
      else if (box === hovered || (box.kind === "function" && box.key === marked)) {
        this.outline(context, box, palette.ink, 1);
      }
    }
  }

  /** Returns a box's rectangle on whole pixels, which keeps edges sharp, with a gap if one fits. */
  shapeOf(box) {
    const [left, right] = this.edgesOf(box).map(Math.round);
    const width = Math.max(right - left, 0);
    return [left, box.depth * ROW_HEIGHT, width > 2 ? width - 1 : width, ROW_HEIGHT - 1];
  }

  colourOf(box) {
    const { palette, changes, tree } = this.view;
    if (!changes) return box.kind === "function" ? palette.ofFunction(box.key) : palette.bar;
    box.change ??= changes.ofBox(box, tree.sitesOf(box));
    return palette.ofChange(box.change);
  }

  paintBox(context, box) {
    const { palette, matches, changes, tree, selection } = this.view;
    const [x, y, width, height] = this.shapeOf(box);
    const isMatch = box.kind === "function" && matches?.functions[box.key];
    const isAboveZoom = box.value * this.scale > this.width + 1;
    const isFaded = matches ? !isMatch && box.kind === "function" : isAboveZoom;
    context.globalAlpha = isFaded ? 0.4 : 1;
    context.fillStyle = isMatch && !changes ? palette.match : this.colourOf(box);
    if (width < NARROWEST_LABEL) {
      context.fillRect(x, y, width, height);
      return;
    }
    context.beginPath();
    context.roundRect(x, y, width, height, 2.5);
    context.fill();
    context.globalAlpha = isFaded ? 0.7 : 1;
    context.fillStyle = palette.ink;
    const maxWidth = width - 2 * LABEL_PADDING;
    const fullName = tree.nameOf(box);
    const name =
      box.kind === "function"
        ? fitLabel(context, this.view.profile.functions[box.key], maxWidth)
        : fitName(
            context,
            box.kind === "group" ? this.groupName(box, maxWidth) : fullName,
            maxWidth,
          );
    context.fillText(name, x + LABEL_PADDING, y + height / 2 + 0.5);
    if (name !== fullName || (changes && !box.change.isReal)) return;
    const figure = changes ? changes.sizeText(box.change) : shareText(box.value, selection.total);
    const figureWidth = context.measureText(figure).width;
    if (context.measureText(name).width + figureWidth + 12 > maxWidth) return;
    context.globalAlpha *= 0.7;
    context.fillText(figure, x + LABEL_PADDING + maxWidth - figureWidth, y + height / 2 + 0.5);
  }

  /** Returns the value alone if the key does not fit too. */
  groupName(box, maxWidth) {
    const name = this.view.tree.nameOf(box);
    return name.length * 7 < maxWidth ? name : name.slice(name.indexOf(" = ") + 3);
  }

  outline(context, box, colour, thickness) {
    const [x, y, width, height] = this.shapeOf(box);
    context.strokeStyle = colour;
    context.lineWidth = thickness;
    context.beginPath();
    const inset = thickness / 2;
    context.roundRect(x + inset, y + inset, Math.max(width - thickness, 0), height - thickness, 2);
    context.stroke();
  }
}
