// Which of two trees is better, on the same rows, and how sure that is.

import { post } from "../base/api.js";
import { signed } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, path, remember } from "../base/state.js";
import { metricNamed } from "../base/vocabulary.js";
import { Badge, Card, Hint } from "../controls/layout.js";
import { Loaded, Notice, Warnings } from "../controls/notices.js";
import { DatasetField } from "../data/datasets.js";
import {
  Estimate,
  FiguresTable,
  figuresColumn,
  OptimismNote,
  TrainingRowsNotice,
} from "../tree/figures.js";

const WINNERS = { this: "Tree A", that: "Tree B" };

function Differences({ tree, ours: { metrics, difference, verdict, warnings }, theirs }) {
  if (!verdict)
    return html`<${Notice}>These rows have no outcomes, so they cannot judge the trees.<//>`;
  const write = (metric) => (value) => signed(metric, value);
  const { title, percent } = metricNamed(verdict.metric);
  const { value, low, high } = difference[verdict.metric];
  const [gap, ...ends] = [value, low, high].map(write(verdict.metric));
  const claim = verdict.better
    ? `${WINNERS[verdict.better]} is better.`
    : "These rows cannot tell the trees apart.";
  const evidence =
    `${title}, A minus B: ${gap}${percent ? " points" : ""}, ` +
    `with a 95% interval of ${ends.join(" to ")}.`;
  const estimate = (metric) => {
    const { value, low, high } = difference[metric] ?? {};
    return (
      value !== undefined &&
      html`<${Estimate} value=${value} interval=${[low, high]} write=${write(metric)} />`
    );
  };
  const winner = (metric) =>
    verdict.by_metric[metric]
      ? html`<${Badge} tone="good">${WINNERS[verdict.by_metric[metric]]}<//>`
      : html`<span class="hint">not sure</span>`;
  const columns = [
    { title: "Better", cell: winner },
    { title: "A minus B", cell: estimate },
    figuresColumn("Tree A", metrics),
    figuresColumn("Tree B", theirs.metrics),
  ];
  return html`
    <${Notice} tone="finding"><b>${claim}</b> ${evidence}<//>
    <${Warnings} notices=${warnings} />
    <${FiguresTable} label="Paired figures" look="records" tree=${tree} like=${metrics}
      leading=${verdict.metric} columns=${columns} />
    <${Hint}>
      The trees are compared row by row, so one can be better even where their intervals overlap.
    <//>
    <${OptimismNote} />`;
}

export function Verdict({ job, trees: [a, b] }) {
  const dataset_id = asked("dataset_id") ?? undefined;
  const hasRows = dataset_id || a.metrics.test;
  const evaluate = (tree, more) => post(path`/trees/${tree.id}/evaluate`, { dataset_id, ...more });
  const paired = useLoaded(hasRows ? [a.id, b.id, dataset_id] : null, async () => {
    const [ours, theirs] = await Promise.all([evaluate(a, { against: b.id }), evaluate(b)]);
    return { tree: a, ours, theirs };
  });
  return html`
    <${Card}>
      <div class="spread bottom">
        <h2>Which is better</h2>
        <${DatasetField} label=${LABELS.dataset_id}
          none=${a.metrics.test ? "The test rows" : "Choose a dataset"}
          value=${dataset_id ?? ""} onChange=${(dataset_id) => remember({ dataset_id })} />
      </div>
      ${
        !hasRows &&
        html`
          <${Hint}>
            No rows were kept for testing. Choose a dataset that neither tree learned from.
          <//>`
      }
      <${TrainingRowsNotice} job=${job} datasetId=${dataset_id} />
      <${Loaded} from=${paired}>${(loaded) => html`<${Differences} ...${loaded} />`}<//>
    <//>`;
}
