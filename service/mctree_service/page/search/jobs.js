// How jobs are named and listed.

import { leaves, moment, titleOf } from "../base/format.js";
import { html } from "../base/libraries.js";
import { path, withQuery } from "../base/state.js";
import { methodNamed } from "../base/vocabulary.js";
import { Badge } from "../controls/layout.js";
import { Name, wrappable } from "../controls/names.js";
import { ListTable, useList } from "../controls/tables.js";
import { CorrectedBadge } from "../data/datasets.js";
import { OptimisedFigure } from "../tree/figures.js";

const TONES = { succeeded: "good", failed: "bad", cancelled: "warning" };
const LIST_POLL_MS = 1000;

export const isUnderway = (work) => work.status === "queued" || work.status === "running";

export const secondsTaken = (job) => (new Date(job.finished_at) - new Date(job.started_at)) / 1000;

export const baselineName = (job) => `${job.baseline_name} baseline`;

export const StatusBadge = ({ job }) => html`<${Badge} tone=${TONES[job.status]}>${job.status}<//>`;

/** Back to a job, with `query` in its address. */
export const JobLink = ({ job, query }) =>
  html`<a href=${withQuery(path`#/jobs/${job.id}`, query)}>${wrappable(titleOf(job))}</a>`;

export const DatasetLink = ({ job }) => html`
  <a href=${path`#/datasets/${job.dataset_id}`}>${wrappable(titleOf({ name: job.dataset_name }))}</a>
  <${CorrectedBadge} overrides=${job.dataset_overrides} />`;

export const useJobs = (query) =>
  useList("shown", "/jobs", query, {
    again: ({ items }) => items.some(isUnderway),
    everyMs: LIST_POLL_MS,
  });

export function JobsTable({ list, empty, withDataset }) {
  const link = (job) => html`<${Name} href=${path`#/jobs/${job.id}`}>${titleOf(job)}<//>`;
  const optimised = ({ metric, recommended }) =>
    recommended && html`<${OptimisedFigure} metric=${metric} metrics=${recommended.metrics} />`;
  const columns = [
    { title: "Job", cell: link },
    withDataset && { title: "Dataset", cell: (job) => html`<${DatasetLink} job=${job} />` },
    { title: "Status", cell: (job) => html`<${StatusBadge} job=${job} />` },
    { title: "Method", cell: (job) => methodNamed(job.options.method).title },
    { title: "Recommended", cell: (job) => job.recommended && leaves(job.recommended.n_leaves) },
    { title: "Its figure", cell: optimised },
    { title: "Created", cell: (job) => moment(job.created_at), brief: true },
  ];
  return html`<${ListTable} label="Jobs" list=${list} columns=${columns} empty=${empty} />`;
}
