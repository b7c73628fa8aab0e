// What the diagram and the outline say about a node.

import { counted, percent } from "../base/format.js";
import { html } from "../base/libraries.js";
import { wrappable } from "../controls/names.js";
import { ClassBar, ClassName, rightOf, total } from "./classes.js";

function Condition({ tree, node }) {
  const branch = tree.branches[node.data.id];
  if (!branch) return html`<span class="condition"><b>All cases</b></span>`;
  return html`
    <span class="condition" title=${branch.text}>
      <b>${wrappable(branch.subject)}</b> ${wrappable(branch.claim)}
    </span>`;
}

/** A leaf's answer, and its rows. A risk tree gives the risk; any other, how often it was right. */
function Outcome({ tree, node: { data, rowsBefore } }) {
  const key = data.test ? undefined : tree.keyOf(data.label);
  const risk =
    tree.isRiskTree &&
    html`<span class="risk">${percent(data.probabilities[tree.eventKey])} risk</span>`;
  const rows =
    data.test || risk
      ? counted(total(data.counts), "row")
      : rightOf(key, data.counts, data.weighted_counts);
  return html`
    <span class="outcome">
      ${
        !data.test &&
        html`<span class="verdict"><${ClassName} tree=${tree} name=${key} />${risk}</span>`
      }
      <${ClassBar} tree=${tree} of=${data} name=${key} />
      <span class="rows">${rows}</span>
      ${rowsBefore >= 0 && html`<span class="rows before">was ${counted(rowsBefore, "row")}</span>`}
      <span class="leaf-number">${!data.test && `leaf ${data.id}`}</span>
    </span>`;
}

/** A node's condition and outcome: a button where nodes can be picked. */
export function NodeFace({ tree, node, look, lit, onPick, children, ...attributes }) {
  const classes = [look, !node.children && "leaf", lit?.ancestors().includes(node) && "lit"];
  const picking = onPick && {
    type: "button",
    "aria-pressed": node === lit,
    onClick: () => onPick(node),
  };
  return html`
    <${onPick ? "button" : "div"} class=${classes.filter(Boolean).join(" ")} ...${picking}
      ...${attributes}>
      <${Condition} tree=${tree} node=${node} />${children}<${Outcome} tree=${tree} node=${node} />
    <//>`;
}

export function Conditions({ texts }) {
  if (!texts.length) return html`<p>any case</p>`;
  const item = (text) => html`<li>${wrappable(text)}</li>`;
  return html`<ul class="conditions">${texts.map(item)}</ul>`;
}

export const RuleConditions = ({ rule }) =>
  html`<${Conditions} texts=${rule.conditions.map(({ text }) => text)} />`;
