// The list of jobs.

import { card, heading, pagedTable } from "../base/controls.js";
import { el } from "../base/dom.js";
import { count, moment } from "../base/format.js";
import { path } from "../base/route.js";
import { statusBadge } from "../search/progress.js";

export async function jobsView() {
  const jobs = await pagedTable({
    label: "Jobs",
    route: "/jobs",
    empty: "No jobs yet. Bring a table to start one.",
    columns: [
      {
        title: "Predicting",
        cell: (job) => el("a.name", { href: path`#/jobs/${job.id}` }, job.options.target),
      },
      { title: "Status", cell: statusBadge },
      { title: "Dataset", cell: (job) => job.dataset_name },
      { title: "Method", cell: (job) => job.options.method },
      { title: "Trees", cell: (job) => count(job.n_candidates), numeric: true },
      { title: "Created", cell: (job) => moment(job.created_at) },
    ],
  });
  return [heading("Jobs", [], el("a.button", { href: "#/" }, "New job")), card(null, jobs)];
}
