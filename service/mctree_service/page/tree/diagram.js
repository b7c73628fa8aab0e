// The tree as boxes and lines: from the top down where that fits, else from left to right.

import { scrollable } from "../base/controls.js";
import { el, fill, onWidth, setStyle, svg } from "../base/dom.js";
import { conditionText, nodeOutcome, pathTo } from "./nodes.js";

const { d3 } = globalThis;

const BOX_WIDTH = 144;
const LEVEL_GAP = 18;
const SIBLING_GAP = 10;
const SMALLEST_SCALE = 0.8;

const sidewaysWidth = (tree) => (tree.root.height + 1) * (BOX_WIDTH + LEVEL_GAP) - LEVEL_GAP;

export const diagramFits = (tree, width) => sidewaysWidth(tree) * SMALLEST_SCALE <= width;

// Each layout gives every node a frame, and returns the line that joins a node to its parent.

function layOutDownward(root, frames) {
  d3
    .tree()
    .nodeSize([BOX_WIDTH + SIBLING_GAP, 1])
    .separation(() => 1)(root);
  const levels = d3.groups(root.descendants(), (node) => node.depth);
  let top = 0;
  for (const [, nodes] of levels) {
    for (const node of nodes) Object.assign(frames.get(node), { left: node.x, top });
    top += d3.max(nodes, (node) => frames.get(node).height) + LEVEL_GAP + 10;
  }
  const middle = (frame) => frame.left + BOX_WIDTH / 2;
  return (from, to) =>
    `M${middle(from)} ${from.top + from.height}V${to.top - LEVEL_GAP / 2}H${middle(to)}V${to.top}`;
}

function layOutSideways(root, frames) {
  const apart = (a, b) => (frames.get(a).height + frames.get(b).height) / 2 + SIBLING_GAP;
  d3
    .tree()
    .nodeSize([1, BOX_WIDTH + LEVEL_GAP])
    .separation(apart)(root);
  for (const [node, frame] of frames)
    Object.assign(frame, { left: node.y, top: node.x - frame.height / 2 });
  const middle = (frame) => frame.top + frame.height / 2;
  return (from, to) =>
    `M${from.left + BOX_WIDTH} ${middle(from)}H${to.left - LEVEL_GAP / 2}V${middle(to)}H${to.left}`;
}

/** Moves the frames to start at the origin, and returns the size that they cover. */
function trim(frames) {
  const all = [...frames.values()];
  const [left, top] = [d3.min(all, (frame) => frame.left), d3.min(all, (frame) => frame.top)];
  for (const frame of all) Object.assign(frame, { left: frame.left - left, top: frame.top - top });
  return {
    width: d3.max(all, (frame) => frame.left) + BOX_WIDTH,
    height: d3.max(all, (frame) => frame.top + frame.height),
  };
}

function layOut(root, frames, room) {
  const downward = { line: layOutDownward(root, frames), ...trim(frames) };
  if (downward.width * SMALLEST_SCALE <= room) return downward;
  return { line: layOutSideways(root, frames), ...trim(frames) };
}

export function diagram(tree, litLeafId) {
  const lit = pathTo(tree, litLeafId);
  const boxes = new Map();
  tree.root.eachBefore((node) => {
    const box = el(
      "div.box",
      { style: { width: `${BOX_WIDTH}px` } },
      conditionText(node),
      nodeOutcome(tree, node),
    );
    box.classList.toggle("leaf", !node.children);
    box.classList.toggle("lit", lit.has(node));
    boxes.set(node, box);
  });
  const lines = svg("svg.lines", { "aria-hidden": "true" });
  const canvas = el("div.canvas", {}, lines, [...boxes.values()]);
  const sheet = el("div.sheet", {}, canvas);
  const viewport = scrollable("Tree diagram", sheet);
  const element = el("div.diagram", {}, viewport);

  onWidth(element, (room) => {
    const frames = new Map([...boxes].map(([node, box]) => [node, { height: box.offsetHeight }]));
    const { line, width, height } = layOut(tree.root, frames, room);
    for (const [node, { left, top }] of frames)
      setStyle(boxes.get(node), { left: `${left}px`, top: `${top}px` });
    const litLast = d3.sort(tree.root.descendants().slice(1), (node) => lit.has(node));
    const draw = (node) =>
      svg("path", {
        d: line(frames.get(node.parent), frames.get(node)),
        class: lit.has(node) && "lit",
      });
    fill(lines, litLast.map(draw));
    const scale = Math.max(SMALLEST_SCALE, Math.min(1, room / width));
    setStyle(canvas, { transform: `scale(${scale})` });
    setStyle(sheet, {
      width: `${Math.floor(width * scale)}px`,
      height: `${Math.ceil(height * scale)}px`,
      visibility: "visible",
    });
    element.classList.toggle("overflowing", width * scale > room + 1);
    const { left, top } = frames.get([...lit][0] ?? tree.root);
    viewport.scrollTo(left * scale - room / 2, top * scale - viewport.clientHeight / 2);
  });
  return element;
}
