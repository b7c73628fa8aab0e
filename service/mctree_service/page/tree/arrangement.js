// Where a diagram's boxes go: from the top down where that fits, else from left to right.

import { d3 } from "../base/libraries.js";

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

/**
 * Places the nodes in `room` pixels. `heightsAt(width)` gives each node's height in a box so wide.
 * Returns each node's frame, the line that joins two of them, and the size and scale of the whole.
 */
export function arrange(root, room, heightsAt) {
  const direction = columnsFit(countOf(DOWNWARD.columns(root)), room) ? DOWNWARD : SIDEWAYS;
  const columns = direction.columns(root);
  const share = Math.floor((room + COLUMN_GAP) / countOf(columns)) - COLUMN_GAP;
  const boxWidth = Math.max(NARROWEST_BOX, Math.min(share, WIDEST_BOX));
  const frames = new Map();
  for (const [node, height] of heightsAt(boxWidth)) {
    frames.set(node, {
      left: columns.get(node) * (boxWidth + COLUMN_GAP),
      width: boxWidth,
      height,
    });
  }
  direction.setTops(root, frames);
  const width = d3.max(frames.values(), (frame) => frame.left + frame.width);
  const height = d3.max(frames.values(), (frame) => frame.top + frame.height);
  const scale = Math.max(SMALLEST_SCALE, Math.min(1, room / width));
  return { frames, line: direction.line, width: width * scale, height: height * scale, scale };
}
