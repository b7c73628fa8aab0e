// A tree on its test rows or on another dataset: as a whole, and broken down by a column.

import { post } from "../base/api.js";
import { count, counted } from "../base/format.js";
import { may } from "../base/key.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { useFetched, useLoaded } from "../base/loading.js";
import { asked, path, remember } from "../base/state.js";
import { Curl } from "../controls/code.js";
import { SelectField } from "../controls/fields.js";
import { Facts, Folded, Hint } from "../controls/layout.js";
import { Loaded, Warnings } from "../controls/notices.js";
import { columnChoices, DatasetField } from "../data/datasets.js";
import { askedDataset, FiguresTable, figuresColumn, TrainingRowsChoice } from "./figures.js";
import { LeafPanels, Panel } from "./panels.js";
import { ReportButton } from "./report.js";
import { LeafShares, Psi } from "./shift.js";

/** With `brief`, all but the breakdown and the shift of the columns is folded away. */
export function Evaluation({ tree, evaluation, brief }) {
  const { n, metrics, psi, summary, panels, leaves, weighted, warnings } = evaluation;
  const named = (...names) =>
    panels
      .filter(({ name }) => names.includes(name))
      .map((panel) => html`<${Panel} key=${panel.name} tree=${tree} panel=${panel} tall />`);
  const outcomes = metrics
    ? metrics.n !== n && `${count(metrics.n)} with an outcome`
    : "These rows have no outcomes";
  const theseRows = weighted ? "These rows, weighted" : "These rows";
  const training = figuresColumn("Training rows", tree.metrics.train);
  const figures = () => html`
    <h3>Figures</h3>
    <${FiguresTable} tree=${tree} like=${[metrics]} leading=${tree.metric}
      columns=${[figuresColumn(theseRows, metrics), training]} />`;
  const details = html`
    ${metrics && figures()}
    <h3>Where the rows fall</h3>
    <${LeafShares} tree=${tree} leaves=${leaves} title=${theseRows} weighted=${weighted} />
    <${LeafPanels} tree=${tree} panels=${panels} />
    <div class="halves">${named("confusion", "classes")}</div>
    ${named("cohorts")}`;
  return html`
    <${Warnings} name="drift" notices=${warnings} />
    <${Facts} facts=${[counted(n, "row"), outcomes, html`<${Psi} psi=${psi} />`]} />
    ${summary && html`<p>${summary}</p>`}
    ${named("groups")}
    <div class="halves">${named("trend")}${named("columns")}</div>
    ${brief ? html`<${Folded} name="figures" title="All figures">${details}<//>` : details}`;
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
    ${
      may("train") &&
      html`
        <${Hint}>
          To look for drift, <a href="#/">upload</a> newer rows, with or without outcomes, and
          choose them here.
        <//>`
    }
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
