// The tree as one rule for each leaf.

import { count, percent } from "../base/format.js";
import { d3, html } from "../base/libraries.js";
import { Hint } from "../controls/layout.js";
import { Table } from "../controls/tables.js";
import { ClassBar, ClassName, rightOf } from "./classes.js";
import { RuleConditions } from "./nodes.js";
import { ruleOf } from "./readable.js";

const MOST_CLASSES_TALLIED = 4;

export function RulesTab({ tree }) {
  const keyOf = (rule) => tree.keyOf(rule.label);
  const mix = (rule) => {
    const present = d3.sort(
      tree.class_keys.filter((key) => rule.counts[key]),
      (key) => -rule.counts[key],
    );
    const counts = present.map((key) => [key, rule.counts[key]]);
    if (counts.length > MOST_CLASSES_TALLIED) {
      const rest = counts.splice(MOST_CLASSES_TALLIED - 1);
      counts.push([`${rest.length} others`, d3.sum(rest, ([, n]) => n)]);
    }
    const tally = counts.map(([name, n]) => `${name}:\u00a0${count(n)}`).join(" · ");
    return html`
      <div class="mix">
        <${ClassBar} tree=${tree} of=${rule} name=${keyOf(rule)} />
        <span class="hint">${tally}</span>
      </div>`;
  };
  const columns = [
    ...leafColumns(tree),
    tree.isRiskTree && {
      title: "Risk",
      cell: (rule) => percent(rule.probabilities[tree.eventKey]),
      numeric: true,
    },
    { title: "Training rows", cell: mix },
    tree.metrics.test && {
      title: "Right in test",
      cell: (rule) => rightOf(keyOf(rule), rule.test_counts),
      numeric: true,
    },
  ];
  const weights =
    tree.root.data.weighted_counts &&
    " Answers, risks and bars are weighted; the tallies and test figures count rows.";
  return html`
    <${Hint}>Every case fits exactly one rule.${weights}<//>
    <${Table} label="Rules" columns=${columns} items=${tree.rules} />`;
}

/** The conditions, the number and the answer, for a table whose items have a `leaf_id`. */
export function leafColumns(tree) {
  const rule = ({ leaf_id }) => ruleOf(tree, leaf_id);
  const answer = (leaf) => html`<${ClassName} tree=${tree} name=${tree.keyOf(rule(leaf).label)} />`;
  return [
    { title: "If", cell: (leaf) => html`<${RuleConditions} rule=${rule(leaf)} />` },
    { title: "Leaf", cell: (leaf) => leaf.leaf_id, numeric: true },
    { title: "Answer", cell: answer },
  ];
}
