// The tree as a nested list, which stays readable at any size and on any screen.

import { leaves } from "../base/format.js";
import { html } from "../base/libraries.js";
import { askedAll, rememberAmong } from "../base/state.js";
import { Badge, Scrollable } from "../controls/layout.js";
import { NodeFace } from "./nodes.js";

/**
 * Branches fold; those that the user has turned are in the address, under `name`. With `onlyLit`,
 * the branches off a lit path start folded, so that the whole path is in sight.
 */
export function Outline({ tree, lit, onPick, onlyLit, name = onlyLit ? "unfolded" : "folded" }) {
  const turned = askedAll(name);
  const above = lit?.ancestors() ?? [];

  function item(node) {
    const face = (badge) => html`
      <${NodeFace} look="line" tree=${tree} node=${node} lit=${lit} onPick=${onPick}>${badge}<//>`;
    if (!node.children) return html`<li><div class="entry">${face()}</div></li>`;
    const id = String(node.data.id);
    const isTurned = turned.includes(id);
    const open = onlyLit && lit ? above.includes(node) || isTurned : !isTurned;
    return html`
      <li>
        <div class="entry">
          <button type="button" class="fold" aria-expanded=${open}
            aria-label="Branches of ${tree.branches[id]?.text ?? "all cases"}"
            onClick=${() => rememberAmong(name, id, !isTurned)} />
          ${face(!open && html`<${Badge}>+ ${leaves(node.leaves().length)}<//>`)}
        </div>
        ${open && html`<ul>${node.children.map(item)}</ul>`}
      </li>`;
  }

  return html`
    <div class="outline">
      <${Scrollable} label="Outline of ${leaves(tree.n_leaves)}"><ul>${item(tree.root)}</ul><//>
    </div>`;
}
