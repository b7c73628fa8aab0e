// A dataset's columns as they were read, each with its own corrections.

import { count, percent } from "../base/format.js";
import { CHOICES, choicesOf, LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { named } from "../base/state.js";
import { Select, TextInput } from "../controls/fields.js";
import { Badge } from "../controls/layout.js";
import { Name } from "../controls/names.js";
import { Table } from "../controls/tables.js";

function KindSelect({ column, dataset, kinds, onChange }) {
  const wasSet = named(dataset.overrides.kinds ?? {}, column.name);
  // Choosing this takes the column's correction back.
  const unset = wasSet || column.left_out ? "" : column.kind;
  const choices = unset
    ? Object.entries(CHOICES.kinds)
    : choicesOf("kinds", wasSet ? "Detect" : "Left out");
  const choose = (kind) =>
    onChange({ kinds: { ...kinds, [column.name]: kind === unset ? "" : kind } });
  return html`
    <${Select} aria-label="Read ${column.name} as" title=${column.left_out} choices=${choices}
      value=${named(kinds, column.name) || unset} onChange=${choose} />`;
}

/** Without `onChange` it is only to look at. */
export function ColumnsTable({ dataset, reading, onChange, withGapValues }) {
  const warned = new Set(dataset.warnings.map(({ column }) => column));
  const name = (column) => html`
    <${Name}>${column.name}<//> ${
      warned.has(column.name) && html`<${Badge} tone="warning">see warning<//>`
    }`;
  const kind = (column) =>
    onChange
      ? html`
        <${KindSelect} column=${column} dataset=${dataset} kinds=${reading.kinds}
          onChange=${onChange} />`
      : column.left_out
        ? "Left out"
        : CHOICES.kinds[column.kind];
  const gaps = ({ n_missing }) =>
    n_missing ? `${count(n_missing)} (${percent(n_missing / dataset.n_rows)})` : "–";
  const gapValues = ({ name }) => html`
    <${TextInput} class="short" aria-label="Also missing in ${name}"
      value=${named(reading.gaps, name)}
      onChange=${(text) => onChange({ gaps: { ...reading.gaps, [name]: text } })} />`;
  const examples = (column) => html`<span class="examples">${column.examples.join(" · ")}</span>`;
  const columns = [
    { title: "Column", cell: name },
    { title: "Kind", cell: kind },
    { title: "Distinct", cell: (column) => count(column.n_distinct), numeric: true },
    { title: "Missing", cell: gaps, numeric: true },
    withGapValues && { title: LABELS.missing_values, cell: gapValues },
    { title: "Examples", cell: examples },
  ];
  return html`<${Table} label="Columns" columns=${columns} items=${dataset.columns} tall />`;
}
