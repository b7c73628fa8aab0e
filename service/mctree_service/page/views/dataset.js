// A dataset: check how it was read, then train on it.

import { counted, titleOf } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { path } from "../base/state.js";
import { RenameButton } from "../controls/actions.js";
import { Card, Heading, Hint } from "../controls/layout.js";
import { Loaded, Warnings } from "../controls/notices.js";
import { ColumnsTable } from "../data/columns.js";
import { Corrections, useCorrections } from "../data/corrections.js";
import { DeleteDataset } from "../data/datasets.js";
import { correctionsText } from "../data/reading.js";
import { JobsTable, useJobs } from "../search/jobs.js";
import { TrainingForm } from "../training/form.js";

function Dataset({ dataset, reload }) {
  const corrections = useCorrections(dataset);
  const jobs = useJobs({ dataset_id: dataset.id });
  const corrected = correctionsText(dataset.overrides);
  const hasMissed = dataset.warnings.some(({ code }) => code === "unmatched_gap");
  const facts = [
    counted(dataset.n_rows, "row"),
    counted(dataset.columns.length, "column"),
    corrected &&
      `${hasMissed ? "A missing value that you named matches no cell" : "Corrected"}. ${corrected}`,
    dataset.original_id &&
      html`<a href=${path`#/datasets/${dataset.original_id}`}>First upload</a>`,
  ];
  // The form offers columns, classes and outcomes, which a correction may change.
  const training = corrections.arePending
    ? html`<${Hint}>First read the file again, or undo your corrections. The form is kept.<//>`
    : html`<${TrainingForm} dataset=${dataset} corrections=${corrections} />`;
  return html`
    <${Heading} title=${titleOf(dataset)} facts=${facts}>
      <${RenameButton} route=${path`/datasets/${dataset.id}`} thing=${dataset} then=${reload} />
      <${DeleteDataset} dataset=${dataset} then=${() => location.replace("#/")}>Delete dataset<//>
    <//>
    <${Card} title="Check the columns">
      <${Warnings} notices=${dataset.warnings} />
      <${may("train") ? Corrections : ColumnsTable} dataset=${dataset} corrections=${corrections} />
    <//>
    ${may("train") && html`<${Card} title="Train">${training}<//>`}
    ${
      jobs.value?.items.length > 0 &&
      html`<${Card} title="Its jobs"><${JobsTable} list=${jobs} /><//>`
    }`;
}

export function DatasetView({ id }) {
  const loading = useFetched(path`/datasets/${id}`);
  const show = (dataset) => html`<${Dataset} dataset=${dataset} reload=${loading.reload} />`;
  return html`<${Loaded} from=${loading}>${show}<//>`;
}
