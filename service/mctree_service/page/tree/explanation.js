// One prediction: the answer, the reasons for it, and what would change it.

import { hint, warnings } from "../base/controls.js";
import { el } from "../base/dom.js";
import { percent } from "../base/format.js";
import { className, colourOf, shareBar } from "./classes.js";

const { d3 } = globalThis;

const MOST_PROBABILITIES = 4;

function probabilities(tree, rates) {
  const likeliest = d3.sort(tree.classKeys, (key) => -rates[key]).slice(0, MOST_PROBABILITIES);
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
  return el("ul.counterfactuals", {}, options.map(option));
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
