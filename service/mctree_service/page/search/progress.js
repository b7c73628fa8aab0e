// A job that is queued or running.

import { get, post } from "../base/api.js";
import { counted } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path } from "../base/state.js";
import { chartedMetric, FrontierChart } from "../charts/frontier.js";
import { ActionButton } from "../controls/actions.js";
import { ProgressBar } from "../controls/bars.js";
import { Card, Hint } from "../controls/layout.js";

function standing({ status, progress, cancel_requested, n_candidates }) {
  if (cancel_requested) return ["Cancelling…", "The trees found so far will be kept."];
  if (progress.phase === "compiling") {
    return ["Compiling the learner", "This happens once, after an installation or an upgrade."];
  }
  if (status === "queued") return ["Waiting for a worker", "Earlier jobs go first."];
  const phase = progress.phase === "alternatives" ? "Searching for alternatives" : progress.phase;
  return [phase, `${counted(n_candidates, "tree")} so far`];
}

export function Progress({ job, reload }) {
  const route = path`/jobs/${job.id}`;
  const { value: frontier } = useLoaded(job.n_candidates || null, () => get(`${route}/frontier`));
  const [phase, remark] = standing(job);
  const cancel = html`
    <${ActionButton} disabled=${job.cancel_requested} work=${() => post(`${route}/cancel`)}
      then=${reload}>Cancel<//>`;
  return html`
    <${Card}>
      <div class="spread">
        <h2 class="phase" role="status">${phase}</h2>
        ${may("delete", job) && cancel}
      </div>
      <${ProgressBar} label="Progress" fraction=${job.progress.fraction} />
      <${Hint}>${remark}<//>
      ${frontier && html`<${FrontierChart} ...${frontier} metric=${chartedMetric(job)} />`}
    <//>`;
}
