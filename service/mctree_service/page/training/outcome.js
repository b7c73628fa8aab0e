// What kind of thing the target is, and what that kind needs.

import { count } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { vocabulary } from "../base/vocabulary.js";
import { NumberField, SelectField } from "../controls/fields.js";
import { columnChoices, valuesRoute } from "../data/datasets.js";
import { NUMBERS } from "./state.js";

const MOST_STATES = 20;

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

/** The event's value is never guessed, since registries code it as 1, as 2 and as 0. */
export function FollowUpFields({ dataset, target, form, change, bind }) {
  const columns = dataset.columns.filter((c) => c.n_distinct <= MOST_STATES && c !== target);
  const status = columns.find(({ name }) => name === form.event_column);
  const states = useFetched(status ? valuesRoute(dataset.id, status.name) : null);
  const choices = (states.busy ? [] : (states.value?.items ?? [])).map(({ value, n }) => [
    value,
    `${value} (${count(n)} rows)`,
  ]);
  return html`
    <${SelectField} label=${LABELS.event_column} help="How each row’s follow-up ended." required
      choices=${columnChoices({ columns }, "Choose a column")} value=${form.event_column ?? ""}
      onChange=${(event_column) => change({ event_column, event_value: "" })} />
    <${SelectField} label=${LABELS.event_value} help="Every other status counts as censored." required
      choices=${[["", "Choose a value"], ...choices]} ...${bind("event_value")} />
    <${NumberField} label=${LABELS.horizon} rules=${NUMBERS.horizon} placeholder="Near the median"
      help="The time by which risks are stated." ...${bind("horizon")} />`;
}
