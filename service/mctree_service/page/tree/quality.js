// How good a tree is: its figures beside the baseline's, and its confusion matrix.

import { hint, scrollable, switcher, table } from "../base/controls.js";
import { el, fill } from "../base/dom.js";
import { count, figure, leaves, METRICS, metricsOf, percent, ROW_SETS } from "../base/format.js";
import { className, total } from "./classes.js";

const MOST_NAMED_COLUMNS = 5;

export function figureWithInterval(figures, metric) {
  const interval = figures?.intervals?.[metric]?.map((end) => figure(metric, end)).join(" to ");
  return [
    el("b", {}, figure(metric, figures?.[metric])),
    interval && [" ", el("span.interval", {}, `(${interval})`)],
  ];
}

export const optimismNote = () =>
  hint(
    "Brackets give 95% intervals. Shopping among many trees by their test figures makes those figures optimistic: ",
    "they hold only for a tree that you chose without looking at them.",
  );

function figuresTable(tree, baseline, sets) {
  const column = (title, figures) => ({
    title,
    cell: (metric) => figureWithInterval(figures, metric),
  });
  const [main, ...others] = sets;
  const columns = [
    { title: "", cell: (metric) => METRICS[metric] },
    column(`This tree, ${ROW_SETS[main]} rows`, tree.metrics[main]),
    baseline &&
      column(
        `Greedy baseline (${leaves(baseline.n_leaves)}), ${ROW_SETS[main]} rows`,
        baseline.metrics[main],
      ),
    ...others.map((set) => column(`This tree, ${ROW_SETS[set]} rows`, tree.metrics[set])),
  ];
  return table("Figures", columns.filter(Boolean), metricsOf(tree.metrics.train));
}

function confusionMatrix(tree, { confusion, per_class }) {
  const keys = tree.classKeys;
  const numbered = keys.length > MOST_NAMED_COLUMNS;
  const head = (key, index) => el("th", { scope: "col", title: key }, numbered ? index + 1 : key);
  const cell = (actual, predicted) => {
    const n = confusion[actual][predicted];
    const style = { "--share": n && n / total(confusion[actual]) };
    const attributes = { class: n ? (actual === predicted ? "right" : "wrong") : "none", style };
    return el("td.cell", attributes, count(n));
  };
  const rate = (value, hasRows) => el("td.numeric", {}, hasRows ? percent(value) : "–");
  const row = (actual, index) =>
    el(
      "tr",
      {},
      el(
        "th",
        { scope: "row" },
        numbered && el("span.index", {}, index + 1),
        className(tree, actual),
      ),
      keys.map((predicted) => cell(actual, predicted)),
      rate(per_class[actual].recall, per_class[actual].n > 0),
      rate(
        per_class[actual].precision,
        keys.some((key) => confusion[key][actual]),
      ),
    );
  const tall = (selector, title) => el(selector, { scope: "col", rowspan: 2 }, title);
  const heads = el(
    "thead",
    {},
    el(
      "tr",
      {},
      tall("th", "Actual"),
      el("th.predicted", { scope: "colgroup", colspan: keys.length }, "Predicted"),
      tall("th.numeric", "Recall"),
      tall("th.numeric", "Precision"),
    ),
    el("tr.predicted", {}, keys.map(head)),
  );
  const matrix = el(
    "table.confusion",
    { class: numbered && "dense" },
    heads,
    el("tbody", {}, keys.map(row)),
  );
  return scrollable("Confusion matrix", matrix);
}

export function qualityTab(tree, baseline) {
  const sets = Object.keys(ROW_SETS).filter((set) => tree.metrics[set]);
  const matrix = el("div");
  const showMatrix = (set) => fill(matrix, confusionMatrix(tree, tree.metrics[set]));
  showMatrix(sets[0]);
  const choices = sets.map((set) => [set, `${ROW_SETS[set]} rows`]);
  return [
    figuresTable(tree, baseline, sets),
    tree.metrics.test
      ? optimismNote()
      : hint(
          "No rows were kept for testing, so these figures flatter the tree: expect worse on new cases.",
        ),
    el(
      "div.spread",
      {},
      el("h3", {}, "Confusion matrix"),
      sets.length > 1 && switcher("Rows", choices, sets[0], showMatrix),
    ),
    matrix,
  ];
}
