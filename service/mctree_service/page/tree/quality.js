// How good a tree is: its figures beside the baseline's, its confusion matrix and importances.

import { leaves, percent, ROW_SETS } from "../base/format.js";
import { html } from "../base/libraries.js";
import { ShareBar } from "../controls/bars.js";
import { Hint } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { Confusion } from "./confusion.js";
import { FiguresTable, figuresColumn, OptimismNote, rowSetsOf } from "./figures.js";
import { columnTitle } from "./readable.js";

function Importances({ tree }) {
  const line = ([name, share]) => html`
    <span>${wrappable(columnTitle(tree.columns.find((column) => column.name === name)))}</span>
    <${ShareBar} share=${share} /><span class="numeric">${percent(share, 0)}</span>`;
  const shares = Object.entries(tree.importances)
    .filter(([name]) => tree.features.includes(name))
    .sort(([, a], [, b]) => b - a);
  return (
    shares.length > 0 &&
    html`<h3>Importance of each feature</h3><div class="shares">${shares.map(line)}</div>`
  );
}

export function QualityTab({ tree, baseline }) {
  const [main, ...others] = rowSetsOf(tree.metrics);
  const ours = (set) => figuresColumn(`This tree, ${ROW_SETS[set]} rows`, tree.metrics[set]);
  const theirs =
    baseline &&
    figuresColumn(
      `${baseline.name} (${leaves(baseline.tree.n_leaves)}), ${ROW_SETS[main]} rows`,
      baseline.tree.metrics[main],
    );
  const flattery = html`
    <${Hint}>
      No rows were kept for testing, so these figures flatter the tree: expect worse on new cases.
    <//>`;
  return html`
    <${FiguresTable} tree=${tree} leading=${tree.metric}
      columns=${[ours(main), theirs, ...others.map(ours)]} />
    ${baseline?.caveat && html`<${Hint}>${baseline.caveat}<//>`}
    ${tree.metrics.test ? html`<${OptimismNote} />` : flattery}
    ${tree.metrics.train.confusion && html`<${Confusion} tree=${tree} />`}
    <${Importances} tree=${tree} />`;
}
