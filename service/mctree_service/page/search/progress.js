// A job that is queued or running.

import { get, post } from "../base/api.js";
import { counted } from "../base/format.js";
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
  return [progress.phase, `${counted(n_candidates, "tree")} so far`];
}

export function Progress({ job, reload }) {
  const route = path`/jobs/${job.id}`;
  const { value: frontier } = useLoaded(job.n_candidates || null, () => get(`${route}/frontier`));
  const [phase, remark] = standing(job);
  return html`
    <${Card}>
      <div class="spread">
        <h2 class="phase" role="status">${phase}</h2>
        <${ActionButton} disabled=${job.cancel_requested} work=${() => post(`${route}/cancel`)}
          then=${reload}>Cancel<//>
      </div>
      <${ProgressBar} label="Progress" fraction=${job.progress.fraction} />
      <${Hint}>${remark}<//>
      ${frontier && html`<${FrontierChart} ...${frontier} metric=${chartedMetric(job)} />`}
    <//>`;
}
