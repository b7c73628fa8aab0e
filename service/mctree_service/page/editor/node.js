// What can be done to the node that is picked.

import { html } from "../base/libraries.js";
import { ActionButton } from "../controls/actions.js";
import { SelectField } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { NodeRule } from "../tree/drawing.js";
import { nodeAt, replaced, stepsTo, topDownTo } from "./draft.js";
import { TestForm } from "./test-form.js";

/** `node` is of `tree`, the last count, which may lag an edit behind `draft`. */
export function NodeEditor({ job, tree, node, features, editing, searchBelow, onPick }) {
  const { draft, push } = editing;
  const steps = stepsTo(node);
  const drafted = nodeAt(draft.root, steps);
  if (!drafted) return null;
  const replace = (other) => push({ root: replaced(draft.root, steps, other) });
  const form = html`
    <${TestForm} key=${steps.join()} features=${features} steps=${steps} editing=${editing}
      isCautious=${Boolean(job.options.min_recall)} />`;
  const upward = html`
    <button onClick=${() => onPick(node.parent)}>Change the test that leads here</button>`;
  const rule = html`
    <div class="stack aside"><${NodeRule} tree=${tree} node=${node} /></div>
    ${node.parent && upward}`;
  if (drafted.test) {
    return html`
      ${rule}
      <h3>The test that splits it</h3>
      ${form}
      <button onClick=${() => replace({})}>Prune to a leaf</button>
      <${ActionButton} work=${() => searchBelow((root) => topDownTo(root, steps))}>
        Keep to here, search the rest
      <//>`;
  }
  const always = (label) => [label, `Always ${tree.keyOf(label)}`];
  const answer = () => html`
    <${SelectField} label="Answer" value=${drafted.label ?? ""}
      choices=${[["", "As the counts decide"], ...tree.classes.map(always)]}
      onChange=${(label) => replace(label === "" ? {} : { label })} />`;
  const returning =
    "label" in drafted && ` Without one it is “${tree.keyOf(drafted.label)}”, as you fixed it.`;
  const cutOff = html`<${Hint}>The cut-off decides this leaf’s answer.${returning}<//>`;
  return html`
    ${rule}
    ${tree.classes && (draft.threshold === null ? answer() : cutOff)}
    <h3>Split it</h3>
    ${form}`;
}
