// The training options that are set column by column.

import { get } from "../base/api.js";
import { directionsOf, LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { named } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { binder, Checkbox, NumberField, Select, TextField, TextInput } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { Name, wrappable } from "../controls/names.js";
import { Table } from "../controls/tables.js";
import { valuesRoute } from "../data/datasets.js";
import { AMOUNT, featureColumns } from "./state.js";

const NATURAL_ORDER = new Intl.Collator(undefined, { numeric: true });

function Levels({ name, levels, onChange }) {
  const move = (index, step) => {
    const other = index + step;
    if (other in levels) onChange(levels.with(index, levels[other]).with(other, levels[index]));
  };
  const level = (value, index) => html`
    <li key=${String(value)}>
      <button type="button" class="quiet" aria-label="Move ${value} lower" aria-disabled=${!index}
        onClick=${() => move(index, -1)}>←</button>
      <span>${String(value)}</span>
      <button type="button" class="quiet" aria-label="Move ${value} higher"
        aria-disabled=${index === levels.length - 1} onClick=${() => move(index, 1)}>→</button>
    </li>`;
  return html`
    <fieldset class="stack">
      <legend>Order of ${wrappable(name)}, lowest first</legend>
      <ol class="levels">${levels.map(level)}</ol>
    </fieldset>`;
}

function TargetNames({ form: { target, features }, onChange }) {
  const settings = named(features, target) ?? {};
  const change = (fields) => onChange({ ...features, [target]: { ...settings, ...fields } });
  const field = (option) =>
    html`<${TextField} label="${LABELS[option]} of ${target}" ...${binder(settings, change)(option)} />`;
  return html`<div class="fields">${["label", "unit"].map(field)}</div>`;
}

export function Features({ dataset, form, outcome, onChange }) {
  const directions = Object.entries({ "": "Any", ...directionsOf(outcome) });
  const rows = featureColumns(dataset.columns, form).map(({ name, kind }) => {
    const settings = named(form.features, name) ?? {};
    const change = (fields) => onChange({ ...form.features, [name]: { ...settings, ...fields } });
    const bind = (option, what = `${LABELS[option]} of`) => ({
      ...binder(settings, change)(option),
      "aria-label": `${what} ${name}`,
    });
    return { name, kind, settings, change, bind };
  });

  const order = ({ name, kind, settings, change }) => {
    if (settings.levels) {
      const drop = () => change({ levels: null });
      return html`
        <button type="button" class="quiet" aria-label="Drop the order of ${name}" onClick=${drop}>
          Drop
        </button>`;
    }
    const start = ({ items, ordered }) => {
      const values = items.map(({ value }) => value);
      change({ levels: ordered ? values : values.sort(NATURAL_ORDER.compare) });
    };
    return (
      kind === "categorical" &&
      html`<${ActionButton} class="quiet" aria-label="Set the order of ${name}"
        work=${() => get(valuesRoute(dataset.id, name))} then=${start}>Set<//>`
    );
  };
  const direction = ({ kind, settings, bind }) =>
    (kind !== "categorical" || settings.levels || settings.monotone) &&
    html`<${Select} choices=${directions} ...${bind("monotone")} />`;
  const text = (option, look) => ({
    title: LABELS[option],
    cell: ({ bind }) => html`<${TextInput} class=${look} ...${bind(option)} />`,
  });
  const columns = [
    { title: "Column", cell: ({ name }) => html`<${Name}>${name}<//>` },
    {
      title: LABELS.ignore,
      cell: ({ bind }) => html`<${Checkbox} ...${bind("ignored", "Ignore")} />`,
    },
    { title: LABELS.levels, cell: order },
    { title: LABELS.monotone, cell: direction },
    {
      title: LABELS.fixed,
      cell: ({ bind }) => html`<${Checkbox} ...${bind("fixed", "Never suggest changing")} />`,
    },
    {
      title: LABELS.cost,
      cell: ({ bind }) =>
        html`<${NumberField} class="short" placeholder="0" rules=${AMOUNT} ...${bind("cost")} />`,
    },
    text("label", "medium"),
    text("unit", "short"),
    text("reason_code", "short"),
  ];
  const scale = ({ name, settings: { levels }, change }) =>
    levels &&
    html`
      <${Levels} key=${name} name=${name} levels=${levels}
        onChange=${(levels) => change({ levels })} />`;
  return html`
    <${Hint}>
      A direction says what a higher value does to the ${outcome.level} that the tree gives, and the
      search obeys it.
      An order makes categories a scale, such as mild, moderate, severe. Explanations use your
      labels, units and reason codes, and never suggest changing a fixed column. A cost is what it
      takes to learn a value, such as the price of a blood test.
    <//>
    ${form.namesTarget && html`<${TargetNames} form=${form} onChange=${onChange} />`}
    <${Table} label="Features" columns=${columns} items=${rows} tall />
    ${rows.map(scale)}`;
}
