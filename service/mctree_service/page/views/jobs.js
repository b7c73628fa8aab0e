// The list of jobs.

import { html } from "../base/libraries.js";
import { Card, Heading } from "../controls/layout.js";
import { JobsTable, useJobs } from "../search/jobs.js";

export const JobsView = () => html`
  <${Heading} title="Jobs"><a class="button" href="#/">New job</a><//>
  <${Card}>
    <${JobsTable} list=${useJobs()} withDataset empty="No jobs yet. Bring a table to start one." />
  <//>`;
