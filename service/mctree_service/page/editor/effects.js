// A draft's figures beside its parent's.

import { count, figure, leaves, ROW_SETS, signed } from "../base/format.js";
import { html } from "../base/libraries.js";
import { metricNamed, outcomeNamed } from "../base/vocabulary.js";
import { Table } from "../controls/tables.js";
import { rowSetsOf } from "../tree/figures.js";
import { nodeAt, stepsTo } from "./draft.js";

const EVENT_METRICS = ["auc", "recall", "specificity"];

function Change({ metric, now, before }) {
  const change =
    Number.isFinite(now) && Number.isFinite(before) ? signed(metric, now - before) : "";
  const { higher_is_better } = metricNamed(metric);
  const verdict = now > before === higher_is_better ? "better" : "worse";
  const look = higher_is_better === null ? "" : verdict;
  const remark = /[1-9]/.test(change)
    ? html`<span class="change ${look}">${change}</span> from ${figure(metric, before)}`
    : change && "the same";
  return html`<b>${figure(metric, now)}</b> <span class="interval">${remark}</span>`;
}

/** Gives each node the rows that the node in its place had in `parent`, where they differ. */
export function besideParent(tree, parent) {
  for (const node of tree.root) {
    const before = parent && nodeAt(parent.root.data, stepsTo(node));
    if (before && before.n !== node.data.n) node.rowsBefore = before.n;
  }
  return tree;
}

function Figures({ tree, other }) {
  const usual = tree.eventKey === undefined ? outcomeNamed(tree.outcome).usual : EVENT_METRICS;
  // Figures cannot be set beside those of another event, or of another horizon.
  const isAlike = tree.eventKey === other.eventKey && tree.horizon === other.horizon;
  const column = (metric) => ({
    title: metricNamed(metric).title,
    cell: (set) => html`
      <${Change} metric=${metric} now=${tree.metrics[set][metric]}
        before=${isAlike ? other.metrics[set]?.[metric] : null} />`,
  });
  const columns = [
    { title: "", cell: (set) => `${count(tree.metrics[set].n)} ${ROW_SETS[set]} rows` },
    ...[...new Set([tree.metric, ...usual])].map(column),
  ];
  const sets = rowSetsOf(tree.metrics).reverse();
  return html`<${Table} label="Figures of the draft" columns=${columns} items=${sets} />`;
}

/** `other` is `{tree, name}`. Without a `tree` there are only the children, which are actions. */
export function Effects({ tree, other, children }) {
  const beside = `${other.name} has ${other.tree.n_leaves}.`;
  const flattery = other.tree.metrics.test && " Editing by the test figures flatters them.";
  return html`
    <section class="card stack effects">
      <div class="spread">
        <h2>${tree && leaves(tree.n_leaves)} <span class="hint">${beside}${flattery}</span></h2>
        <div class="row">${children}</div>
      </div>
      ${tree && html`<${Figures} tree=${tree} other=${other.tree} />`}
    </section>`;
}
