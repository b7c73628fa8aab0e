// Which of two trees is better, on the same rows, and how sure that is.

import { post } from "../base/api.js";
import { signed } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path, remember } from "../base/state.js";
import { metricNamed } from "../base/vocabulary.js";
import { Badge, Card, Hint } from "../controls/layout.js";
import { Loaded, Notice, Warnings } from "../controls/notices.js";
import { DatasetField } from "../data/datasets.js";
import {
  askedDataset,
  Estimate,
  FiguresTable,
  figuresColumn,
  OptimismNote,
  TrainingRowsChoice,
} from "../tree/figures.js";

const A_AND_B = { this: "Tree A", that: "Tree B", difference: "A minus B" };

function claimOf({ better, misses_floor }, names) {
  if (misses_floor.length > 1) return "Both trees miss the floor on recall, so neither is better.";
  const miss = misses_floor.map((side) => `${names[side]} misses the floor on recall.`);
  const undecided = miss.length
    ? "Neither is shown to be better."
    : "These rows cannot tell the trees apart.";
  return [better ? `${names[better]} is better.` : undecided, ...miss].join(" ");
}

function evidenceOf(metric, difference, names) {
  const { title, format } = metricNamed(metric);
  if (!difference) return `${title} cannot be measured on these rows.`;
  const [gap, ...ends] = [difference.value, difference.low, difference.high].map((x) =>
    signed(metric, x),
  );
  return (
    `${title}, ${names.difference}: ${gap}${format === "percent" ? " points" : ""}, ` +
    `with a 95% interval of ${ends.join(" to ")}.`
  );
}

/** `ours` and `theirs` are the evaluations of two trees on the same rows. */
export function Differences({ tree, ours, theirs, names = A_AND_B }) {
  const { metrics, difference, verdict, warnings } = ours;
  if (!verdict)
    return html`<${Notice}>These rows have no outcomes, so they cannot judge the trees.<//>`;
  const estimate = (metric) => {
    const { value, low, high } = difference[metric] ?? {};
    return html`<${Estimate} value=${value} interval=${[low, high]} write=${(x) => signed(metric, x)} />`;
  };
  const doubt = (metric) => {
    const found = difference[metric];
    if (metricNamed(metric).higher_is_better === null) return "not ranked";
    if (!found) return "unknown";
    return found.low > 0 || found.high < 0 ? "gained by missing events" : "not sure";
  };
  const winner = (metric) =>
    verdict.by_metric[metric]
      ? html`<${Badge} tone="good">${names[verdict.by_metric[metric]]}<//>`
      : html`<span class="hint">${doubt(metric)}</span>`;
  const columns = [
    { title: "Better", cell: winner },
    { title: names.difference[0].toUpperCase() + names.difference.slice(1), cell: estimate },
    figuresColumn(names.this, metrics),
    figuresColumn(names.that, theirs.metrics),
  ];
  const deciding = verdict.misses_floor.length ? "recall" : verdict.metric;
  // The claim names the tree that misses the floor, as this warning does not.
  const others = warnings.filter(({ code }) => code !== "recall_below_floor");
  return html`
    <${Notice} tone="finding">
      <b>${claimOf(verdict, names)}</b> ${evidenceOf(deciding, difference[deciding], names)}
    <//>
    <${Warnings} notices=${others} />
    <${FiguresTable} label="Paired figures" look="records" tree=${tree}
      like=${[metrics, theirs.metrics]} leading=${verdict.metric} columns=${columns} />
    <${Hint}>
      The trees are compared row by row, so one can be better even where their intervals overlap.
    <//>
    <${OptimismNote} />`;
}

export function Verdict({ trees: [a, b] }) {
  const rows = askedDataset();
  const { dataset_id } = rows;
  const hasRows = dataset_id || a.metrics.test;
  const evaluate = (tree, more) => post(path`/trees/${tree.id}/evaluate`, { ...rows, ...more });
  const paired = useLoaded(hasRows ? [a.id, b.id, rows] : null, async () => {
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
      <${TrainingRowsChoice} />
      <${Loaded} from=${paired}>${(loaded) => html`<${Differences} ...${loaded} />`}<//>
    <//>`;
}
