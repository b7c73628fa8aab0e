// The tree as one rule for each leaf.

import { html } from "../base/libraries.js";
import { Hint } from "../controls/layout.js";
import { Table } from "../controls/tables.js";
import { Answer, lookOf, NodeBar } from "./looks.js";
import { RuleConditions } from "./nodes.js";
import { ruleOf } from "./readable.js";

export function RulesTab({ tree }) {
  const look = (rule) => lookOf(tree, rule.leaf_id);
  const [conditions, number, answer] = leafColumns(tree);
  const withAside = (rule) => html`${answer.cell(rule)} <${Hint}>${look(rule).aside}<//>`;
  const training = (rule) => html`
    <div class="mix">
      <${NodeBar} look=${look(rule)} />
      <span class="hint">${look(rule).support}</span>
    </div>`;
  const columns = [
    conditions,
    number,
    { ...answer, cell: withAside },
    { title: "Training rows", cell: training },
    tree.metrics.test && { title: "Test rows", cell: (rule) => look(rule).test ?? "–" },
  ];
  return html`
    <${Hint}>Every case fits exactly one rule.<//>
    <${Table} label="Rules" columns=${columns} items=${tree.rules} />`;
}

/** The conditions, the number and the answer, for a table whose items have a `leaf_id`. */
export function leafColumns(tree) {
  const ofLeaf = (show) => (item) => item.leaf_id !== null && show(item.leaf_id);
  return [
    { title: "If", cell: ofLeaf((id) => html`<${RuleConditions} rule=${ruleOf(tree, id)} />`) },
    { title: "Leaf", cell: (leaf) => leaf.leaf_id, numeric: true },
    { title: "Answer", cell: ofLeaf((id) => html`<${Answer} look=${lookOf(tree, id)} />`) },
  ];
}
