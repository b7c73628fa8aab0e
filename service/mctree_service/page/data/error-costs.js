// The list of what each kind of mistake costs.

import { field, numberInput } from "../base/controls.js";
import { el, fill } from "../base/dom.js";

/** `suggestClassesOf(column)` follows the target. `read()` gives the job's `error_costs`. */
export function errorCosts(onChange) {
  const suggestions = el("datalist", { id: "known-classes" });
  const list = el("div.stack");
  const addButton = el("button", { type: "button", onclick: addRow }, "Add an error cost");
  const rows = new Set();
  let knownClasses = [];

  function addRow() {
    const classInput = () =>
      el("input", { required: true, list: suggestions.id, autocomplete: "off" });
    const cost = numberInput({ required: true, min: 0, step: "any" });
    const row = { actual: classInput(), predicted: classInput(), cost };
    const element = el(
      "div.fields.error-cost",
      {},
      field("When the truth is", row.actual),
      field("and the tree says", row.predicted),
      field("it costs", cost),
      el("button.quiet", { type: "button", onclick: removeRow }, "Remove"),
    );

    function removeRow() {
      rows.delete(row);
      element.remove();
      addButton.focus();
      onChange();
    }

    rows.add(row);
    list.append(element);
    row.actual.focus();
    onChange();
  }

  function suggestClassesOf(column) {
    knownClasses = column?.examples ?? [];
    fill(
      suggestions,
      knownClasses.map((label) => el("option", { value: String(label) })),
    );
  }

  const typed = ({ value }) => knownClasses.find((label) => String(label) === value) ?? value;
  const read = () =>
    [...rows].map((row) => ({
      actual: typed(row.actual),
      predicted: typed(row.predicted),
      cost: row.cost.valueAsNumber,
    }));

  const element = el("div.stack", {}, list, el("div.row", {}, addButton), suggestions);
  return { element, suggestClassesOf, read };
}
