// One prediction: the answer, the reasons for it, and what would change it.

import { folded, hint, warnings } from "../base/controls.js";
import { el } from "../base/dom.js";
import { counted, percent } from "../base/format.js";
import { className, colourOf, shareBar } from "./classes.js";

const { d3 } = globalThis;

const MOST_PROBABILITIES = 4;
const LEAST_PROBABILITY = 0.005;
const UNFOLDED_CHANGES = 3;

function probabilities(tree, rates) {
  const likeliest = d3
    .sort(
      tree.classKeys.filter((key) => rates[key] >= LEAST_PROBABILITY),
      (key) => -rates[key],
    )
    .slice(0, MOST_PROBABILITIES);
  const line = (key) => [
    el("span", {}, key),
    el("span.bar", {}, shareBar(rates[key], colourOf(tree, key))),
    el("span.numeric", {}, percent(rates[key], 0)),
  ];
  return el("div.probabilities", {}, likeliest.map(line));
}

function counterfactuals(options, onTry) {
  if (!options.length) return hint("No allowed change gives another answer.");
  const option = ({ text, changes }) => {
    const changed = Object.fromEntries(changes.map(({ feature, to }) => [feature, to]));
    return el(
      "li.spread",
      {},
      el("span", {}, text),
      el("button", { onclick: () => onTry(changed) }, "Try it"),
    );
  };
  const list = (some) => el("ul.counterfactuals", {}, some.map(option));
  const rest = options.slice(UNFOLDED_CHANGES);
  return [
    list(options.slice(0, UNFOLDED_CHANGES)),
    rest.length > 0 && folded(counted(rest.length, "more way"), list(rest)),
  ];
}

/** `onTry(values)` is called with the changed fields of a counterfactual. */
export function explanationOf(tree, prediction, onTry) {
  const { text, reasons } = prediction.explanation;
  return el(
    "div.explanation.stack",
    {},
    el(
      "h3.answer",
      {},
      el("span", {}, `${tree.target}: `),
      className(tree, tree.keyOf(prediction.label)),
    ),
    el("p", {}, text),
    probabilities(tree, prediction.probabilities),
    warnings(prediction.warnings),
    reasons.length > 0 && [
      el("h3", {}, "Main reasons"),
      el(
        "ol.reasons",
        {},
        reasons.map((reason) => el("li", {}, reason.text)),
      ),
    ],
    el("h3", {}, "What would change it"),
    counterfactuals(prediction.explanation.counterfactuals, onTry),
  );
}
