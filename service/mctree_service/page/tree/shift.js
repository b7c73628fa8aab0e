// How other rows fall among the leaves, against how the training rows did.

import { decimals, percent } from "../base/format.js";
import { d3, html } from "../base/libraries.js";
import { BarFigure } from "../controls/bars.js";
import { Table } from "../controls/tables.js";
import { leafColumns } from "./rules.js";

const PSI =
  "Population stability index. Under 0.1 is commonly read as stable, over 0.25 as shifted.";

export const Psi = ({ psi }) => html`<abbr title=${PSI}>PSI</abbr> <b>${decimals(psi)}</b>`;

export function LeafShares({ tree, leaves, title, weighted }) {
  const most = d3.max(leaves, ({ share, train_share }) => Math.max(share, train_share));
  const bar = (share, colour) =>
    html`<${BarFigure} value=${share} most=${most} colour=${colour}>${percent(share)}<//>`;
  const columns = [
    ...leafColumns(tree),
    { title, cell: ({ share }) => bar(share) },
    {
      title: `Training rows${weighted ? ", weighted" : ""}`,
      cell: ({ train_share }) => bar(train_share, "var(--edge)"),
    },
  ];
  return html`<${Table} label="Shares of the leaves" columns=${columns} items=${leaves} tall />`;
}
