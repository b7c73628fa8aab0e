// The API's tree, made ready to draw.

import { get } from "../base/api.js";
import { d3 } from "../base/libraries.js";
import { path } from "../base/state.js";

/** The order in which the API numbers nodes. */
export const inPreorder = (node) => [node, ...(node.children ?? []).flatMap(inPreorder)];

export const columnTitle = (column) => column.label || column.name;

/** A column that was written as 45% is held as 0.45, and so are its range and its thresholds. */
export function seenRange({ low, high, unit, percent }) {
  const scale = percent ? "1 is 100%" : unit;
  return low === null ? null : `Seen: ${low} to ${high}${scale ? ` (${scale})` : ""}`;
}

/** `metric` is the one that its job optimised. */
export function readableTree(described, metric) {
  const { classes, class_keys, positive_class } = described;
  // A class is a JSON key in counts, where 1.0 is "1.0"; JavaScript would spell it "1".
  const keyOf = (label) => class_keys?.[classes.indexOf(label)];
  return {
    ...described,
    metric,
    keyOf,
    eventKey: keyOf(positive_class),
    root: d3.hierarchy(described.tree.root, (node) => node.test && [node.yes, node.no]),
  };
}

export async function fetchTree(id, job) {
  const described = await get(path`/trees/${id}`);
  if (described.job_id !== job.id) throw new Error("That tree belongs to another job.");
  return readableTree(described, job.metric);
}

export const nodeWithId = (tree, id) =>
  tree.root.find((node) => String(node.data.id) === String(id));

/** A leaf's conditions, one for each feature. */
export const ruleOf = (tree, leafId) => tree.rules.find((rule) => rule.leaf_id === leafId);
