// The tree as a nested list, which stays readable at any size and on any screen.

import { scrollable } from "../base/controls.js";
import { el } from "../base/dom.js";
import { conditionText, nodeOutcome, pathTo } from "./nodes.js";

export function outline(tree, litLeafId) {
  const lit = pathTo(tree, litLeafId);

  function item(node) {
    const line = el("div.line", {}, conditionText(node), nodeOutcome(tree, node));
    line.classList.toggle("leaf", !node.children);
    line.classList.toggle("lit", lit.has(node));
    return el("li", {}, line, node.children && el("ul", {}, node.children.map(item)));
  }

  return el("div.outline", {}, scrollable("Tree outline", el("ul", {}, item(tree.root))));
}
