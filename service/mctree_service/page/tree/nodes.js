// What the diagram and the outline say about a node.

import { el } from "../base/dom.js";
import { counted } from "../base/format.js";
import { classBar, className, rightOf, total } from "./classes.js";

export function conditionText({ condition }) {
  if (!condition) return el("span.condition", {}, el("b", {}, "All cases"));
  const { feature, claim, takesGaps } = condition;
  // A break is allowed after each underscore, where a long column name reads best.
  const name = feature.split(/(?<=_)/).map((word) => [word, el("wbr")]);
  return el(
    "span.condition",
    { title: `${feature} ${claim}${takesGaps ? " or missing" : ""}` },
    el("b", {}, name),
    " ",
    el("span.claim", {}, claim),
    takesGaps && [" ", el("span.gaps", {}, "or missing")],
  );
}

/** A leaf's answer and how often it was right, or the rows that pass through any other node. */
export function nodeOutcome(tree, { data: { test, label, counts } }) {
  if (test)
    return el(
      "span.outcome",
      {},
      classBar(tree, counts),
      el("span.rows", {}, counted(total(counts), "row")),
    );
  const key = tree.keyOf(label);
  const rows = el("span.rows", {}, rightOf(counts, key));
  return el("span.outcome", {}, className(tree, key), classBar(tree, counts, key), rows);
}

/** The nodes from a leaf up to the root; none if there is no such leaf. */
export function pathTo(tree, leafId) {
  return new Set(tree.root.find((node) => node.data.id === leafId)?.ancestors());
}
