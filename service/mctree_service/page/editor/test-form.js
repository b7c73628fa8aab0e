// The form for one test: a new split, or a change to one.

import { html } from "../base/libraries.js";
import { readNumber } from "../base/numbers.js";
import {
  asChoices,
  binder,
  Checkbox,
  NumberField,
  SelectField,
  TextField,
} from "../controls/fields.js";
import { columnTitle, seenRange } from "../tree/readable.js";
import { nodeAt, replaced } from "./draft.js";
import { TypedForm } from "./typed-form.js";

const GAP_CHOICES = [
  ["", "The default way"],
  ["yes", "To the first branch"],
  ["no", "To the second branch"],
];

const CAUTION = ", or to the riskier branch if training had none here";

const valueTest = ({ kind }) => (kind === "categorical" ? "in" : "<");

const blankTest = (column) => ({
  feature: column.name,
  op: valueTest(column),
  threshold: "",
  values: [],
});

function testOf({ feature, op, threshold, values, missing }, column) {
  if (op === "missing") return { feature, op };
  const common = { feature, op, missing: missing || undefined };
  if (op === "in") {
    if (!values.length) throw new Error("Choose at least one category.");
    return { ...common, values };
  }
  const { value, problem } =
    column.kind === "date" ? { value: threshold.trim() || undefined } : readNumber(threshold);
  if (value === undefined) throw new Error(`Threshold: ${problem ?? "Give a value."}`);
  return { ...common, threshold: value };
}

/** A scale is cut once, so the choice is of the last level in the first branch. */
function LevelCut({ column: { categories }, value: values, onChange }) {
  const isUpper = values.length > 0 && !values.includes(categories[0]);
  const cut = (level) => {
    const at = categories.indexOf(level);
    onChange(isUpper ? categories.slice(at) : categories.slice(0, at + 1));
  };
  const inOrder = categories.filter((level) => values.includes(level));
  const offered = asChoices(isUpper ? categories.slice(1) : categories.slice(0, -1));
  return html`
    <${SelectField} label=${isUpper ? "At least" : "At most"}
      value=${inOrder.at(isUpper ? 0 : -1) ?? ""}
      choices=${values.length ? offered : [["", "Choose a level"], ...offered]} onChange=${cut} />`;
}

function Categories({ column, value: values, onChange }) {
  const box = (category) => {
    const others = values.filter((other) => other !== category);
    return html`
      <${Checkbox} label=${String(category)} value=${values.includes(category)}
        onChange=${(isIn) => onChange(isIn ? [...others, category] : others)} />`;
  };
  return html`
    <fieldset class="choices" aria-label="Categories">${column.categories.map(box)}</fieldset>`;
}

function Operand({ column, op, bind }) {
  if (op === "in")
    return html`
      <${column.ordered ? LevelCut : Categories} column=${column} ...${bind("values")} />`;
  const control = column.kind === "date" ? TextField : NumberField;
  return html`<${control} label="Threshold" help=${seenRange(column)} ...${bind("threshold")} />`;
}

/** The test of the node that `steps` lead to. A job with a floor on recall `isCautious`. */
export function TestForm({ features, steps, editing, isCautious }) {
  const { test } = nodeAt(editing.draft.root, steps);
  const applied = test
    ? { values: [], ...test, threshold: String(test.threshold ?? "") }
    : blankTest(features[0]);
  const columnNamed = (name) => features.find((feature) => feature.name === name);

  function changesOf(typed, { root }) {
    const { yes = {}, no = {} } = nodeAt(root, steps);
    const split = { test: testOf(typed, columnNamed(typed.feature)), yes, no };
    return { root: replaced(root, steps, split) };
  }

  function fields(typed, setTyped) {
    const bind = binder(typed, (changed) => setTyped({ ...typed, ...changed }));
    const column = columnNamed(typed.feature);
    const claim = { numeric: "is below", date: "is before", categorical: "is among" }[column.kind];
    const operands = html`
      <${Operand} column=${column} op=${typed.op} bind=${bind} />
      <${SelectField} label="Missing values go" choices=${GAP_CHOICES} ...${bind("missing")}
        help="By default with most rows${isCautious ? CAUTION : ""}." />`;
    return html`
      <${SelectField} label="Column"
        choices=${features.map((feature) => [feature.name, columnTitle(feature)])}
        value=${typed.feature} onChange=${(name) => setTyped(blankTest(columnNamed(name)))} />
      <${SelectField} label="First branch, if it" ...${bind("op")}
        choices=${[[valueTest(column), claim], ["missing", "is missing"]]} />
      ${typed.op !== "missing" && operands}`;
  }

  return html`
    <${TypedForm} submit=${test ? "Apply" : "Split"} applied=${applied} changesOf=${changesOf}
      editing=${editing}>${fields}<//>`;
}
