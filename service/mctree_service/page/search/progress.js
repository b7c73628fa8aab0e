// A job that is queued or running.

import { get, post } from "../base/api.js";
import { actionButton, badge, card, failure } from "../base/controls.js";
import { el, fill } from "../base/dom.js";
import { counted } from "../base/format.js";
import { path, reloadView } from "../base/route.js";
import { frontierChart, preferredMetric } from "./chart.js";

const POLL_MS = 500;
const QUEUED_HINT =
  "Earlier jobs go first. On its very first start, a worker also needs a minute or so to get ready.";
const TONES = { succeeded: "good", failed: "bad", cancelled: "warning" };

export const isUnderway = (job) => job.status === "queued" || job.status === "running";

export const statusBadge = (job) => badge(job.status, TONES[job.status]);

/** Follows the job until it ends, and then loads the view again. */
export function progressCard(firstSeen, signal) {
  const route = path`/jobs/${firstSeen.id}`;
  const phase = el("h2.phase", { role: "status" });
  const bar = el("progress", { max: 1, "aria-label": "Progress" });
  const tally = el("p.hint");
  const trouble = el("div.error-place");
  const chart = frontierChart();
  let nCharted = 0;

  function showProgress({ status, progress, n_candidates }) {
    const wording = status === "queued" ? "Waiting for a worker" : progress.phase;
    if (phase.textContent !== wording) phase.textContent = wording;
    if (progress.fraction) bar.value = progress.fraction;
    else bar.removeAttribute("value");
    tally.textContent =
      status === "queued" ? QUEUED_HINT : `${counted(n_candidates, "tree")} so far`;
  }

  async function chartNewTrees(job) {
    if (job.n_candidates === nCharted) return;
    const { items, basis } = await get(`${route}/frontier`);
    chart.show({ items, basis, metric: preferredMetric(job) });
    nCharted = job.n_candidates;
  }

  async function poll() {
    if (signal.aborted) return;
    try {
      const job = await get(route);
      if (!isUnderway(job)) return signal.aborted || reloadView();
      showProgress(job);
      await chartNewTrees(job);
      fill(trouble);
    } catch (error) {
      if (trouble.textContent !== error.message) fill(trouble, failure(error.message));
      // A restart of the service passes; a deleted job or a refused key does not.
      if (error.status >= 400 && error.status < 500) return;
    }
    setTimeout(poll, POLL_MS);
  }

  showProgress(firstSeen);
  poll();
  const cancel = actionButton("Cancel", () => post(`${route}/cancel`));
  return card(null, el("div.spread", {}, phase, cancel), bar, tally, trouble, chart.element);
}
