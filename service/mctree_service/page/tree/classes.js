// How classes look. A name always stands beside a colour, so colour never has to carry the meaning.

import { el } from "../base/dom.js";
import { count } from "../base/format.js";

const { d3 } = globalThis;

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
const PALETTE = [
  "#e69f00",
  "#0072b2",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#f0e442",
  "#777777",
];

const hasColours = (tree) => tree.classKeys.length <= PALETTE.length;

export const colourOf = (tree, key) =>
  hasColours(tree) ? PALETTE[tree.classKeys.indexOf(key)] : PALETTE[1];

export const total = (counts) => d3.sum(Object.values(counts));

export function className(tree, key) {
  const swatch =
    hasColours(tree) && el("span.swatch", { style: { background: colourOf(tree, key) } });
  return el("span.class-name", {}, swatch, el("span", {}, key));
}

/** The mix of classes. With more classes than colours, only the share of `key`. */
export function classBar(tree, counts, key) {
  if (!hasColours(tree) && key === undefined) return null;
  const present = tree.classKeys.filter((other) => counts[other]);
  const shown = hasColours(tree) ? present : [key];
  const part = (other) => shareBar(counts[other] / total(counts), colourOf(tree, other));
  const title = present.map((other) => `${other}: ${count(counts[other])}`).join(", ");
  return el("span.bar", { role: "img", title, "aria-label": title }, shown.map(part));
}

export const shareBar = (share, colour) =>
  el("span", { style: { width: `${100 * share}%`, background: colour } });

export const rightOf = (counts, key) =>
  total(counts) ? `${count(counts[key])} of ${count(total(counts))}` : "no rows";
