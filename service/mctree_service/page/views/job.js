// A job: its progress while it runs, then its trees.

import { remove } from "../base/api.js";
import { counted, duration, titleOf } from "../base/format.js";
import { may } from "../base/key.js";
import { html, useLayoutEffect } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { path, withQuery } from "../base/state.js";
import { methodNamed } from "../base/vocabulary.js";
import { ActionButton, RenameButton } from "../controls/actions.js";
import { Folded, Heading } from "../controls/layout.js";
import { Loaded, Message, Notice, Warnings } from "../controls/notices.js";
import { Explorer } from "../search/explorer.js";
import { DatasetLink, isUnderway, StatusBadge, secondsTaken } from "../search/jobs.js";
import { JobOptions } from "../search/options.js";
import { Progress } from "../search/progress.js";
import { runAgain } from "../training/state.js";

const EARLY_STOPS = {
  time_limit: "The search stopped at its time limit. A longer one may find better trees.",
  memory: "The search stopped early, with its memory full. The trees that it found are kept.",
  cancelled: "The job was cancelled. Any trees that it had found are kept.",
};

function JobHeading({ job, reload }) {
  const route = path`/jobs/${job.id}`;
  const hasEnded = !isUnderway(job);
  const time = hasEnded && job.started_at ? ` in ${duration(secondsTaken(job))}` : "";
  const facts = [
    job.name && `Predicting ${job.options.target}`,
    job.positive_class !== null && `the event is “${job.positive_class}”`,
    job.options.event_column &&
      `the event is “${job.options.event_value}” in ${job.options.event_column}`,
    job.options.exposure_column && `the exposure is “${job.options.exposure_column}”`,
    html`<${DatasetLink} job=${job} />`,
    `${methodNamed(job.options.method).title} method`,
    hasEnded && job.n_candidates > 0 && counted(job.n_candidates, "tree") + time,
    hasEnded && job.status !== "succeeded" && html`<${StatusBadge} job=${job} />`,
  ];
  const again = html`
    <button class="quiet" onClick=${() => runAgain(job)}>Run again with changes</button>`;
  const deletion = html`
    <${ActionButton} class="quiet danger" work=${() => remove(route)}
      question="Delete this job and its trees? Published models stay."
      then=${() => location.replace("#/jobs")}>Delete job<//>`;
  return html`
    <${Heading} title=${titleOf(job)} facts=${facts}>
      <${RenameButton} route=${route} thing=${job} then=${reload} />
      ${may("train") && again}
      ${hasEnded && may("delete", job) && deletion}
    <//>
    <${Folded} name="options" title="Options"><${JobOptions} job=${job} /><//>`;
}

const Outcome = ({ job }) => html`
  ${job.error && html`<${Notice} tone="failure"><${Message} text=${job.error} /><//>`}
  ${job.stop_reason in EARLY_STOPS && html`<${Notice}>${EARLY_STOPS[job.stop_reason]}<//>`}
  <${Warnings} notices=${job.warnings} />
  ${job.recommended_tree_id && html`<${Explorer} job=${job} />`}`;

export function JobView({ id }) {
  const loading = useFetched(path`/jobs/${id}`, { again: isUnderway });
  const show = (job) => html`
    <${JobHeading} job=${job} reload=${loading.reload} />
    <${isUnderway(job) ? Progress : Outcome} job=${job} reload=${loading.reload} />`;
  return html`<${Loaded} from=${loading}>${show}<//>`;
}

/** A tree's id alone leads to the tree within its job. */
export function TreeView({ id }) {
  const loading = useFetched(path`/trees/${id}`);
  const jobId = loading.value?.job_id;
  useLayoutEffect(() => {
    if (jobId) location.replace(withQuery(path`#/jobs/${jobId}`, { tree: id }));
  }, [jobId]);
  return html`<${Loaded} from=${loading}>${() => null}<//>`;
}
