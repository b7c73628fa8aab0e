// A tree on its test rows or on another dataset: as a whole, and broken down by a column.

import { post } from "../base/api.js";
import { count, counted, decimals, percent } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { useFetched, useLoaded } from "../base/loading.js";
import { asked, path, remember } from "../base/state.js";
import { metricNamed } from "../base/vocabulary.js";
import { Curl } from "../controls/code.js";
import { SelectField } from "../controls/fields.js";
import { Facts, Hint } from "../controls/layout.js";
import { Name, wrappable } from "../controls/names.js";
import { Loaded, Warnings } from "../controls/notices.js";
import { Table } from "../controls/tables.js";
import { columnChoices, DatasetField } from "../data/datasets.js";
import { Estimate, Figure, FiguresTable, figuresColumn, TrainingRowsNotice } from "./figures.js";
import { ReportButton } from "./report.js";
import { LeafShares, Psi } from "./shift.js";

function Groups({ tree, groups, by }) {
  const hasEvent = tree.eventKey !== undefined;
  const usual = hasEvent ? ["recall", "specificity", "auc"] : ["accuracy"];
  const metrics = groups.some(({ metrics }) => metrics)
    ? [...new Set([tree.metric, ...usual])]
    : [];
  const rate = ({ positive_rate, positive_rate_interval }) =>
    html`
      <${Estimate} value=${positive_rate} interval=${positive_rate_interval} write=${percent} />`;
  const columns = [
    {
      title: "Group",
      cell: ({ value }) => html`<${Name}>${value ?? "(missing)"}<//>`,
    },
    { title: "Rows", cell: ({ n }) => count(n), numeric: true },
    hasEvent && { title: `Answered “${tree.eventKey}”`, cell: rate },
    hasEvent && { title: "Ratio", cell: ({ ratio }) => decimals(ratio), numeric: true },
    hasEvent && {
      title: "Other ratio",
      cell: (group) => decimals(group.negative_ratio),
      numeric: true,
    },
    ...metrics.map((metric) => ({
      title: metricNamed(metric).title,
      cell: (group) => html`<${Figure} figures=${group.metrics} metric=${metric} />`,
    })),
  ];
  const note =
    `The ratio is a group’s rate of the answer “${tree.eventKey}” over the highest such rate, ` +
    "small groups aside. The other ratio is the same for any other answer. ";
  return html`
    <h3>By ${wrappable(by)}</h3>
    <${Table} label="Groups" look="records groups" columns=${columns} items=${groups} tall />
    <${Hint}>${hasEvent && note}Brackets give 95% intervals, which are wide for small groups.<//>`;
}

function Evaluation({ tree, by, evaluation }) {
  const { metrics, psi, calibration, groups, leaves, warnings } = evaluation;
  const rates =
    calibration &&
    html`Rate of “${tree.eventKey}”: predicted <b>${percent(calibration.expected)}</b>${
      metrics && html`, observed <b>${percent(calibration.observed)}</b>`
    }`;
  const rows = metrics ? counted(metrics.n, "row") : "These rows have no outcomes";
  const training = figuresColumn("Training rows", tree.metrics.train);
  const figures = () => html`
    <h3>Figures</h3>
    <${FiguresTable} tree=${tree} like=${metrics} leading=${tree.metric}
      columns=${[figuresColumn("These rows", metrics), training]} />`;
  return html`
    <${Warnings} name="drift" notices=${warnings} />
    <${Facts} facts=${[rows, html`<${Psi} psi=${psi} />`, rates]} />
    ${groups && html`<${Groups} tree=${tree} groups=${groups} by=${by} />`}
    ${metrics && figures()}
    <h3>Where the rows fall</h3>
    <${LeafShares} tree=${tree} leaves=${leaves} title="These rows" />`;
}

/** A version has no `job`, and so no test rows, once that is deleted. */
export function CheckTab({ tree, route, job }) {
  const testDatasetId = tree.metrics.test && job && (job.options.test_dataset_id ?? job.dataset_id);
  const query = { dataset_id: asked("dataset_id") ?? undefined, by: asked("by") ?? undefined };
  const datasetId = query.dataset_id ?? testDatasetId;
  const dataset = useFetched(datasetId ? path`/datasets/${datasetId}` : null);
  const evaluation = useLoaded(datasetId ? [route, query] : null, async () => ({
    tree,
    by: query.by,
    evaluation: await post(`${route}/evaluate`, query),
  }));
  return html`
    <div class="fields wide">
      <${DatasetField} label=${LABELS.dataset_id}
        none=${testDatasetId ? "The test rows" : "Choose a dataset"}
        value=${query.dataset_id ?? ""} onChange=${(dataset_id) => remember({ dataset_id })} />
      <${SelectField} label=${LABELS.by} choices=${columnChoices(dataset.value, "Nothing")}
        value=${query.by ?? ""} onChange=${(by) => remember({ by })} />
    </div>
    <${Hint}>
      To look for drift, <a href="#/">upload</a> newer rows, with or without outcomes, and choose
      them here.
    <//>
    <${TrainingRowsNotice} job=${job} datasetId=${query.dataset_id} />
    <${Loaded} from=${evaluation}>${(loaded) => html`<${Evaluation} ...${loaded} />`}<//>
    ${
      evaluation.value &&
      html`
        <div class="row">
          <${ReportButton} route=${route} query=${query}>Report with these figures<//>
        </div>
        <${Curl} method="POST" route="${route}/evaluate" body=${query} />`
    }`;
}
