// A finished job: the chart, the filters beside it, and the tree that is picked.

import { get } from "../base/api.js";
import { inPageWords } from "../base/labels.js";
import { html, useRef } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, askedAmong, path, remember } from "../base/state.js";
import { metricNamed, metricsOf } from "../base/vocabulary.js";
import { chartedMetric, FrontierChart } from "../charts/frontier.js";
import { Curl } from "../controls/code.js";
import { Select, Switcher } from "../controls/fields.js";
import { Card, Folded, Hint } from "../controls/layout.js";
import { Loaded, Notice } from "../controls/notices.js";
import { useList } from "../controls/tables.js";
import { fetchTree } from "../tree/readable.js";
import { Alternatives } from "./alternatives.js";
import { AllTrees, OwnTrees } from "./candidates.js";
import {
  CrossValidationStatus,
  HeldOutSummary,
  Stability,
  useCrossValidation,
} from "./cross-validation.js";
import { Filters } from "./filters.js";
import { useCostFrontier, useFrontier } from "./frontier.js";
import { baselineName } from "./jobs.js";
import { PickedTree } from "./picked.js";
import { Unsearched } from "./unsearched.js";

const pick = (id) => remember({ tree: id, node: null, folded: null });

const AXES = [
  ["leaves", "Leaves"],
  ["cost", "Cost"],
];

function ByCost({ job, frontier, ...chart }) {
  const show = (items) => html`
    <${FrontierChart} ...${frontier} ...${chart} items=${items} across="cost" onPick=${pick} />
    <${Hint}>
      Each point is the tree that this job would recommend at that cost. It allows for size, so the
      line can dip. A tree’s cost is that of the columns on its dearest path.
    <//>`;
  return html`<${Loaded} from=${useCostFrontier(job, frontier.filters)}>${show}<//>`;
}

function BySize({ frontier, metric, baseline, run, pickedId }) {
  const { basis, filters, best } = frontier;
  const isMeasured = run?.by_leaves.some(({ metrics }) => Number.isFinite(metrics[metric]?.mean));
  // The folds searched without the constraints, so their figures say nothing of these trees.
  const heldOut = isMeasured && filters.areOnlySizes ? run : null;
  const isFlattered = !heldOut && basis === "train" && metric !== "score";
  const remarks = [
    "Pick a point to see its tree. No test row is used here.",
    isFlattered && `Training rows flatter large trees${best ? "; the star allows for that" : ""}.`,
    isMeasured && !heldOut && "Held-out figures are known only without these constraints.",
    !filters.areSet && baseline?.caveat,
  ];
  return html`
    <${FrontierChart} ...${frontier} metric=${metric} heldOut=${heldOut} pickedId=${pickedId}
      baseline=${filters.areSet ? null : baseline} onPick=${pick} />
    ${heldOut && !filters.areSet && html`<${HeldOutSummary} run=${run} metric=${metric} />`}
    <${Hint}>${remarks.filter(Boolean).join(" ")}<//>`;
}

function TradeOff({ job, frontier, across, baseline, run, ...chart }) {
  const { items, searched } = frontier;
  const none = html`
    <${Notice}>No tree meets these constraints. Loosen one, or train again with it set.<//>`;
  const plot =
    across === "cost"
      ? html`<${ByCost} job=${job} frontier=${frontier} ...${chart} />`
      : html`<${BySize} frontier=${frontier} baseline=${baseline} run=${run} ...${chart} />`;
  return html`
    ${!searched && html`<${Unsearched} job=${job} frontier=${frontier} />`}
    ${items.length ? plot : searched && none}`;
}

