// The tables and charts that the API gives ready to show, such as a risk table or a tariff.

import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { PanelChart } from "../charts/panel.js";
import { Hint } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { Table } from "../controls/tables.js";
import { editorAddress } from "../search/filters.js";
import { leafColumns } from "./rules.js";

const TAB_TITLES = { risk_table: "Risk", tariff: "Tariff", survival: "Survival" };
const SHOWN_ELSEWHERE = ["rows", "classes", "confusion", "groups", "trend", "columns", "cohorts"];

const LONGEST_BRIEF = 10; // characters, as in a date

const isChart = ({ kind }) => kind === "chart";

const isByLeaf = ({ rows }) => rows?.some(({ leaf_id }) => leaf_id !== null);

/** Those that show how the leaves' predictions bear out. */
export const leafPanels = (panels) =>
  panels.filter((panel) => !SHOWN_ELSEWHERE.includes(panel.name));

export const tabTitle = (panels) =>
  panels.map(({ name }) => TAB_TITLES[name]).find(Boolean) ?? "Fit";

/** An interval shares the cell of the figure before it. */
function columnsOf({ columns, rows }) {
  const isInterval = (index) => columns[index]?.style === "interval";
  const column = ({ title, group, style }, index) => ({
    title: wrappable(title),
    name: [title, group?.toLowerCase()].filter(Boolean).join(", "),
    group,
    numeric: style === "number",
    brief: style === "text" && rows.every(({ cells }) => cells[index].length <= LONGEST_BRIEF),
    cell: ({ cells, strong }) => {
      const text = style === "text" ? wrappable(cells[index]) : cells[index];
      const ends = isInterval(index + 1) && /\d/.test(cells[index + 1]) && cells[index + 1];
      return html`${strong.includes(index) ? html`<b>${text}</b>` : text}${
        ends && html` <span class="interval">(${ends})</span>`
      }`;
    },
  });
  return columns.map(column).filter((_, index) => !isInterval(index));
}

/** `last` is a further column. `onlyTraining` leaves out the later groups, of held-out rows. */
export function PanelTable({ tree, panel, last, tall, onlyTraining }) {
  const own = columnsOf(panel);
  const training = own.find(({ group }) => group)?.group;
  const shown = own.filter(({ group }) => !onlyTraining || !group || group === training);
  const [rule, , answer] = isByLeaf(panel) ? leafColumns(tree) : [];
  // On a phone, a record names each cell by its column, and a time would read as a figure.
  const look = panel.name === "at_risk" ? "panel figures" : "panel records";
  const [first, ...others] = shown;
  // A value has a column in the panel already, and a label does not.
  const columns = [rule, first, tree.class_keys && answer, ...others, last];
  return html`
    <${Table} label=${panel.title} look=${look} columns=${columns} items=${panel.rows}
      tall=${tall} />`;
}

export function Panel({ tree, panel, tall }) {
  return html`
    <div class="stack panel-frame">
      <h3>${wrappable(panel.title)}</h3>
      <${isChart(panel) ? PanelChart : PanelTable} tree=${tree} panel=${panel} tall=${tall} />
      ${panel.note && html`<${Hint}>${panel.note}<//>`}
    </div>`;
}

export function LeafPanels({ tree, panels = tree.panels }) {
  const show = (panel) => html`<${Panel} key=${panel.name} tree=${tree} panel=${panel} />`;
  const others = leafPanels(panels).filter((panel) => !isByLeaf(panel));
  return html`
    ${panels.filter(isByLeaf).map(show)}
    ${others.length > 0 && html`<div class="halves">${others.map(show)}</div>`}`;
}

/** A version is fixed, so only a job's tree leads to the editor. */
export function LeavesTab({ tree }) {
  const editor = editorAddress(tree.job_id, { parent: tree.id });
  const link = html`<p><a href=${editor}>Move the horizon, or pool the leaves</a></p>`;
  const isEditable = tree.horizon && !("version" in tree) && may("train");
  return html`${isEditable && link}<${LeafPanels} tree=${tree} />`;
}
