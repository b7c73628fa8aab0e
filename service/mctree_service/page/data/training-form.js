// The form that starts a job.

import { post } from "../base/api.js";
import { actionForm, field, folded, hint, numberInput, select } from "../base/controls.js";
import { curlSnippet } from "../base/curl.js";
import { el, fill } from "../base/dom.js";
import { METRICS } from "../base/format.js";
import { path } from "../base/route.js";
import { errorCosts } from "./error-costs.js";
import { featureSettings } from "./feature-settings.js";

const OBJECTIVE_NAMES = { ...METRICS, log_loss: "Log loss", cost: "Error cost" };
const COUNTING = ["f1_macro", "accuracy", "balanced_accuracy"];
const METHODS = {
  frontier: {
    about: "best tree of each size",
    objectives: [...COUNTING, "log_loss"],
    searches: true,
  },
  uct: { about: "the published search", objectives: COUNTING, searches: true },
  greedy: { about: "quick, by log loss", objectives: ["log_loss"] },
  c45: { about: "classic C4.5", objectives: COUNTING },
};
const MOST_CLASSES_GUESSED = 20;

/** Tables usually end with their outcome. */
function likelyTarget(columns) {
  const last = columns.at(-1);
  return last.n_distinct >= 2 && last.n_distinct <= MOST_CLASSES_GUESSED ? last.name : "";
}

function limitInputs() {
  const whole = (placeholder) => numberInput({ min: 1, placeholder });
  const amount = (placeholder) => numberInput({ min: 0, step: "any", placeholder });
  return {
    max_leaves: whole(64),
    max_depth: whole("Default"),
    min_leaf_rows: whole("Default"),
    iterations: whole("Default"),
    time_limit_s: amount(300),
    test_fraction: amount(0.2),
    seed: numberInput({ min: 0, placeholder: 0 }),
    max_feature_cost: amount("No cap"),
  };
}

export function trainingForm(dataset) {
  const { columns } = dataset;
  const names = columns.map(({ name }) => [name, name]);
  const target = select([["", "Choose a column"], ...names], likelyTarget(columns), {
    required: true,
  });
  const group = select([["", "None"], ...names], "");
  const methodChoices = Object.entries(METHODS).map(([name, { about }]) => [
    name,
    `${name}: ${about}`,
  ]);
  const method = select(methodChoices, "frontier");
  const objective = el("select");
  const limits = limitInputs();
  const features = featureSettings(columns);
  const costs = errorCosts(update);
  const costsSection = el(
    "fieldset.stack",
    {},
    el("legend", {}, "Error costs"),
    hint(
      "Say which mistakes matter more, and the search minimises their cost. Other mistakes cost 1.",
    ),
    costs.element,
  );
  const curl = curlSnippet();

  const chosenCosts = () => (costsSection.disabled ? [] : costs.read());

  function options() {
    const numbers = Object.entries(limits).filter(([, input]) => input.value && !input.disabled);
    return {
      dataset_id: dataset.id,
      target: target.value,
      ...(method.selectedIndex > 0 && { method: method.value }),
      ...(objective.selectedIndex > 0 && { objective: objective.value }),
      ...(group.value && { group_column: group.value }),
      ...(chosenCosts().length && { error_costs: chosenCosts() }),
      ...Object.fromEntries(numbers.map(([name, input]) => [name, input.valueAsNumber])),
      ...features.read(),
    };
  }

  function update() {
    costsSection.disabled = costsSection.hidden = method.value !== "frontier";
    limits.iterations.disabled = !METHODS[method.value].searches;
    const objectives = chosenCosts().length ? ["cost"] : METHODS[method.value].objectives;
    if (String(objectives) !== String([...objective.options].map(({ value }) => value))) {
      fill(
        objective,
        objectives.map((value) => el("option", { value }, OBJECTIVE_NAMES[value])),
      );
    }
    features.offerAllBut([target.value, group.value]);
    curl.show("POST", "/jobs", options());
  }

  function followTarget() {
    costs.suggestClassesOf(columns.find(({ name }) => name === target.value));
    update();
  }

  async function train() {
    const job = await post("/jobs", options());
    location.hash = path`#/jobs/${job.id}`;
  }

  const advanced = folded(
    "Advanced options",
    el(
      "div.fields",
      {},
      field("Method", method),
      field("Objective", objective),
      field("Group column", group, "Keeps one person’s rows on one side of every split."),
      field("Share of rows kept for testing", limits.test_fraction, "0 trains on every row."),
      field("Most leaves", limits.max_leaves),
      field("Most questions in a row", limits.max_depth),
      field("Fewest rows in a leaf", limits.min_leaf_rows),
      field("Iterations", limits.iterations),
      field("Time limit in seconds", limits.time_limit_s),
      field("Seed", limits.seed),
    ),
    costsSection,
    el(
      "fieldset.stack",
      {},
      el("legend", {}, "Features"),
      hint(
        "Explanations use your labels, units and reason codes, and never suggest changing a fixed feature. ",
        "A cost is what it takes to learn a value, such as the price of a blood test.",
      ),
      features.element,
      el("div.fields", {}, field("Most feature cost for one case", limits.max_feature_cost)),
    ),
    curl.element,
  );

  const form = actionForm(
    "Train",
    train,
    el("div.fields", {}, field("Column to predict", target)),
    advanced,
  );
  form.addEventListener("input", update);
  target.addEventListener("change", followTarget);
  followTarget();
  return form;
}
