// A finished job: the chart, the filters beside it, and the tree that is picked.

import { get } from "../base/api.js";
import { asyncSlot, badge, card, hint, select } from "../base/controls.js";
import { curlSnippet } from "../base/curl.js";
import { el } from "../base/dom.js";
import { leaves, METRICS, metricsOf } from "../base/format.js";
import { currentQuery, path, rememberInQuery, withQuery } from "../base/route.js";
import { treePanel } from "../tree/panel.js";
import { readableTree } from "../tree/readable.js";
import { candidateList } from "./candidates.js";
import { frontierChart, preferredMetric } from "./chart.js";
import { anySet, currentFilters, filtersForm } from "./filters.js";

const { d3 } = globalThis;

function featureNames({ options }, dataset) {
  const others = [options.target, options.group_column, ...options.ignore];
  return dataset.columns.filter((c) => !c.left_out && !others.includes(c.name)).map((c) => c.name);
}

function pickedTree(job, tree, best, baseline) {
  const standing = {
    [best?.id]: badge(best?.name, "good"),
    [baseline?.id]: badge("Greedy baseline"),
  };
  const compareAddress = withQuery(path`#/jobs/${job.id}/compare`, { a: tree.id });
  return treePanel(tree, {
    title: [`Tree with ${leaves(tree.n_leaves)} `, standing[tree.id]],
    action: el("a.button", { href: compareAddress }, "Compare"),
    baseline: tree.id === baseline?.id ? null : baseline,
    route: path`/trees/${tree.id}`,
    publishable: true,
  });
}

export async function explorer(job, signal) {
  const fetchTree = async (id) => readableTree(await get(path`/trees/${id}`));
  const [dataset, recommended, baseline] = await Promise.all([
    get(path`/datasets/${job.dataset_id}`),
    fetchTree(job.recommended_tree_id),
    job.baseline_tree_id && fetchTree(job.baseline_tree_id),
  ]);

  const metrics = metricsOf(recommended.metrics.train).map((name) => [name, METRICS[name]]);
  const metricPicker = select(
    [...metrics, ["score", "Score"]],
    currentQuery().get("metric") ?? preferredMetric(job),
    { "aria-label": "Figure to chart", onchange: changeMetric },
  );
  const chart = frontierChart(pick);
  const candidates = candidateList(job, (id) =>
    pick(id).then(() => panel.element.scrollIntoView()),
  );
  const curl = curlSnippet();
  const outcome = asyncSlot();
  const panel = asyncSlot();
  let frontier;
  let latestFilters;

  function showTree(id) {
    chart.select(id);
    return panel.show(async () => {
      if (!id) return null;
      const tree = id === recommended.id ? recommended : await fetchTree(id);
      return pickedTree(job, tree, frontier.best, baseline);
    });
  }

  function pick(id) {
    rememberInQuery({ tree: id });
    return showTree(id);
  }

  function drawFrontier() {
    const metric = metricPicker.value;
    chart.show({ ...frontier, metric, baseline: anySet(latestFilters) ? null : baseline });
    const listed = metric === "score" ? preferredMetric(job) : metric;
    candidates.follow({ filters: latestFilters, basis: frontier.basis, metric: listed });
  }

  function changeMetric() {
    rememberInQuery({ metric: metricPicker.value });
    drawFrontier();
  }

  async function applyFilters() {
    const filters = currentFilters();
    latestFilters = filters;
    const route = withQuery(path`/jobs/${job.id}/frontier`, filters);
    const { items, basis } = await get(route);
    if (filters !== latestFilters || signal.aborted) return null;
    const top = d3.greatest(items, (tree) => tree.score);
    const name = anySet(filters) ? "Best within your constraints" : "Recommended";
    frontier = { items, basis, best: top && { id: top.id, name } };
    curl.show("GET", route);
    drawFrontier();
    await showTree(currentQuery().get("tree") ?? top?.id);
    if (top)
      return hint(
        "Pick a point to see its tree. No test row is used here",
        basis === "train"
          ? ", so large trees look better than they are; the star allows for that."
          : ".",
      );
    return el(
      "p.notice",
      { role: "status" },
      "No tree meets these constraints. Loosen one, or train again with it set.",
    );
  }

  const choices = {
    features: featureNames(job, dataset),
    classKeys: recommended.classKeys,
    hasCosts: Object.values(job.options.features).some(({ cost }) => cost),
  };
  const filters = filtersForm(choices, () => outcome.show(applyFilters));
  await outcome.show(applyFilters);

  const title = el("div.spread", {}, el("h2", {}, "What each leaf buys"), metricPicker);
  const tradeOff = el(
    "div.trade-off",
    {},
    el("div.stack", {}, title, chart.element, outcome.element),
    filters,
  );
  return [
    card(null, tradeOff, el("div.extras", {}, candidates.element, curl.element)),
    panel.element,
  ];
}
