// A dataset: check how it was read, then train on it.

import { counted } from "../base/format.js";
import { html } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { path } from "../base/state.js";
import { RenameButton } from "../controls/actions.js";
import { Card, Heading } from "../controls/layout.js";
import { Loaded, Warnings } from "../controls/notices.js";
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
      `${hasMissed ? "A gap that you named matches no cell" : "Corrected"}. ${corrected}`,
    dataset.original_id &&
      html`<a href=${path`#/datasets/${dataset.original_id}`}>First upload</a>`,
  ];
  return html`
    <${Heading} title=${dataset.name ?? "Dataset"} facts=${facts}>
      <${RenameButton} route=${path`/datasets/${dataset.id}`} name=${dataset.name} then=${reload} />
      <${DeleteDataset} dataset=${dataset} then=${() => location.replace("#/")}>Delete dataset<//>
    <//>
    <${Card} title="Check the columns">
      <${Warnings} notices=${dataset.warnings} />
      <${Corrections} dataset=${dataset} corrections=${corrections} />
    <//>
    <${Card} title="Train"><${TrainingForm} dataset=${dataset} corrections=${corrections} /><//>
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
