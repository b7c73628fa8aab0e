// Two trees of one job, side by side.

import { get } from "../base/api.js";
import { asyncSlot, card, field, heading, select, table } from "../base/controls.js";
import { el } from "../base/dom.js";
import { leaves, METRICS, metricsOf, ROW_SETS, rounded } from "../base/format.js";
import { currentQuery, path, rememberInQuery } from "../base/route.js";
import { outline } from "../tree/outline.js";
import { figureWithInterval, optimismNote } from "../tree/quality.js";
import { readableTree } from "../tree/readable.js";

const SIDES = ["a", "b"];

const sideName = (index) => `Tree ${SIDES[index].toUpperCase()}`;

function differences(trees) {
  const onlyHere = (tree) => {
    const other = trees.find((candidate) => candidate !== tree);
    return tree.features.filter((name) => !other.features.includes(name)).join(", ") || "–";
  };
  const figures = Object.keys(ROW_SETS)
    .filter((set) => trees.some((tree) => tree.metrics[set]))
    .flatMap((set) =>
      metricsOf(trees[0].metrics.train).map((metric) => [
        `${METRICS[metric]}, ${ROW_SETS[set]} rows`,
        (tree) => figureWithInterval(tree.metrics[set], metric),
      ]),
    );
  const costs = [
    ["Feature cost, at most", (tree) => rounded(tree.max_feature_cost)],
    ["Feature cost, on average", (tree) => rounded(tree.mean_feature_cost)],
  ];
  const rows = [
    ["Leaves", (tree) => tree.n_leaves],
    ["Most questions in a row", (tree) => tree.depth],
    ["Features", (tree) => tree.features.length],
    ["Features that only this tree uses", onlyHere],
    ...(trees.some((tree) => tree.max_feature_cost) ? costs : []),
    ...figures,
  ];
  const sides = trees.map((tree, index) => ({
    title: sideName(index),
    cell: ([, of]) => of(tree),
  }));
  return table("Differences", [{ title: "", cell: ([title]) => title }, ...sides], rows);
}

function comparison(trees) {
  const drawn = (tree, index) =>
    card(
      [`${sideName(index)}: `, el("a", { href: path`#/trees/${tree.id}` }, leaves(tree.n_leaves))],
      outline(readableTree(tree)),
    );
  return [
    card(
      null,
      el("div.differences", {}, differences(trees)),
      trees[0].metrics.test && optimismNote(),
    ),
    el("div.halves", {}, trees.map(drawn)),
  ];
}

export async function compareView({ id }) {
  const [job, frontier] = await Promise.all([
    get(path`/jobs/${id}`),
    get(path`/jobs/${id}/frontier`),
  ]);
  const choices = new Map(
    frontier.items.map((tree) => [tree.id, `Best with ${leaves(tree.n_leaves)}`]),
  );
  const recommended = job.recommended_tree_id;
  if (choices.has(recommended))
    choices.set(recommended, `${choices.get(recommended)} (recommended)`);
  if (job.baseline_tree_id) choices.set(job.baseline_tree_id, "Greedy baseline");

  const query = currentQuery();
  const first = query.get("a") ?? recommended;
  const second =
    query.get("b") ?? (first === recommended ? job.baseline_tree_id : null) ?? recommended;
  const pickers = [first, second].map((treeId) => {
    const offered = choices.has(treeId)
      ? [...choices]
      : [[treeId, "The tree you picked"], ...choices];
    return select(offered, treeId, { onchange: compare });
  });
  const result = asyncSlot();

  function compare() {
    const ids = pickers.map(({ value }) => value);
    return result.show(async () =>
      comparison(await Promise.all(ids.map((treeId) => get(path`/trees/${treeId}`)))),
    );
  }

  pickers.forEach((picker, index) => {
    picker.addEventListener("change", () => rememberInQuery({ [SIDES[index]]: picker.value }));
  });
  await compare();
  return [
    heading("Compare two trees", [
      el("a", { href: path`#/jobs/${id}` }, `Predicting ${job.options.target}`),
    ]),
    el(
      "div.halves",
      {},
      pickers.map((picker, index) => field(sideName(index), picker)),
    ),
    result.element,
  ];
}
