// What can be done to the node that is picked.

import { html } from "../base/libraries.js";
import { SelectField } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { NodeRule } from "../tree/drawing.js";
import { nodeAt, replaced, stepsTo, topDownTo } from "./draft.js";
import { TestForm } from "./test-form.js";

/** `node` is of `tree`, the last count, which may lag an edit behind `draft`. */
export function NodeEditor({ tree, node, draft, features, push, searchBelow, onPick }) {
  const steps = stepsTo(node);
  const drafted = nodeAt(draft.root, steps);
  if (!drafted) return null;
  const replace = (other) => push({ root: replaced(draft.root, steps, other) });
  const form = (submit, onApply) => html`
    <${TestForm} key=${steps.join()} features=${features} test=${drafted.test}
      submit=${submit} onApply=${onApply} />`;
  const upward = html`
    <button onClick=${() => onPick(node.parent)}>Change the test that leads here</button>`;
  const rule = html`
    <div class="stack aside"><${NodeRule} tree=${tree} node=${node} /></div>
    ${node.parent && upward}`;
  if (drafted.test) {
    return html`
      ${rule}
      <h3>The test that splits it</h3>
      ${form("Apply", (test) => replace({ ...drafted, test }))}
      <button onClick=${() => replace({})}>Prune to a leaf</button>
      <button onClick=${() => searchBelow(topDownTo(draft.root, steps))}>
        Keep to here, search the rest
      </button>`;
  }
  const answer = () => html`
    <${SelectField} label="Answer" value=${drafted.label ?? ""}
      choices=${[["", "As the counts decide"], ...tree.classes.map((c) => [c, tree.keyOf(c)])]}
      onChange=${(label) => replace(label === "" ? {} : { label })} />`;
  const cutOff = html`<${Hint}>The cut-off decides this leaf’s answer.<//>`;
  return html`
    ${rule}
    ${tree.classes && (draft.threshold === null ? answer() : cutOff)}
    <h3>Split it</h3>
    ${form("Split", (test) => replace({ test, yes: {}, no: {} }))}`;
}
