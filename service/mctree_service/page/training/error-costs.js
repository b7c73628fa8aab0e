// The list of what each kind of mistake costs.

import { html } from "../base/libraries.js";
import { asChoices, binder, NumberField, SelectField } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { AMOUNT } from "./state.js";

export function ErrorCosts({ classes, value: rows, onChange }) {
  const labels = classes.map(({ value }) => value);
  const line = (row, index) => {
    const bind = binder(row, (fields) => onChange(rows.with(index, { ...row, ...fields })));
    return html`
      <div class="fields error-cost">
        <${SelectField} label="When the truth is" choices=${asChoices(labels)}
          ...${bind("actual")} />
        <${SelectField} label="and the tree says" choices=${asChoices(labels)}
          ...${bind("predicted")} />
        <${NumberField} label="it costs" rules=${AMOUNT} ...${bind("cost")} />
        <button type="button" class="quiet" onClick=${() => onChange(rows.toSpliced(index, 1))}>
          Remove
        </button>
      </div>`;
  };
  const add = () => onChange([...rows, { actual: labels[0], predicted: labels[1], cost: "" }]);
  return html`
    <fieldset class="stack">
      <legend>Error costs</legend>
      <${Hint}>
        Say which mistakes matter more, and the search minimises their cost. Others cost 1.
      <//>
      ${rows.map(line)}
      <div class="row">
        <button type="button" disabled=${labels.length < 2} onClick=${add}>
          Add an error cost
        </button>
      </div>
    </fieldset>`;
}
