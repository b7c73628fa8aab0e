// The training form of one dataset, kept in the tab, and the job's options that it stands for.

import { LABELS } from "../base/labels.js";
import { asPercent, readNumber } from "../base/numbers.js";
import { go, named, path, tabState, withQuery } from "../base/state.js";
import { methodNamed, vocabulary } from "../base/vocabulary.js";
import { pendingReading } from "../data/reading.js";

const MOST_CLASSES_GUESSED = 20;

export const AMOUNT = { min: 0 };
const COUNT = { whole: true, min: 1 };

/** The options that are typed as numbers, with the rules for reading each. */
export const NUMBERS = {
  min_recall: { percent: true, min: 1, max: 100 },
  test_fraction: { percent: true, min: 0, max: 99 },
  horizon: AMOUNT,
  max_leaves: COUNT,
  max_depth: COUNT,
  min_leaf_rows: COUNT,
  min_leaf_share: { percent: true, min: 0, max: 50 },
  iterations: COUNT,
  time_limit_s: AMOUNT,
  seed: { whole: true, min: 0 },
  max_feature_cost: AMOUNT,
};

const ROLES = [
  "target",
  "exposure_column",
  "event_column",
  "group_column",
  "weight_column",
  "count_column",
  "order_column",
];

// These would mean something else, or nothing, for another target.
const OF_THE_TARGET = [
  "outcome",
  "positive_class",
  "error_costs",
  "event_column",
  "event_value",
  "horizon",
];

const BLANK = { aim: "label", min_recall: "90", error_costs: [], features: {} };

const stateOf = (datasetId, initial) => tabState(`form:${datasetId}`, initial);

/** Tables usually end with their outcome. */
function likelyTarget(columns) {
  const last = columns.at(-1);
  const isMeasured = last.kind === "numeric" && !last.left_out;
  const suits = last.n_distinct >= 2 && (isMeasured || last.n_distinct <= MOST_CLASSES_GUESSED);
  return suits ? last.name : "";
}

/** What choosing a target sets. The service suggests a time where it sees a status beside it. */
export function targetFields({ suggested }, target) {
  const isPaired = suggested?.target === target;
  const unset = Object.fromEntries(OF_THE_TARGET.map((name) => [name, BLANK[name] ?? ""]));
  return { target, ...unset, ...(isPaired && { outcome: "time", ...suggested }) };
}

export function trainingForm(dataset) {
  const first = targetFields(dataset, dataset.suggested?.target ?? likelyTarget(dataset.columns));
  const [{ form }, keep] = stateOf(dataset.id, { form: { ...BLANK, ...first } });
  return [form, (fields) => keep({ form: { ...form, ...fields } })];
}

export function carryForm(fromId, toId) {
  stateOf(toId)[1](stateOf(fromId)[0]);
}

/** The form without what only other outcomes take. That stays in the tab, for a change of mind. */
export function suitedTo(outcome, form) {
  if (!outcome) return form;
  const foreign = vocabulary.outcomes
    .flatMap(({ options }) => options)
    .filter((name) => !outcome.options.includes(name));
  return {
    ...form,
    ...Object.fromEntries(foreign.map((name) => [name, BLANK[name]])),
    namesTarget: foreign.includes("positive_class"), // classes have names of their own
    aim: foreign.includes("min_recall") ? BLANK.aim : form.aim,
    objective: outcome.objectives.includes(form.objective) ? form.objective : "",
    method: methodNamed(form.method)?.outcomes.includes(outcome.name) ? form.method : "",
  };
}

/** The columns that a tree could test, whether or not the user has set them aside. */
export function featureColumns(columns, form) {
  const others = ROLES.map((role) => form[role]);
  return columns.filter(({ name, left_out }) => !left_out && !others.includes(name));
}

const isSet = (value) => ![undefined, null, ""].includes(value) && value.length !== 0;

const whatIsSet = (record) =>
  Object.fromEntries(Object.entries(record).filter(([, v]) => isSet(v)));

