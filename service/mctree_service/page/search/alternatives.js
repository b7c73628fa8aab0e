// What doing without each of the recommended tree's columns would cost.

import { figure, leaves, listed, percent, rounded, signed } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { path, withQuery } from "../base/state.js";
import { methodNamed, metricNamed } from "../base/vocabulary.js";
import { Folded, Hint } from "../controls/layout.js";
import { Name } from "../controls/names.js";
import { Loaded } from "../controls/notices.js";
import { Table } from "../controls/tables.js";
import { columnTitle } from "../tree/readable.js";
import { pickColumn } from "./candidates.js";
import { SearchButton } from "./unsearched.js";

/** The figure of the tree that does without, and how far that is from the recommended tree's. */
function Loss({ metric, value, loss }) {
  const change = signed(metric, metricNamed(metric).higher_is_better ? -loss : loss);
  const remark = /[1-9]/.test(change)
    ? html`<span class="change ${loss > 0 ? "worse" : "better"}">${change}</span>`
    : "the same";
  return html`<b>${figure(metric, value)}</b> <span class="interval">${loss !== null && remark}</span>`;
}

function AlternativesTable({ job, recommended, features, items, metric, ...picking }) {
  const titled = (name) => columnTitle(features.find((feature) => feature.name === name));
  const comparison = ({ tree, without }) => html`
    <a aria-label="Compare the tree without ${titled(without)}"
      href=${withQuery(path`#/jobs/${job.id}/compare`, { a: recommended.id, b: tree.id })}>Compare</a>`;
  const added = ({ tree }) => tree.features.filter((name) => !recommended.features.includes(name));
  const { title } = metricNamed(metric);
  const pick = pickColumn(picking);
  const columns = [
    { title: "Without", cell: ({ without }) => html`<${Name}>${titled(without)}<//>` },
    {
      title: `${title}, training rows`,
      cell: ({ tree, loss }) =>
        html`<${Loss} metric=${metric} value=${tree.metrics.train[metric]} loss=${loss} />`,
      brief: true,
    },
    items.some(({ agreement }) => agreement !== null) && {
      title: "Same answer",
      cell: ({ agreement }) => percent(agreement, 0),
      numeric: true,
    },
    features.some(({ cost }) => cost) && {
      title: "Cost",
      cell: ({ tree }) => rounded(tree.max_feature_cost),
      numeric: true,
    },
    {
      title: "Uses instead",
      cell: (item) =>
        html`<span class="examples">${added(item).map(titled).join(", ") || "no other column"}</span>`,
    },
    { ...pick, cell: ({ tree }) => pick.cell(tree) },
    { title: "", cell: comparison, numeric: true },
  ];
  const standing = [
    leaves(recommended.n_leaves),
    `${title} ${figure(metric, recommended.metrics.train[metric])}`,
    recommended.max_feature_cost > 0 && `a cost of ${rounded(recommended.max_feature_cost)}`,
  ];
  return html`
    <${Table} label="Alternatives" columns=${columns} items=${items} />
    <${Hint}>
      Each row is the best tree without one column, beside the recommended tree, which
      has ${listed(standing.filter(Boolean))}. Training rows flatter larger trees, so Compare judges
      the two on test rows.
    <//>`;
}

function Found({ job, ...about }) {
  const show = (loaded) =>
    loaded.items.length
      ? html`<${AlternativesTable} job=${job} ...${about} ...${loaded} />`
      : html`<${Hint}>The job ended before it had searched without any column.<//>`;
  return html`<${Loaded} from=${useFetched(path`/jobs/${job.id}/alternatives`)}>${show}<//>`;
}

export function Alternatives({ job, ...about }) {
  const canHave = methodNamed(job.options.method).options.includes("alternatives");
  if (!canHave || !about.recommended.features.length) return null;
  const search = html`
    <${SearchButton} job=${job} body=${{ like: job.id, alternatives: true }}>Search for them<//>`;
  const offer = html`
    <div class="spread aside">
      <span>This job did not search for trees that do without a column.</span>
      ${may("train") && search}
    </div>`;
  return html`
    <${Folded} name="alternatives" title="What if we did without…">
      ${job.options.alternatives ? html`<${Found} job=${job} ...${about} />` : offer}
    <//>`;
}
