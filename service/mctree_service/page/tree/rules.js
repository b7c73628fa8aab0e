// The tree as one rule for each leaf.

import { hint, table } from "../base/controls.js";
import { el } from "../base/dom.js";
import { count } from "../base/format.js";
import { classBar, className, rightOf } from "./classes.js";

const { d3 } = globalThis;

export function rulesTab(tree) {
  const keyOf = (rule) => tree.keyOf(rule.label);
  const mix = (rule) => {
    const present = d3.sort(
      tree.classKeys.filter((key) => rule.counts[key]),
      (key) => -rule.counts[key],
    );
    const tally = present.map((key) => `${key}:\u00a0${count(rule.counts[key])}`).join(" · ");
    return el("div.mix", {}, classBar(tree, rule.counts, keyOf(rule)), el("span.hint", {}, tally));
  };
  const conditions = (rule) =>
    rule.conditions.length
      ? el(
          "ul.conditions",
          {},
          rule.conditions.map(({ text }) => el("li", {}, text)),
        )
      : "always";
  const columns = [
    { title: "If", cell: conditions },
    { title: "Then", cell: (rule) => className(tree, keyOf(rule)) },
    { title: "Training rows", cell: mix },
    tree.metrics.test && {
      title: "Right in test",
      cell: (rule) => rightOf(rule.test_counts, keyOf(rule)),
      numeric: true,
    },
  ];
  return [
    hint("Every case fits exactly one rule."),
    table("Rules", columns.filter(Boolean), tree.rules),
  ];
}