/** Gives `{options, problems}`. A number that cannot be read is a problem, and is left out. */
export function optionsOf(whole, dataset) {
  const { aim, features, error_costs, namesTarget, inherited = [], ...form } = whole;
  const problems = [];

  function number(text, rules, label, isNeeded = false) {
    const { value, problem } = readNumber(text, rules);
    if (problem || (isNeeded && value === undefined)) {
      problems.push(`${label}: ${problem ?? "Give a number."}`);
    }
    return value;
  }

  const typed = { ...form, min_recall: aim === "recall" ? form.min_recall : "" };
  const numbers = Object.entries(NUMBERS).map(([name, rules]) => [
    name,
    number(typed[name], rules, `“${LABELS[name]}”`, name === "min_recall" && aim === "recall"),
  ]);
  const offered = featureColumns(dataset.columns, form).map(({ name }) => [
    name,
    named(features, name) ?? {},
  ]);
  const { label, unit } = (namesTarget && named(features, form.target)) || {};
  const settings = [...offered, [form.target, { label, unit }]]
    .filter(([, { ignored }]) => !ignored)
    .map(([name, { ignored, cost, fixed, ...others }]) => [
      name,
      whatIsSet({ ...others, fixed: fixed || null, cost: number(cost, AMOUNT, `Cost of ${name}`) }),
    ])
    .filter(([, given]) => Object.keys(given).length);
  const costs = () =>
    error_costs.map((row) => ({ ...row, cost: number(row.cost, AMOUNT, "An error cost", true) }));
  const options = whatIsSet({
    dataset_id: dataset.id,
    ...form,
    ...Object.fromEntries(numbers),
    objective: { label: form.objective, risk: "log_loss" }[aim],
    error_costs: aim === "label" ? costs() : null,
    ignore: offered.filter(([, { ignored }]) => ignored).map(([name]) => name),
    features: settings.length ? Object.fromEntries(settings) : null,
  });
  // What the user has cleared in the form must not come back from the earlier job.
  const cleared = form.like ? inherited.filter((name) => !(name in options)) : [];
  return {
    options: { ...options, ...Object.fromEntries(cleared.map((n) => [n, null])) },
    problems,
  };
}

/** The columns that the form has settings for, and that the dataset lacks or leaves out. */
export function lostColumns({ features }, { columns }) {
  const isThere = (name) => columns.some((column) => column.name === name && !column.left_out);
  return Object.keys(features).filter((name) => !isThere(name));
}

function formOf({ ignore = [], features = {}, error_costs, objective, ...options }) {
  const aim = options.min_recall ? "recall" : objective === "log_loss" ? "risk" : "label";
  const numbers = Object.entries(NUMBERS)
    .filter(([name]) => isSet(options[name]))
    .map(([name, { percent }]) => [name, (percent ? asPercent : String)(options[name])]);
  const settings = new Map(
    Object.entries(features).map(([name, { cost, ...others }]) => [
      name,
      { ...whatIsSet(others), cost: String(cost || "") },
    ]),
  );
  for (const name of ignore) settings.set(name, { ...settings.get(name), ignored: true });
  return {
    ...BLANK,
    ...whatIsSet(options),
    ...Object.fromEntries(numbers),
    aim,
    objective: aim === "label" && !error_costs ? objective : "",
    error_costs: (error_costs ?? []).map((row) => ({ ...row, cost: String(row.cost) })),
    features: Object.fromEntries(settings),
  };
}

/** Fills in a dataset's form as for `job`. Release 0.1.0 kept only the resolved options. */
export function fillFormLike(job, datasetId, changes = {}) {
  const { outcome, positive_class, options } = job;
  const earlier = {
    ...(job.given_options ?? options),
    outcome,
    positive_class,
    horizon: options.horizon,
  };
  const inherited = Object.keys(whatIsSet(earlier));
  stateOf(datasetId)[1]({
    form: { ...formOf({ ...earlier, ...changes }), like: job.id, inherited },
  });
}

export function runAgain(job, changes) {
  const [, setPending] = pendingReading(job.dataset_id);
  setPending(null);
  fillFormLike(job, job.dataset_id, { job_name: job.name, ...changes });
  go(withQuery(path`#/datasets/${job.dataset_id}`, { from: job.id }));
}
