// The lists of a job's trees: the runners-up that pass the filters, and those that users made.

import { cutOffs, figure, leaves, ROW_SETS } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { asked, path, remember } from "../base/state.js";
import { metricNamed } from "../base/vocabulary.js";
import { Checkbox } from "../controls/fields.js";
import { Badge, Hint } from "../controls/layout.js";
import { ListTable, useList } from "../controls/tables.js";
import { editorAddress } from "./filters.js";

export function pickColumn({ pickedId, onPick }) {
  const cell = ({ id, n_leaves }) => html`
    <button class="quiet" onClick=${() => onPick(id)}>${leaves(n_leaves)}</button>
    ${id === pickedId && html`<${Badge} tone="good">shown<//>`}`;
  return { title: "Tree", cell, brief: true };
}

const figureColumn = (metric, basis) => ({
  title: `${metricNamed(metric).title}, ${ROW_SETS[basis]} rows`,
  cell: ({ metrics }) => figure(metric, metrics[basis][metric]),
  numeric: true,
});

function difference(tree, first) {
  if (tree === first) return tree.features.join(", ");
  const only = (a, b) => a.features.filter((name) => !b.features.includes(name)).join(", ");
  const [added, dropped] = [only(tree, first), only(first, tree)];
  const changes = [added && `adds ${added}`, dropped && `drops ${dropped}`].filter(Boolean);
  return changes.join("; ") || "the same, with other tests";
}

export function AllTrees({ job, query, basis, ...picking }) {
  const withCopies = Boolean(asked("copies"));
  const list = useList("shown", path`/jobs/${job.id}/trees`, { ...query, distinct: !withCopies });
  const first = list.value?.items[0];
  const behind = (tree) =>
    tree === first ? "" : (tree.score - first.score).toPrecision(2).replace("-", "−");
  const columns = [
    { title: "Rank", cell: (_, index) => index + 1 },
    pickColumn(picking),
    { title: "Score", cell: ({ score }) => score.toPrecision(5), numeric: true },
    { title: "From the first", cell: behind, numeric: true },
    figureColumn(job.metric, basis),
    {
      title: "Features",
      cell: (tree) => html`<span class="examples">${difference(tree, first)}</span>`,
    },
  ];
  return html`
    <${Checkbox} label="Also list trees that use the same columns as a better one" value=${withCopies}
      onChange=${(isOn) => remember({ copies: isOn || null })} />
    <${ListTable} label="Runners-up" list=${list} columns=${columns} empty="None." tall
      look="records ranked" isCurrent=${({ id }) => id === picking.pickedId} />
    <${Hint}>The score is what the search ranks trees by. No test row is used in it.<//>`;
}

export function OwnTrees({ job, list, ...picking }) {
  const columns = [
    pickColumn(picking),
    { title: "Note", cell: ({ note }) => note },
    list.value?.items.some(({ threshold }) => threshold !== null) && {
      title: "Cut-off",
      cell: ({ threshold }) => cutOffs(threshold),
      numeric: true,
    },
    figureColumn(job.metric, "train"),
  ];
  const writing = html`
    <div class="row">
      <a class="button" href=${editorAddress(job.id, { open: "import" })}>Write or bring in a tree</a>
    </div>`;
  return html`
    <${ListTable} label="Your own trees" list=${list} columns=${columns} tall
      empty="Trees that you edit and save are listed here."
      isCurrent=${({ id }) => id === picking.pickedId} />
    ${may("train") && writing}`;
}
