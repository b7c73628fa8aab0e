// The form that starts a job.

import { get } from "../base/api.js";
import { counted, listed, moment, titleOf } from "../base/format.js";
import { CHOICES, choicesOf, LABELS } from "../base/labels.js";
import { html, useLayoutEffect, useRef } from "../base/libraries.js";
import { useAction, useFetched } from "../base/loading.js";
import { asked, go, path, rememberAmong } from "../base/state.js";
import { methodNamed, objectiveNamed, outcomeNamed, vocabulary } from "../base/vocabulary.js";
import { ActionForm } from "../controls/actions.js";
import { Curl } from "../controls/code.js";
import { binder, NumberField, SelectField, TextField } from "../controls/fields.js";
import { Folded } from "../controls/layout.js";
import { Failure, Notice } from "../controls/notices.js";
import { columnChoices, DatasetField, valuesRoute } from "../data/datasets.js";
import { withMeaningsOf } from "../data/reading.js";
import { countTests } from "../editor/draft.js";
import { Aim, EventField } from "./aim.js";
import { ErrorCosts } from "./error-costs.js";
import { Features } from "./features.js";
import { ExposureField, FollowUpFields, OutcomeField } from "./outcome.js";
import {
  fillFormLike,
  lostColumns,
  NUMBERS,
  optionsOf,
  suitedTo,
  targetFields,
  trainingForm,
} from "./state.js";
import { submitJob } from "./submit.js";

const MOST_JOBS_OFFERED = 100;
const ROW_COLUMNS = ["weight_column", "count_column", "group_column"];

// The aim, or an error cost, chooses these.
const isImplied = (name) => name === "cost" || vocabulary.risk_objectives.includes(name);

/** Says what the chosen method cannot do. The user decides which of the two gives way. */
function MethodConflict({ options }) {
  const method = methodNamed(options.method);
  if (!method) return null;
  const given = [options, ...Object.values(options.features ?? {})].flatMap(Object.keys);
  const special = vocabulary.methods.flatMap((other) => other.options);
  const lacking = [...new Set(given)]
    .filter((name) => special.includes(name) && !method.options.includes(name))
    .filter((name) => options[name] !== false)
    .map((name) => `“${LABELS[name]}”`);
  if (options.objective && !method.objectives.includes(options.objective)) {
    lacking.push(`the objective “${objectiveNamed(options.objective).title}”`);
  }
  if (!lacking.length) return null;
  return html`
    <${Notice} tone="warning">
      The ${method.title} method does not take ${listed(lacking)}. Choose another method, or do
      without.
    <//>`;
}

/** An option that came with an earlier job, and has no field. */
const Carried = ({ onDrop, children }) => html`
  <div class="row aside">
    <span>${children}</span>
    <button type="button" class="quiet" onClick=${onDrop}>Remove</button>
  </div>`;

/** Fills in the form from a job that predicted one of this dataset's columns. */
function EarlierJob({ dataset, corrections, form: { like = "", job_name: name }, onDrop }) {
  const jobs = useFetched(`/jobs?limit=${MOST_JOBS_OFFERED}`).value?.items ?? [];
  const offered = jobs.filter((job) => dataset.columns.some((c) => c.name === job.options.target));
  const choice = (job) => [
    job.id,
    `${titleOf(job)} (${job.dataset_name ?? "no name"}, ${moment(job.created_at)})`,
  ];
  const choosing = useAction(async (id) => {
    if (!id) return onDrop();
    const job = offered.find((job) => job.id === id);
    const { overrides } = await get(path`/datasets/${job.dataset_id}`);
    fillFormLike(job, dataset.id, { job_name: name });
    corrections.adopt(withMeaningsOf(overrides, corrections.reading, dataset.columns));
  });
  return html`
    <${SelectField} label=${LABELS.like} value=${like} onChange=${choosing.run}
      help="An earlier job’s options, event, missing values and column kinds."
      choices=${[["", "No earlier job"], ...offered.map(choice)]} />
    <${Failure} error=${choosing.error} />`;
}

