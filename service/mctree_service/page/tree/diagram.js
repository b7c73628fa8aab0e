// The tree as boxes and lines: from the top down where that fits, else from left to right.

import { scrollable } from "../base/controls.js";
import { el, fill, onWidth, setStyle, svg } from "../base/dom.js";
import { conditionText, nodeOutcome, pathTo } from "./nodes.js";

const { d3 } = globalThis;

const NARROWEST_BOX = 144;
const WIDEST_BOX = 220;
const COLUMN_GAP = 18;
const LEVEL_GAP = 28;
const STACK_GAP = 10;
const SMALLEST_SCALE = 0.8;
const MOST_LEAVES_AT_A_GLANCE = 16;

const columnsFit = (columns, room) =>
  (columns * (NARROWEST_BOX + COLUMN_GAP) - COLUMN_GAP) * SMALLEST_SCALE <= room;

export const diagramFits = (tree, room) =>
  tree.n_leaves <= MOST_LEAVES_AT_A_GLANCE && columnsFit(tree.root.height + 1, room);

// A direction puts each node in a column, which decides how wide boxes can be and so how tall they
// are. Then it sets their tops. Its `line` joins two frames.

const DOWNWARD = {
  columns(root) {
    d3
      .tree()
      .nodeSize([1, 1])
      .separation(() => 1)(root);
    const first = d3.min(root, (node) => node.x);
    return new Map(root.descendants().map((node) => [node, node.x - first]));
  },
  setTops(root, frames) {
    let top = 0;
    for (const level of d3.group(root, (node) => node.depth).values()) {
      for (const node of level) frames.get(node).top = top;
      top += d3.max(level, (node) => frames.get(node).height) + LEVEL_GAP;
    }
  },
  line: (from, to) =>
    `M${from.left + from.width / 2} ${from.top + from.height}V${to.top - LEVEL_GAP / 2}` +
    `H${to.left + to.width / 2}V${to.top}`,
};

const SIDEWAYS = {
  columns: (root) => new Map(root.descendants().map((node) => [node, node.depth])),
  setTops(root, frames) {
    const apart = (a, b) => (frames.get(a).height + frames.get(b).height) / 2 + STACK_GAP;
    d3.tree().nodeSize([1, 1]).separation(apart)(root);
    const topOf = (node) => node.x - frames.get(node).height / 2;
    const highest = d3.min(root, topOf);
    for (const [node, frame] of frames) frame.top = topOf(node) - highest;
  },
  line: (from, to) =>
    `M${from.left + from.width} ${from.top + from.height / 2}H${to.left - COLUMN_GAP / 2}` +
    `V${to.top + to.height / 2}H${to.left}`,
};

const countOf = (columns) => d3.max(columns.values()) + 1;

/** Sizes and places the boxes. Returns each node's frame, and the line that joins two of them. */
function arrange(root, boxes, room) {
  const direction = columnsFit(countOf(DOWNWARD.columns(root)), room) ? DOWNWARD : SIDEWAYS;
  const columns = direction.columns(root);
  const share = Math.floor((room + COLUMN_GAP) / countOf(columns)) - COLUMN_GAP;
  const width = Math.max(NARROWEST_BOX, Math.min(share, WIDEST_BOX));
  for (const box of boxes.values()) box.style.width = `${width}px`;
  const frames = new Map();
  for (const [node, box] of boxes) {
    frames.set(node, {
      left: columns.get(node) * (width + COLUMN_GAP),
      width,
      height: box.offsetHeight,
    });
  }
  direction.setTops(root, frames);
  for (const [node, { left, top }] of frames)
    setStyle(boxes.get(node), { left: `${left}px`, top: `${top}px` });
  return { frames, line: direction.line };
}

export function diagram(tree, litLeafId) {
  const lit = pathTo(tree, litLeafId);
  const marks = (node) => ({ class: lit.has(node) && "lit" });
  const boxes = new Map();
  tree.root.eachBefore((node) => {
    const selector = node.children ? "div.box" : "div.box.leaf";
    boxes.set(node, el(selector, marks(node), conditionText(node), nodeOutcome(tree, node)));
  });
  const lines = svg("svg.lines", { "aria-hidden": "true" });
  const canvas = el("div.canvas", {}, lines, [...boxes.values()]);
  const sheet = el("div.sheet", {}, canvas);
  const viewport = scrollable("Tree diagram", sheet);
  const element = el("div.diagram", {}, viewport);

  onWidth(element, (room) => {
    const { frames, line } = arrange(tree.root, boxes, room);
    const joint = (node) =>
      svg("path", { d: line(frames.get(node.parent), frames.get(node)), ...marks(node) });
    const litLast = d3.sort(tree.root.descendants().slice(1), (node) => lit.has(node));
    fill(lines, litLast.map(joint));

    const width = d3.max(frames.values(), (frame) => frame.left + frame.width);
    const height = d3.max(frames.values(), (frame) => frame.top + frame.height);
    const scale = Math.max(SMALLEST_SCALE, Math.min(1, room / width));
    setStyle(canvas, { transform: `scale(${scale})` });
    setStyle(sheet, {
      width: `${Math.round(width * scale)}px`,
      height: `${Math.ceil(height * scale) + 1}px`,
      visibility: "visible",
    });
    element.classList.toggle("overflowing", width * scale > room + 1);
    const { left, top } = frames.get([...lit][0] ?? tree.root);
    viewport.scrollTo(left * scale - room / 2, top * scale - viewport.clientHeight / 2);
  });
  return element;
}
