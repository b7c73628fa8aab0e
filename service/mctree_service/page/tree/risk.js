// A tree as a ranking: its leaves by risk, the ROC curve and the calibration.

import { count, figure, percent, ROW_SETS } from "../base/format.js";
import { html } from "../base/libraries.js";
import { CalibrationChart, RocChart } from "../charts/risk.js";
import { Hint } from "../controls/layout.js";
import { Table } from "../controls/tables.js";
import { askedRows, Estimate, RowsSwitcher, rowSetsOf } from "./figures.js";
import { leafColumns } from "./rules.js";

/** The leaves, riskiest first, with what the rows of `set` show. `last` is a further column. */
export function RiskTable({ tree, set, last, tall }) {
  const observed = (title, cell) => ({
    title,
    cell: (leaf) => (leaf[set] ? cell(leaf[set]) : "–"),
    numeric: true,
  });
  const rate = ({ rate, low, high }) =>
    html`<${Estimate} value=${rate} interval=${[low, high]} write=${percent} />`;
  const columns = [
    ...leafColumns(tree),
    {
      title: "Risk",
      cell: ({ probability }) => html`<b>${percent(probability)}</b>`,
      numeric: true,
    },
    observed(`Events, ${ROW_SETS[set]} rows`, ({ events, n }) => `${count(events)} of ${count(n)}`),
    { ...observed("Observed rate", rate), numeric: false },
    observed("Recall to here", ({ recall }) => percent(recall)),
    observed("Specificity to here", ({ specificity }) => percent(specificity)),
    last,
  ];
  return html`
    <${Table} label="Risk table" columns=${columns} items=${tree.risk_table} tall=${tall} />`;
}

const RiskCharts = ({ curves, figures }) => html`
  <div class="halves">
    <div class="stack">
      <h3>ROC curve <span class="hint">AUC ${figure("auc", figures.auc)}</span></h3>
      <${RocChart} roc=${curves.roc} labels=${figures} />
    </div>
    <div class="stack">
      <h3>Calibration</h3><${CalibrationChart} calibration=${curves.calibration} />
    </div>
  </div>`;

export function RiskTab({ tree }) {
  const sets = rowSetsOf(tree.curves);
  const set = askedRows(sets);
  return html`
    <div class="spread">
      <${Hint}>
        The risk of “${tree.eventKey}” in each leaf, highest first. “To here” is what a cut-off just
        under that leaf gives. Brackets give 95% intervals.
      <//>
      <${RowsSwitcher} sets=${sets} />
    </div>
    <${RiskTable} tree=${tree} set=${set} />
    <${RiskCharts} curves=${tree.curves[set]} figures=${tree.metrics[set]} />`;
}
