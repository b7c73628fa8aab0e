// Two trees of one job, side by side.

import { leaves, rounded } from "../base/format.js";
import { d3, html, useLayoutEffect } from "../base/libraries.js";
import { useFetched, useLoaded } from "../base/loading.js";
import { asked, path, remember, withQuery } from "../base/state.js";
import { metricNamed } from "../base/vocabulary.js";
import { SelectField } from "../controls/fields.js";
import { Card, Heading } from "../controls/layout.js";
import { Loaded, Notice } from "../controls/notices.js";
import { Table, useList } from "../controls/tables.js";
import { improving, useFrontier } from "../search/frontier.js";
import { baselineName, JobLink } from "../search/jobs.js";
import { Verdict } from "../search/verdict.js";
import { Figure } from "../tree/figures.js";
import { Outline } from "../tree/outline.js";
import { fetchTree } from "../tree/readable.js";

const SIDES = ["a", "b"];

const sideName = (index) => `Tree ${SIDES[index].toUpperCase()}`;

function Shapes({ trees }) {
  const onlyHere = (tree, other) =>
    tree.features.filter((name) => !other.features.includes(name)).join(", ") || "–";
  const costs = [
    ["Feature cost, at most", (tree) => rounded(tree.max_feature_cost)],
    ["Feature cost, on average", (tree) => rounded(tree.mean_feature_cost)],
  ];
  const { metric } = trees[0];
  const rows = [
    ["Leaves", (tree) => tree.n_leaves],
    ["Most questions in a row", (tree) => tree.depth],
    ["Features", (tree) => tree.features.length],
    ["Features that only this tree uses", onlyHere],
    ...(trees.some((tree) => tree.max_feature_cost) ? costs : []),
    [
      `${metricNamed(metric).title}, training rows`,
      (tree) => html`<${Figure} figures=${tree.metrics.train} metric=${metric} />`,
    ],
  ];
  const sides = trees.map((tree, index) => ({
    title: sideName(index),
    cell: ([, of]) => of(tree, trees[1 - index]),
  }));
  const columns = [{ title: "", cell: ([title]) => title }, ...sides];
  return html`<${Table} label="Differences" look="differences" columns=${columns} items=${rows} />`;
}

function Comparison({ job, trees, filters }) {
  const drawn = (tree, index) => {
    const address = withQuery(path`#/jobs/${job.id}`, { ...filters.typed, tree: tree.id });
    return html`
      <${Card} title=${html`${sideName(index)}: <a href=${address}>${leaves(tree.n_leaves)}</a>`}>
        <${Outline} tree=${tree} name="folded_${SIDES[index]}" />
      <//>`;
  };
  const isOneTree = trees[0].id === trees[1].id;
  return html`
    ${
      isOneTree
        ? html`<${Notice}>A and B are the same tree.<//>`
        : html`<${Verdict} trees=${trees} />`
    }
    <${Card} title="How they differ"><${Shapes} trees=${trees} /><//>
    <div class="halves">${trees.map(drawn)}</div>`;
}

/** The best tree, then the baseline, then the nearest in size: whichever is not `first`. */
function usualRival(first, job, { items, top, filters }) {
  const size = items.find(({ id }) => id === first)?.n_leaves ?? 0;
  const byNearness = d3.sort(items, (tree) => Math.abs(tree.n_leaves - size)).map(({ id }) => id);
  const rivals = [top?.id, !filters.areSet && job.baseline_tree_id, ...byNearness];
  return rivals.find((id) => id && id !== first) ?? first;
}

function Pair({ job, frontier }) {
  const { items, top, best, basis, searched, filters } = frontier;
  const a = asked("a") ?? top?.id ?? job.recommended_tree_id;
  const b = asked("b") ?? usualRival(a, job, frontier);
  // A choice that the page made goes in the address too, or a reload could make another.
  useLayoutEffect(() => remember({ a, b }), [asked("a"), asked("b")]);
  const trees = useLoaded([a, b], () => Promise.all([a, b].map((id) => fetchTree(id, job))));
  const own = useList("own", path`/jobs/${job.id}/trees`, { origin: "user" }).value?.items ?? [];

  const others = useFetched(filters.areSet ? null : path`/jobs/${job.id}/alternatives`);
  const alternatives = others.value?.items ?? [];
  const better = improving(items, job.metric, basis);
  const bySize = ({ id, n_leaves }) => [
    id,
    `${searched ? "Best" : "A tree"} with ${leaves(n_leaves)}${id === best?.id ? ` (${best.name.toLowerCase()})` : ""}`,
  ];
  const choices = [
    ...items
      .filter((tree) => better.includes(tree) || [top.id, a, b].includes(tree.id))
      .map(bySize),
    ...alternatives.map(({ tree, without }) => [tree.id, `Without ${without}`]),
    ...own.map(({ id, n_leaves, note }) => [
      id,
      `Your own, ${leaves(n_leaves)}${note ? `: ${note}` : ""}`,
    ]),
    ...(job.baseline_tree_id && !filters.areSet ? [[job.baseline_tree_id, baselineName(job)]] : []),
  ];
  // One tree can be the best of its size, and the best without several columns.
  const names = d3.rollup(
    choices,
    (same) => same.map(([, name]) => name).join("; "),
    ([id]) => id,
  );
  const offering = (id) => (names.has(id) ? [...names] : [[id, "The tree you picked"], ...names]);
  const picker = (id, index) => html`
    <${SelectField} label=${sideName(index)} value=${id}
      choices=${offering(id)}
      onChange=${(id) => remember({ [SIDES[index]]: id, [`folded_${SIDES[index]}`]: null })} />`;
  const back = html`<${JobLink} job=${job} query=${filters.typed} />`;
  return html`
    <${Heading} title="Compare two trees"
      facts=${[back, filters.areSet && "within your constraints"]} />
    <div class="halves">${[a, b].map(picker)}</div>
    <${Loaded} from=${trees}>
      ${(trees) => html`<${Comparison} job=${job} trees=${trees} filters=${filters} />`}
    <//>`;
}

function Choices({ job }) {
  const pair = (frontier) => html`<${Pair} job=${job} frontier=${frontier} />`;
  return html`<${Loaded} from=${useFrontier(job)}>${pair}<//>`;
}

export function CompareView({ id }) {
  const choices = (job) => html`<${Choices} job=${job} />`;
  return html`<${Loaded} from=${useFetched(path`/jobs/${id}`)}>${choices}<//>`;
}
