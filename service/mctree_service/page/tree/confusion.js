// A tree's labels against the actual classes.

import { between, count, percent } from "../base/format.js";
import { d3, html } from "../base/libraries.js";
import { Hint, Scrollable } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { askedRows, RowsSwitcher, rowSetsOf } from "./figures.js";
import { Swatched } from "./looks.js";

const MOST_NAMED_COLUMNS = 5;

function ConfusionMatrix({ tree, figures: { confusion, per_class } }) {
  const keys = tree.class_keys;
  const numbered = keys.length > MOST_NAMED_COLUMNS;
  const head = (key, index) =>
    html`<th scope="col" title=${key}>${numbered ? index + 1 : wrappable(key)}</th>`;
  const cell = (actual, predicted) => {
    const n = confusion[actual][predicted];
    const look = n ? (actual === predicted ? "right" : "wrong") : "none";
    const style = { "--share": String(n && n / d3.sum(Object.values(confusion[actual]))) };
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
        <${Swatched} colour=${tree.colours?.[actual]} text=${actual} />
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

export function Confusion({ tree }) {
  const sets = rowSetsOf(tree.metrics);
  const figures = tree.metrics[askedRows(sets)];
  return html`
    <div class="spread"><h3>Confusion matrix</h3><${RowsSwitcher} sets=${sets} /></div>
    <${ConfusionMatrix} tree=${tree} figures=${figures} />
    ${
      figures.weighted_confusion &&
      html`<${Hint}>The cells count rows; the rates use their weights.<//>`
    }`;
}
