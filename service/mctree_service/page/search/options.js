// The options that a job ran with.

import { count, counted } from "../base/format.js";
import { directionsOf, LABELS, valueInWords } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { asPercent } from "../base/numbers.js";
import { path } from "../base/state.js";
import { methodNamed, objectiveNamed, outcomeNamed } from "../base/vocabulary.js";
import { countTests } from "../editor/draft.js";

const isSet = (value) => ![undefined, null].includes(value) && value.length !== 0;

// False and 0 are answers elsewhere: an event can be either.
const isUsual = (name, value) => ["fixed", "cost"].includes(name) && !value;

const WORDING = {
  outcome: (name) => outcomeNamed(name).title,
  monotone: (way, outcome) => directionsOf(outcome)[way],
  method: (name) => methodNamed(name).title,
  objective: (name) => objectiveNamed(name).title,
  min_recall: asPercent,
  test_fraction: asPercent,
  min_leaf_share: asPercent,
  test_dataset_id: (id) => html`<a href=${path`#/datasets/${id}`}>another dataset</a>`,
  like: (id) => html`<a href=${path`#/jobs/${id}`}>an earlier job</a>`,
  ignore: (names) => names.join(", "),
  levels: (levels) => levels.join(" < "),
  fixed: () => "yes",
  uct: JSON.stringify,
  start_tree: (tree) => counted(countTests(tree), "test"),
  error_costs: (costs) =>
    costs.map((row) => `${row.actual} taken for ${row.predicted}: ${row.cost}`).join("; "),
};

const worded = (options, outcome) =>
  Object.entries(options)
    .filter(([name, value]) => isSet(value) && !isUsual(name, value))
    .map(([name, value]) => [
      LABELS[name] ?? name,
      WORDING[name]?.(value, outcome) ?? valueInWords(name, value),
    ]);

export function JobOptions({ job: { options, outcome, positive_class, split, software_version } }) {
  const { features, ...general } = { ...options, outcome, positive_class };
  const settings = Object.entries(features).map(([name, given]) => [
    `Column ${name}`,
    worded(given, outcomeNamed(outcome)).map((pair) => html`<p>${pair.join(": ")}</p>`),
  ]);
  const entries = [
    ...worded(general),
    ...settings,
    [
      "Rows",
      split && `${count(split.n_train + split.n_validation)} training, ${count(split.n_test)} test`,
    ],
    ["Test rows from", split?.test_from],
    ["Release", software_version],
  ];
  const entry = ([term, text]) => isSet(text) && html`<div><dt>${term}</dt><dd>${text}</dd></div>`;
  return html`<dl class="options card">${entries.map(entry)}</dl>`;
}
