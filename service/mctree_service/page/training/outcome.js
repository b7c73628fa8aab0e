// What kind of thing the target is, and what that kind needs.

import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { vocabulary } from "../base/vocabulary.js";
import { SelectField } from "../controls/fields.js";
import { columnChoices } from "../data/datasets.js";

/** `outcome` is the user's choice or else the service's; without either, the user is asked. */
export function OutcomeField({ target, outcome, values, onChange }) {
  const isAsked = !outcome && !values.busy && values.value?.outcome === null;
  const choices = vocabulary.outcomes.map(({ name, title }) => [name, title]);
  const question = `Its ${target.n_distinct} whole values could be labels or amounts.`;
  return html`
    <${SelectField} label=${LABELS.outcome} value=${outcome?.name ?? ""} onChange=${onChange}
      choices=${outcome ? choices : [["", isAsked ? "Choose one" : "As its values suggest"], ...choices]}
      required=${isAsked} help=${isAsked ? question : outcome?.about} />`;
}

export function ExposureField({ dataset, target, ...field }) {
  const columns = dataset.columns.filter((c) => c.kind === "numeric" && c !== target);
  return html`
    <${SelectField} label=${LABELS.exposure_column} help="Such as each row’s years at risk."
      choices=${columnChoices({ columns }, "None: 1 for each row")} ...${field} />`;
}
