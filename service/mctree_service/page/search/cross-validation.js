// A job's cross-validation: starting it, following it, and what it says of stability.

import { get, post } from "../base/api.js";
import { between, duration, figure, percent } from "../base/format.js";
import { may } from "../base/key.js";
import { inPageWords, LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { readNumber } from "../base/numbers.js";
import { path, tabState } from "../base/state.js";
import { metricNamed, vocabulary } from "../base/vocabulary.js";
import { ActionButton, ActionForm } from "../controls/actions.js";
import { BarFigure, ProgressBar } from "../controls/bars.js";
import { binder, NumberField } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { Name } from "../controls/names.js";
import { Failure, Notice } from "../controls/notices.js";
import { Table } from "../controls/tables.js";
import { isUnderway, secondsTaken } from "./jobs.js";

const QUICK_JOB_S = 10;
const USUAL_FOLDS = 5;
const NUMBERS = {
  folds: { whole: true, min: 2, max: 20 },
  repeats: { whole: true, min: 1, max: 10 },
};

const routeOf = (job) => path`/jobs/${job.id}/cross-validation`;
// New folds replace the figures in a job's reports, so it takes the same right as deleting it.
const mayValidate = (job) => may("delete", job);

/** Follows the latest one. A quick job that has had none gets one, once in this tab. */
export function useCrossValidation(job) {
  const [, keep] = tabState(`folds:${job.id}`);

  async function latest() {
    // The job in hand is from before any that this view has started.
    const { cross_validation } = job.cross_validation ? job : await get(path`/jobs/${job.id}`);
    if (cross_validation) return get(routeOf(job));
    const [{ wasTried }] = tabState(`folds:${job.id}`);
    if (wasTried || !mayValidate(job) || secondsTaken(job) >= QUICK_JOB_S) return { status: null };
    keep({ wasTried: true });
    return post(routeOf(job), {});
  }

  return useLoaded(job.status === "succeeded" ? job.id : null, latest, { again: isUnderway });
}

export function CrossValidationStatus({ job, loading: { value: run, error, reload } }) {
  if (error?.status === 422)
    return html`<${Hint}>No cross-validation: ${inPageWords(error.message)}<//>`;
  if (error) return html`<${Failure} error=${error} retry=${reload} />`;
  if (!run || run.status === "succeeded") return null;
  if (isUnderway(run)) {
    const total = run.folds * run.repeats;
    const stop = html`
      <${ActionButton} class="quiet" work=${() => post(`${routeOf(job)}/cancel`)} then=${reload}>
        Stop
      <//>`;
    return html`
      <div class="row aside">
        <span role="status">Cross-validating: ${run.n_done} of ${total} folds done</span>
        <${ProgressBar} label="Cross-validation" fraction=${run.n_done / total} />
        ${mayValidate(job) && stop}
      </div>`;
  }
  if (!mayValidate(job)) return null;
  return html`
    ${run.error && html`<${Notice} tone="failure">The cross-validation failed. ${inPageWords(run.error)}<//>`}
    <div class="spread aside">
      <span>
        See how each size does on rows that it did not learn from. This takes about ${duration(
          USUAL_FOLDS * secondsTaken(job),
        )}.
      </span>
      <${ActionButton} work=${() => post(routeOf(job), {})} then=${reload}>Cross-validate<//>
    </div>`;
}

function Again({ job, run, reload }) {
  const usual = { folds: String(run.folds), repeats: String(run.repeats) };
  const [typed, change] = tabState(`folds:${job.id}`, usual);
  const bind = binder(typed, change);

  function start() {
    const read = ([name, rules]) => {
      const { value, problem } = readNumber(typed[name], rules);
      if (problem) throw new Error(`“${LABELS[name]}”: ${problem}`);
      return [name, value];
    };
    return post(routeOf(job), Object.fromEntries(Object.entries(NUMBERS).map(read)));
  }

  const field = ([name, rules]) =>
    html`<${NumberField} class="short" label=${LABELS[name]} rules=${rules} ...${bind(name)} />`;
  return html`
    <${ActionForm} submit="Cross-validate again" work=${start} then=${reload}>
      <div class="row top">${Object.entries(NUMBERS).map(field)}</div>
    <//>`;
}

/** The figures to quote. */
export function HeldOutSummary({ run: { recommended, baseline }, metric }) {
  function sentence(name) {
    const [ours, theirs] = [recommended, baseline].map((tree) => tree?.metrics[name]);
    if (!Number.isFinite(ours?.mean)) return null;
    const ends = between([ours.low, ours.high], (end) => figure(name, end));
    const beside = theirs ? `, against the baseline’s ${figure(name, theirs.mean)}` : "";
    return html`
      <p>
        ${metricNamed(name).title} to expect of the recommended
        tree: <b>${figure(name, ours.mean)}</b>${ends && ` (${ends})`}${beside}.
      </p>`;
  }
  const companions = vocabulary.objectives.find((aim) => aim.charted === metric)?.companions ?? [];
  return html`
    <div>
      ${[...new Set([metric, ...companions])].map(sentence)}
      <${Hint}>Each fold chose its own size, so this can differ from the star.<//>
    </div>`;
}

/** `run` has succeeded, and `loading` follows the latest, which may be another. */
export function Stability({ job, run, loading: { value: latest, reload } }) {
  const { text, features } = run.stability;
  const share = (value) => html`<${BarFigure} value=${value}>${percent(value, 0)}<//>`;
  const cuts = ({ cuts }) =>
    cuts.map(({ text, share }) => `${text} (${percent(share, 0)})`).join("; ");
  const columns = [
    { title: "Feature", cell: ({ feature }) => html`<${Name}>${feature}<//>` },
    { title: "Trees that use it", cell: (row) => share(row.share) },
    { title: "Trees that start with it", cell: (row) => share(row.root_share) },
    { title: "Commonest cuts", cell: (row) => html`<span class="examples">${cuts(row)}</span>` },
  ];
  return html`
    <p>Each of ${run.folds * run.repeats} folds recommended a tree. ${text}</p>
    <${Table} label="Stability" columns=${columns} items=${features} tall />
    <${Hint}>${run.note}<//>
    ${mayValidate(job) && !isUnderway(latest) && html`<${Again} job=${job} run=${run} reload=${reload} />`}`;
}
