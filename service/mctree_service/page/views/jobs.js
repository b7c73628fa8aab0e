// The list of jobs.

import { card, heading, pagedTable } from "../base/controls.js";
import { el } from "../base/dom.js";
import { count, moment } from "../base/format.js";
import { path } from "../base/route.js";
import { statusBadge } from "../search/progress.js";

function link({ id, options, dataset_name }) {
  const title = dataset_name ? `${options.target} in ${dataset_name}` : options.target;
  return el("a.name", { href: path`#/jobs/${id}` }, title);
}

export async function jobsView() {
  const jobs = await pagedTable({
    label: "Jobs",
    route: "/jobs",
    empty: "No jobs yet. Bring a table to start one.",
    columns: [
      { title: "Predicting", cell: link },
      { title: "Status", cell: statusBadge },
      { title: "Method", cell: (job) => job.options.method },
      { title: "Trees", cell: (job) => count(job.n_candidates), numeric: true },
      { title: "Created", cell: (job) => moment(job.created_at) },
    ],
  });
  return [heading("Jobs", [], el("a.button", { href: "#/" }, "New job")), card(null, jobs)];
}
