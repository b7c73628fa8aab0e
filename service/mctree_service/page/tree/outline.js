// The tree as a nested list, which stays readable at any size and on any screen.

import { scrollable } from "../base/controls.js";
import { el } from "../base/dom.js";
import { leaves } from "../base/format.js";
import { conditionText, nodeOutcome, pathTo } from "./nodes.js";

/** Branches fold. Those off a lit path start folded, so that the whole path is in sight. */
export function outline(tree, litLeafId) {
  const lit = pathTo(tree, litLeafId);

  function item(node) {
    const marks = { class: lit.has(node) && "lit" };
    const [condition, outcome] = [conditionText(node), nodeOutcome(tree, node)];
    if (!node.children) return el("li", {}, el("div.line.leaf", marks, condition, outcome));
    condition.append(" ", el("span.badge.folded", {}, `+ ${leaves(node.leaves().length)}`));
    const branch = el(
      "details",
      { open: !lit.size || lit.has(node) },
      el("summary.line", marks, condition, outcome),
      el("ul", {}, node.children.map(item)),
    );
    return el("li", {}, branch);
  }

  return el(
    "div.outline",
    {},
    scrollable(`Outline of ${leaves(tree.n_leaves)}`, el("ul", {}, item(tree.root))),
  );
}
