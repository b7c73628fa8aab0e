// Figures with their intervals, and the choice of the rows that they are measured on.

import { figure, ROW_SETS } from "../base/format.js";
import { html } from "../base/libraries.js";
import { askedAmong, remember } from "../base/state.js";
import { metricNamed, metricsOf } from "../base/vocabulary.js";
import { Switcher } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { Notice } from "../controls/notices.js";
import { Table } from "../controls/tables.js";

/** `write` gives the text of a number. */
export function Estimate({ value, interval, write }) {
  const ends = interval?.every(Number.isFinite) && interval.map((end) => write(end)).join(" to ");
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

/** A row for each metric that `like` has, the optimised one first. */
export function FiguresTable({
  label = "Figures",
  look = "figures",
  tree,
  like,
  leading,
  columns,
}) {
  const metrics = metricsOf(like).sort((a, b) => (b === leading) - (a === leading));
  const event = html`<${Hint}>The event is “${tree.eventKey}”: recall is the share caught.<//>`;
  const titles = { title: "", cell: (metric) => html`<${MetricTitle} metric=${metric} />` };
  return html`
    <${Table} label=${label} look=${look} columns=${[titles, ...columns]} items=${metrics} />
    ${tree.eventKey !== undefined && event}`;
}

export const TrainingRowsNotice = ({ job, datasetId }) =>
  job &&
  datasetId === job.dataset_id &&
  html`
    <${Notice} tone="warning">
      This dataset holds the training rows, whose figures flatter a tree: the larger, the more.
    <//>`;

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