function Trees({ job, features, recommended, baseline }) {
  const frontier = useFrontier(job);
  const folds = useCrossValidation(job);
  const own = useList("own", path`/jobs/${job.id}/trees`, { origin: "user" });
  const pickedId = frontier.value && (asked("tree") ?? frontier.value.top?.id);
  const picked = useLoaded(pickedId, () =>
    pickedId === recommended.id ? Promise.resolve(recommended) : fetchTree(pickedId, job),
  );
  const panel = useRef();

  function pickAndFollow(id) {
    pick(id);
    panel.current.focus({ preventScroll: true });
    panel.current.scrollIntoView();
  }

  function forgetPicked() {
    pick(null);
    own.reload();
  }

  const metrics = [...metricsOf(recommended.metrics.train), "score"];
  const metric = askedAmong("metric", [chartedMetric(job), ...metrics]);
  const run = folds.value?.status === "succeeded" ? folds.value : folds.value?.previous;
  const { basis, filters, route } = frontier.value ?? {};
  const picking = { job, pickedId, onPick: pickAndFollow };
  const nOwn = own.value?.items.length;
  const hasCosts = features.some(({ cost }) => cost);
  const across = askedAmong("across", hasCosts ? ["leaves", "cost"] : ["leaves"]);
  const axis = html`
    <${Switcher} label="Chart against" choices=${AXES} value=${across}
      onChange=${(across) => remember({ across })} />`;
  const chart = (frontier) =>
    html`
      <${TradeOff} job=${job} across=${across} frontier=${frontier} metric=${metric} baseline=${baseline} run=${run}
        pickedId=${pickedId} />`;
  const tree = (tree) =>
    html`
      <${PickedTree} job=${job} tree=${tree} frontier=${frontier.value} baseline=${baseline}
        onDeleted=${forgetPicked} />`;
  return html`
    <${Card}>
      <div class="trade-off">
        <div class="stack">
          <div class="spread">
            <h2>What ${across === "cost" ? "dearer columns buy" : "each leaf buys"}</h2>
            ${hasCosts && axis}
            <${Select} aria-label="Figure to chart" value=${metric}
              onChange=${(metric) => remember({ metric })}
              choices=${metrics.map((name) => [name, metricNamed(name).title])} />
          </div>
          <${Loaded} from=${frontier}>${chart}<//>
          <${CrossValidationStatus} job=${job} loading=${folds} />
        </div>
        <${Filters} features=${features} basis=${basis} classKeys=${recommended.class_keys}
          eventKey=${recommended.eventKey} />
      </div>
      <div class="extras">
        <${Alternatives} recommended=${recommended} features=${features} ...${picking} />
        ${
          run &&
          html`
            <${Folded} name="stability" title="Stability">
              <${Stability} job=${job} run=${run} loading=${folds} />
            <//>`
        }
        ${
          basis &&
          html`
            <${Folded} name="all" title="Runners-up">
              <${AllTrees} query=${filters.query} basis=${basis} ...${picking} />
            <//>`
        }
        <${Folded} name="own"
          title="Your own trees${nOwn ? ` (${nOwn}${own.value.hasMore ? "+" : ""})` : ""}">
          <${OwnTrees} list=${own} ...${picking} />
        <//>
        ${route && html`<${Curl} name="frontier-curl" route=${route} />`}
      </div>
    <//>
    <div ref=${panel} tabindex="-1" role="region" aria-label="The picked tree">
      <${Loaded} from=${{ ...picked, busy: picked.busy || frontier.busy }}>${tree}<//>
    </div>`;
}

/** `caveat` names what the baseline ignores, which can put it above every other tree. */
function baselineOf(tree, job) {
  const warning = tree.warnings.find(({ code }) => code === "ignores_constraints");
  return { tree, name: baselineName(job), caveat: warning && inPageWords(warning.message) };
}

export function Explorer({ job }) {
  const loading = useLoaded(job.id, async () => {
    const [{ items: features }, recommended, tree] = await Promise.all([
      get(path`/jobs/${job.id}/features`),
      fetchTree(job.recommended_tree_id, job),
      job.baseline_tree_id && fetchTree(job.baseline_tree_id, job),
    ]);
    return { features, recommended, baseline: tree && baselineOf(tree, job) };
  });
  return html`
    <${Loaded} from=${loading}>${(loaded) => html`<${Trees} job=${job} ...${loaded} />`}<//>`;
}
