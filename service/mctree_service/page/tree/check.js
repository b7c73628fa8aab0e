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
import {
  askedDataset,
  Estimate,
  Figure,
  FiguresTable,
  figuresColumn,
  TrainingRowsChoice,
} from "./figures.js";
import { ReportButton } from "./report.js";
import { LeafShares, Psi } from "./shift.js";

/** Either answer may be the one that people want, so every class has its rate and ratio. */
const selectionColumns = (key) => [
  {
    title: `Answered “${key}”`,
    cell: ({ selection }) =>
      html`<${Estimate} value=${selection?.[key].rate} interval=${selection?.[key].interval}
        write=${percent} />`,
  },
  {
    title: `Ratio, “${key}”`,
    cell: ({ selection }) => decimals(selection?.[key].ratio),
    numeric: true,
  },
];

function Groups({ tree, groups, by }) {
  const usual = tree.eventKey === undefined ? ["accuracy"] : ["recall", "specificity", "auc"];
  const metrics = groups.some(({ metrics }) => metrics)
    ? [...new Set([tree.metric, ...usual])]
    : [];
  const columns = [
    {
      title: "Group",
      cell: ({ value }) => html`<${Name}>${value ?? "(missing)"}<//>`,
    },
    { title: "Rows", cell: ({ n }) => count(n), numeric: true },
    ...tree.class_keys.flatMap(selectionColumns),
    ...metrics.map((metric) => ({
      title: metricNamed(metric).title,
      cell: (group) => html`<${Figure} figures=${group.metrics} metric=${metric} />`,
    })),
  ];
  const notes = [
    "A ratio is a group’s rate of that answer over the highest group’s.",
    groups.some(({ pooled }) => pooled) &&
      "Small groups are pooled in the last row, so that none shows a person.",
    "Brackets give 95% intervals, which are wide for small groups.",
  ];
  return html`
    <h3>By ${wrappable(by)}</h3>
    <${Table} label="Groups" look="records groups" columns=${columns} items=${groups} tall />
    <${Hint}>${notes.filter(Boolean).join(" ")}<//>`;
}

function Evaluation({ tree, by, evaluation }) {
  const { n, metrics, psi, calibration, groups, leaves, weighted, warnings } = evaluation;
  const rates =
    calibration &&
    html`Rate of “${tree.eventKey}”: predicted <b>${percent(calibration.expected)}</b>${
      metrics && html`, observed <b>${percent(calibration.observed)}</b>`
    }`;
  const outcomes = metrics
    ? metrics.n !== n && `${count(metrics.n)} with an outcome`
    : "These rows have no outcomes";
  const theseRows = weighted ? "These rows, weighted" : "These rows";
  const training = figuresColumn("Training rows", tree.metrics.train);
  const figures = () => html`
    <h3>Figures</h3>
    <${FiguresTable} tree=${tree} like=${[metrics]} leading=${tree.metric}
      columns=${[figuresColumn(theseRows, metrics), training]} />`;
  return html`
    <${Warnings} name="drift" notices=${warnings} />
    <${Facts} facts=${[counted(n, "row"), outcomes, html`<${Psi} psi=${psi} />`, rates]} />
    ${groups && html`<${Groups} tree=${tree} groups=${groups} by=${by} />`}
    ${metrics && figures()}
    <h3>Where the rows fall</h3>
    <${LeafShares} tree=${tree} leaves=${leaves} title=${theseRows} weighted=${weighted} />`;
}

/** A version has no `job`, and so no test rows, once that is deleted. */
export function CheckTab({ tree, route, job }) {
  const testDatasetId = tree.metrics.test && job && (job.options.test_dataset_id ?? job.dataset_id);
  const query = { ...askedDataset(), by: asked("by") ?? undefined };
  const datasetId = query.dataset_id ?? testDatasetId;
  const dataset = useFetched(datasetId ? path`/datasets/${datasetId}` : null);
  const columns = dataset.value?.columns.filter(({ left_out }) => !left_out) ?? [];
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
      <${SelectField} label=${LABELS.by} choices=${columnChoices({ columns }, "Nothing")}
        value=${query.by ?? ""} onChange=${(by) => remember({ by })} />
    </div>
    <${Hint}>
      To look for drift, <a href="#/">upload</a> newer rows, with or without outcomes, and choose
      them here.
    <//>
    <${TrainingRowsChoice} />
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
