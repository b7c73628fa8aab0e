// A job: its progress while it runs, then its trees.

import { get, remove } from "../base/api.js";
import { dangerButton, failure, heading, warnings } from "../base/controls.js";
import { el } from "../base/dom.js";
import { counted, duration } from "../base/format.js";
import { path, withQuery } from "../base/route.js";
import { explorer } from "../search/explorer.js";
import { isUnderway, progressCard, statusBadge } from "../search/progress.js";

const EARLY_STOPS = {
  time_limit: "The search stopped at its time limit. A longer one may find better trees.",
  cancelled: "The job was cancelled. Any trees that it had found are kept.",
};

function jobHeading(job) {
  const deleteButton = () =>
    dangerButton(
      "Delete job",
      "Delete this job and its trees? Published models stay.",
      async () => {
        await remove(path`/jobs/${job.id}`);
        location.replace("#/jobs");
      },
    );
  const source = [
    el("a", { href: path`#/datasets/${job.dataset_id}` }, job.dataset_name ?? "Dataset"),
    `${job.options.method} method`,
  ];
  const title = `Predicting ${job.options.target}`;
  if (isUnderway(job)) return heading(title, source);
  const time = job.started_at ? ` in ${duration(job.started_at, job.finished_at)}` : "";
  const outcome = [
    counted(job.n_candidates, "tree") + time,
    job.status !== "succeeded" && statusBadge(job),
  ];
  return heading(title, [...source, ...outcome], deleteButton());
}

export async function jobView({ id, signal }) {
  const job = await get(path`/jobs/${id}`);
  if (isUnderway(job)) return [jobHeading(job), progressCard(job, signal)];
  const earlyStop = EARLY_STOPS[job.stop_reason];
  return [
    jobHeading(job),
    job.error && failure(job.error),
    earlyStop && el("p.notice", {}, earlyStop),
    warnings(job.warnings),
    job.recommended_tree_id && (await explorer(job, signal)),
  ];
}

/** A tree's id alone leads to the tree within its job. */
export async function treeView({ id, signal }) {
  const tree = await get(path`/trees/${id}`);
  if (!signal.aborted) location.replace(withQuery(path`#/jobs/${tree.job_id}`, { tree: id }));
}
