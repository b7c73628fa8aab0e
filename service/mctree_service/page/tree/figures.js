// Figures with their intervals, and the choice of the rows that they are measured on.

import { between, figure, ROW_SETS } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { asked, askedAmong, remember } from "../base/state.js";
import { metricNamed, metricsOf } from "../base/vocabulary.js";
import { Checkbox, Switcher } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { Table } from "../controls/tables.js";

/** `write` gives the text of a number. */
export function Estimate({ value, interval, write }) {
  const ends = between(interval, write);
  return html`<b>${write(value)}</b>${ends && html` <span class="interval">(${ends})</span>`}`;
}

export const Figure = ({ figures, metric }) => html`
  <${Estimate} value=${figures?.[metric]} interval=${figures?.intervals?.[metric]}
    write=${(value) => figure(metric, value)} />`;

function MetricTitle({ metric }) {
  const { title, about } = metricNamed(metric);
  return html`<abbr title=${about}>${title}</abbr>`;
}

export const figuresColumn = (title, figures) => ({
  title,
  cell: (metric) => html`<${Figure} figures=${figures} metric=${metric} />`,
});

/** A row for each metric of the tree or of the sets in `like`, the optimised one first. */
export function FiguresTable({
  label = "Figures",
  look = "figures",
  tree,
  like = [],
  leading,
  columns,
}) {
  const present = metricsOf(tree.metrics.train, ...like);
  const metrics = [...new Set([leading, ...(tree.leading_metrics ?? []), ...present])].filter(
    (name) => present.includes(name),
  );
  const event = html`<${Hint}>The event is “${tree.eventKey}”: recall is the share caught.<//>`;
  const titles = { title: "", cell: (metric) => html`<${MetricTitle} metric=${metric} />` };
  return html`
    <${Table} label=${label} look=${look} columns=${[titles, ...columns]} items=${metrics} />
    ${tree.eventKey !== undefined && event}`;
}

/** The rows that the address names, as `evaluate` takes them. Without any, the test rows. */
export const askedDataset = () =>
  asked("dataset_id")
    ? {
        dataset_id: asked("dataset_id"),
        include_training_rows: asked("include_training_rows") ? true : undefined,
      }
    : {};

export const TrainingRowsChoice = () =>
  asked("dataset_id") &&
  html`
    <${Checkbox} label="${LABELS.include_training_rows}, which flatter a tree"
      value=${asked("include_training_rows")}
      onChange=${(isIn) => remember({ include_training_rows: isIn || null })} />`;

export const OptimismNote = () => html`
  <${Hint}>
    Brackets give 95% intervals. Shopping among many trees by their test figures makes those figures
    optimistic: they hold only for a tree that you chose without looking at them.
  <//>`;

/** The sets of rows that `record` has an entry for, test rows first. */
export const rowSetsOf = (record) => Object.keys(ROW_SETS).filter((set) => record[set]);

export const askedRows = (sets) => askedAmong("rows", sets);

export const RowsSwitcher = ({ sets }) =>
  sets.length > 1 &&
  html`
    <${Switcher} label="Rows" choices=${sets.map((set) => [set, `${ROW_SETS[set]} rows`])}
      value=${askedRows(sets)} onChange=${(rows) => remember({ rows })} />`;

/** The figure that was optimised, on test rows if there are any. */
export function OptimisedFigure({ metric, metrics }) {
  const set = rowSetsOf(metrics)[0];
  return html`
    <b>${figure(metric, metrics[set][metric])}</b> <span class="hint brief">
      ${metricNamed(metric).title}, ${ROW_SETS[set]} rows
    </span>`;
}
