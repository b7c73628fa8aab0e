// Ask a tree about one case. The case follows the user from tree to tree of a job, in the tab: it
// stays out of the address, which browsers record.

import { post } from "../base/api.js";
import { LABELS } from "../base/labels.js";
import { html, useRef } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { readNumber } from "../base/numbers.js";
import { asked, named, remember, tabState } from "../base/state.js";
import { Curl } from "../controls/code.js";
import { asChoices, SelectField, TextField } from "../controls/fields.js";
import { bringIntoSight, Folded, Hint } from "../controls/layout.js";
import { Loaded } from "../controls/notices.js";
import { Drawing } from "./drawing.js";
import { Explanation } from "./explanation.js";
import { PredictFile } from "./predict-file.js";
import { columnTitle, nodeWithId, seenRange } from "./readable.js";

const POINT_IN_THOUSANDS = /^\s*[1-9]\d{0,2}\.\d{3}\s*$/;

/**
 * Gives `{value}` or `{problem}`. The page reads a number as it writes one, whatever mark the
 * training file had. Other text is for the service, which knows units and the words for a gap.
 */
function readCell({ kind, categories, whole, percent }, given = "") {
  if (typeof given !== "string") return { value: given };
  if (!given.trim()) return { value: null };
  if (kind !== "numeric")
    return { value: categories.find((known) => String(known) === given) ?? given };
  if (whole && POINT_IN_THOUSANDS.test(given))
    return { problem: `Write ${given.trim().replace(".", "")} or ${Number(given)}.` };
  const asWhole = whole ? readNumber(given, { whole }).value : undefined;
  const { value = asWhole, problem, isAmbiguous } = readNumber(given);
  if (value === undefined) return isAmbiguous ? { problem } : { value: given };
  // Without its sign, 150% would be taken for 1.5%.
  return { value: percent && given.includes("%") && Math.abs(value) > 1 ? given : value };
}

const cellOf = (column, typed) => readCell(column, named(typed, column.name));

const recordOf = (columns, typed) =>
  Object.fromEntries(columns.map((column) => [column.name, cellOf(column, typed).value]));

/** `step` is one on the answer's path that tested this column. */
function CaseField({ column, step, problem, value, onChange }) {
  const reading = step && value.trim() && String(step.value ?? "missing");
  const usual = column.isExposure ? "Optional: gives the expected amount." : seenRange(column);
  const help = reading && reading !== value ? html`<b>Read as ${reading}</b>` : usual;
  const suggestions = column.kind === "categorical" ? column.categories.map(String) : undefined;
  return html`
    <${TextField} label=${columnTitle(column)} suggestions=${suggestions}
      help=${problem ? html`<span class="problem" role="status">${problem}</span>` : help}
      aria-invalid=${Boolean(problem)} placeholder=${suggestions && "Pick or type"}
      type=${column.kind === "date" && column.whole ? "date" : "text"}
      value=${value} onChange=${onChange} />`;
}

/** The tree's columns, and the one by which a rate becomes an expected amount. */
function columnsToAsk(tree, { exposure_column }) {
  const exposure = { name: exposure_column, kind: "numeric", categories: [], isExposure: true };
  return exposure_column ? [...tree.columns, exposure] : tree.columns;
}

export function PredictTab({ tree, route: treeRoute, job }) {
  const columns = columnsToAsk(tree, tree.options ?? job.options);
  const route = `${treeRoute}/predict`;
  const [{ typed, sent }, keep] = tabState(`case:${tree.job_id}`, { typed: {} });
  const reasonsFor = asked("reasons_for") ?? undefined;
  const bodyOf = (case_) => ({
    records: [recordOf(columns, case_)],
    counterfactuals: true,
    reasons_for: reasonsFor,
  });
  const body = bodyOf(typed);
  const isCurrent = Boolean(sent) && JSON.stringify(bodyOf(sent)) === JSON.stringify(body);
  const answer = useLoaded(sent && tree.columns.length ? [route, bodyOf(sent)] : null, async () => {
    // The curl call is no trial: it gets copied into programs, whose records should count.
    const { predictions } = await post(route, { ...bodyOf(sent), trial: true });
    return { tree, reasonsFor, prediction: predictions[0] };
  });
  const result = useRef();
  if (!tree.columns.length) {
    return html`<${Hint}>This tree asks no questions, so every case gets the same answer.<//>`;
  }

  function predict(event) {
    event.preventDefault();
    const doubtful = event.target.querySelector("[aria-invalid=true]");
    if (doubtful) return doubtful.focus();
    if (isCurrent) answer.reload();
    keep({ sent: typed });
    bringIntoSight(result.current);
  }

  function tryChanges(changes) {
    const tried = {
      ...typed,
      ...Object.fromEntries(changes.map(({ feature, to }) => [feature, to])),
    };
    keep({ typed: tried, sent: tried });
    result.current.focus({ preventScroll: true });
  }

  const prediction = isCurrent && !answer.busy ? answer.value?.prediction : undefined;
  const field = (column) => html`
    <${CaseField} key=${column.name} column=${column}
      value=${String(named(typed, column.name) ?? "")} problem=${cellOf(column, typed).problem}
      step=${prediction?.explanation.path.find(({ feature }) => feature === column.name)}
      onChange=${(text) => keep({ typed: { ...typed, [column.name]: text } })} />`;
  const reasonsChoice = () => html`
    <${SelectField} label=${LABELS.reasons_for} value=${reasonsFor ?? ""}
      choices=${[["", "The answer"], ...asChoices(tree.class_keys)]}
      onChange=${(reasons_for) => remember({ reasons_for })} />`;
  const outcome =
    sent && (isCurrent || !answer.error)
      ? html`
          <${Loaded} from=${answer}>
            ${(loaded) => html`<${Explanation} ...${loaded} onTry=${prediction && tryChanges} />`}
          <//>`
      : html`
        <p class="placeholder">
          Describe a case to see its answer and the reasons. An empty field counts as missing.
        </p>`;
  return html`
    <div class="halves">
      <form class="stack" onSubmit=${predict}>
        <div class="fields">${columns.map(field)}</div>
        <div class="row bottom">
          <button class="primary">Predict</button>
          ${tree.class_keys && reasonsChoice()}
        </div>
      </form>
      <div ref=${result} class=${isCurrent ? null : "stale"} aria-live="polite" tabindex="-1">
        ${outcome}
      </div>
    </div>
    <div class="extras">
      <${Folded} name="file" title="Predict a whole file">
        <${PredictFile} key=${route} route=${route} reasonsFor=${reasonsFor}
          isServed=${"version" in tree} />
      <//>
      <${Curl} method="POST" route=${route} body=${body} />
    </div>
    <${Drawing} tree=${tree} lit=${nodeWithId(tree, prediction?.leaf_id)} onlyLit />`;
}
