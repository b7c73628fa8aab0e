// How good a tree is: its figures beside the baseline's, its confusion matrix and importances.

import { between, count, leaves, percent, ROW_SETS } from "../base/format.js";
import { html } from "../base/libraries.js";
import { ShareBar } from "../controls/bars.js";
import { Hint, Scrollable } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { ClassName, total } from "./classes.js";
import {
  askedRows,
  FiguresTable,
  figuresColumn,
  OptimismNote,
  RowsSwitcher,
  rowSetsOf,
} from "./figures.js";
import { columnTitle } from "./readable.js";

const MOST_NAMED_COLUMNS = 5;

function ConfusionMatrix({ tree, figures: { confusion, per_class } }) {
  const keys = tree.class_keys;
  const numbered = keys.length > MOST_NAMED_COLUMNS;
  const head = (key, index) =>
    html`<th scope="col" title=${key}>${numbered ? index + 1 : wrappable(key)}</th>`;
  const cell = (actual, predicted) => {
    const n = confusion[actual][predicted];
    const look = n ? (actual === predicted ? "right" : "wrong") : "none";
    const style = { "--share": String(n && n / total(confusion[actual])) };
    return html`<td class="cell ${look}" style=${style}>${count(n)}</td>`;
  };
  const rate = (key, name) => {
    const interval = between(per_class[key].intervals?.[name], (end) => percent(end, 0));
    const ends = interval && html` <span class="interval">(${interval})</span>`;
    return html`<td class="numeric">${percent(per_class[key][name])}${ends}</td>`;
  };
  const row = (actual, index) => html`
    <tr>
      <th scope="row">
        ${numbered && html`<span class="index">${index + 1}</span>`}
        <${ClassName} tree=${tree} name=${actual} />
      </th>
      ${keys.map((predicted) => cell(actual, predicted))}
      ${rate(actual, "recall")}${rate(actual, "precision")}
    </tr>`;
  return html`
    <${Scrollable} label="Confusion matrix">
      <table class="confusion ${numbered ? "dense" : ""}">
        <thead>
          <tr>
            <th scope="col" rowspan="2" class="corner">Actual</th>
            <th scope="colgroup" colspan=${keys.length} class="predicted">Predicted</th>
            <th scope="col" rowspan="2" class="numeric">Recall</th>
            <th scope="col" rowspan="2" class="numeric">Precision</th>
          </tr>
          <tr class="predicted">${keys.map(head)}</tr>
        </thead>
        <tbody>${keys.map(row)}</tbody>
      </table>
    <//>`;
}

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
  const sets = rowSetsOf(tree.metrics);
  const [main, ...others] = sets;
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
  const figures = tree.metrics[askedRows(sets)];
  return html`
    <${FiguresTable} tree=${tree} leading=${tree.metric}
      columns=${[ours(main), theirs, ...others.map(ours)]} />
    ${baseline?.caveat && html`<${Hint}>${baseline.caveat}<//>`}
    ${tree.metrics.test ? html`<${OptimismNote} />` : flattery}
    <div class="spread"><h3>Confusion matrix</h3><${RowsSwitcher} sets=${sets} /></div>
    <${ConfusionMatrix} tree=${tree} figures=${figures} />
    ${
      figures.weighted_confusion &&
      html`<${Hint}>The cells count rows; the rates use their weights.<//>`
    }
    <${Importances} tree=${tree} />`;
}