function Advanced({ dataset, form, bind, outcome, classes }) {
  const select = (name, choices, help) =>
    html`<${SelectField} label=${LABELS[name]} choices=${choices} help=${help} ...${bind(name)} />`;
  const number = (name, placeholder, help) => html`
    <${NumberField} label=${LABELS[name]} rules=${NUMBERS[name]} placeholder=${placeholder}
      help=${help} ...${bind(name)} />`;
  const columns = columnChoices(dataset, "None");
  const ordered = dataset.columns.filter(({ kind }) => kind !== "categorical");
  const orders = columnChoices({ columns: ordered }, "None: rows at random");
  const searches = [["", "Default"], ...[true, false].map((on) => [on, CHOICES.alternatives[on]])];
  const groups = columnChoices(dataset, "A repeating identifier, if any").toSpliced(1, 0, [
    false,
    CHOICES.group_column.false,
  ]);
  const methods = vocabulary.methods
    .filter(({ outcomes }) => outcomes.includes(outcome.name))
    .map(({ name, title }) => [name, title]);
  const objectives = outcome.objectives
    .filter((name) => !isImplied(name))
    .map((name) => [name, objectiveNamed(name).title]);
  const method = methodNamed(form.method) ?? vocabulary.methods[0];
  const methodField = html`
    <${SelectField} label=${LABELS.method} choices=${methods} ...${bind("method")}
      value=${method.name} help=${method.about} />`;
  const labelling = form.aim === "label" && outcome.options.includes("error_costs");
  return html`
    <div class="fields">
      ${methods.length > 1 && methodField}
      ${labelling && select("objective", [["", "Default"], ...objectives])}
      ${select("weight_column", columns, "How much each row matters beside the others.")}
      ${select("count_column", columns, "How many identical cases each row is.")}
      ${select("group_column", groups, "One person’s rows all train, or all test.")}
      <${DatasetField} label=${LABELS.test_dataset_id} none="Rows of this dataset"
        ...${bind("test_dataset_id")} />
      ${number("test_fraction", "20", "0 trains on every row.")}
      ${select("order_column", orders, "The latest rows by this column are the test rows.")}
      ${number("max_leaves", "64")}
      ${number("max_depth", "Default", "In a row, for any one case.")}
      ${number("min_leaf_rows", "Default")}
      ${number("min_leaf_share", "No floor", "Of the training rows, by any weight or exposure.")}
      ${number("max_feature_cost", "No cap", "For any one case.")}
      ${number("iterations", "Default", "More make a longer search.")}
      ${number("time_limit_s", "300")}
      ${number("seed", "0")}
      ${select("teacher", choicesOf("teacher", "Default"), "Synthetic rows steady the search.")}
      ${select("alternatives", searches, "Also searches without each main column.")}
    </div>
    ${labelling && html`<${ErrorCosts} classes=${classes} ...${bind("error_costs")} />`}`;
}

export function TrainingForm({ dataset, corrections }) {
  const [kept, change] = trainingForm(dataset);
  const target = dataset.columns.find(({ name }) => name === kept.target);
  const values = useFetched(target ? valuesRoute(dataset.id, target.name) : null);
  const classes = values.value?.items ?? [];
  // Without a choice, the job names no outcome and the service makes the one that it suggested.
  const known = outcomeNamed(kept.outcome || values.value?.outcome);
  const outcome = known ?? vocabulary.outcomes[0];
  const takes = (option) => known?.options.includes(option);
  const form = suitedTo(known, kept);
  const bind = binder(form, change);
  const { options, problems } = optionsOf(form, dataset);
  const origin = useRef();
  useLayoutEffect(() => {
    if (asked("from")) origin.current.scrollIntoView({ block: "center" });
  }, []);

  async function train() {
    if (problems.length) throw new Error(problems.join(" "));
    return submitJob(options).catch((error) => {
      const asksForColumn = ROW_COLUMNS.some((name) => error.message.includes(name));
      if (asksForColumn) rememberAmong("open", "advanced", true);
      throw error;
    });
  }

  const targets = columnChoices(dataset, "Choose a column");
  const lost = lostColumns(form, dataset);
  return html`
    <${ActionForm} submit="Train" deliberate work=${train}
      then=${({ id }) => go(path`#/jobs/${id}`)}>
      <div ref=${origin} class="fields close">
        <${SelectField} label=${LABELS.target} choices=${targets} required value=${form.target}
          onChange=${(target) => change(targetFields(dataset, target))} />
        ${
          target &&
          html`<${OutcomeField} target=${target} outcome=${known} values=${values}
            ...${bind("outcome")} />`
        }
        ${
          takes("positive_class") &&
          html`<${EventField} classes=${classes} options=${options} ...${bind("positive_class")} />`
        }
        ${
          takes("exposure_column") &&
          html`<${ExposureField} dataset=${dataset} target=${target} ...${bind("exposure_column")} />`
        }
        ${
          takes("event_column") &&
          html`<${FollowUpFields} dataset=${dataset} target=${target} form=${form} change=${change}
            bind=${bind} />`
        }
        <${TextField} label=${LABELS.job_name} placeholder="Optional" ...${bind("job_name")} />
        <${EarlierJob} dataset=${dataset} corrections=${corrections} form=${form}
          onDrop=${() => change({ like: "" })} />
      </div>
      ${
        lost.length > 0 &&
        html`<${Notice} tone="warning">
          This table lacks or leaves out ${listed(lost)}. What you set there is not used.
        <//>`
      }
      ${takes("min_recall") && html`<${Aim} form=${form} bind=${bind} />`}
      ${
        form.start_tree &&
        html`<${Carried} onDrop=${() => change({ start_tree: null })}>
          Every tree starts with the ${counted(countTests(form.start_tree), "test")} that you fixed.
        <//>`
      }
      ${
        form.uct &&
        html`<${Carried} onDrop=${() => change({ uct: null })}>
          ${LABELS.uct}: ${JSON.stringify(form.uct)}
        <//>`
      }
      <${Folded} name="features" title="What you know about the columns">
        <${Features} dataset=${dataset} form=${form} outcome=${outcome}
          onChange=${bind("features").onChange} />
      <//>
      <${Folded} name="advanced" title="Advanced options">
        <${Advanced} dataset=${dataset} form=${form} bind=${bind} outcome=${outcome}
          classes=${classes} />
        <${Curl} method="POST" route="/jobs" body=${options} />
      <//>
      <${MethodConflict} options=${options} />
    <//>`;
}
