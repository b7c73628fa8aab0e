// What the diagram and the outline say about a node.

import { counted } from "../base/format.js";
import { html } from "../base/libraries.js";
import { wrappable } from "../controls/names.js";
import { Answer, lookOf, NodeBar, Sketch } from "./looks.js";

const LONGEST_UNBROKEN = 16; // so that "at most 2" stays on one line

function Condition({ tree, node }) {
  const branch = tree.branches[node.data.id];
  if (!branch) return html`<span class="condition"><b>All cases</b></span>`;
  const claim =
    branch.claim.length > LONGEST_UNBROKEN
      ? wrappable(branch.claim)
      : html`<span class="brief">${branch.claim}</span>`;
  return html`
    <span class="condition" title=${branch.text}>
      <b>${wrappable(branch.subject)}</b> ${claim}
    </span>`;
}

function Outcome({ tree, node: { data, rowsBefore } }) {
  const look = lookOf(tree, data.id);
  const aside = look.aside && html`<span class="beside">${look.aside}</span>`;
  const isFixed = (data.fixed_label ?? null) !== null && tree.threshold === null;
  const fixed = html`
    <span class="badge warning" title="Its author fixed this answer, whatever the rows say.">fixed</span>`;
  // A mark on the bar stands for a value, which a leaf gives as its answer.
  const level = data.test && look.mark !== null && look.figures.at(-1);
  return html`
    <span class="outcome">
      ${!data.test && html`<span class="verdict"><${Answer} look=${look} />${isFixed && fixed}${aside}</span>`}
      ${level && html`<span class="rows">${level}</span>`}
      <${Sketch} look=${look} />
      <${NodeBar} look=${look} />
      <span class="rows">${look.support}</span>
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
