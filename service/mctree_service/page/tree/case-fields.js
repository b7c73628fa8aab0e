// One input for each feature that a tree tests.

import { field, numberInput, select } from "../base/controls.js";
import { el } from "../base/dom.js";
import { columnTitle, withUnit } from "./readable.js";

// Each kind gives its control, and converts between the control's text and a record's value.
const KINDS = {
  numeric: () => ({ control: numberInput({ step: "any" }), parse: Number, spell: String }),
  date: ({ whole }) => ({
    control: el("input", whole ? { type: "date" } : { type: "datetime-local", step: "any" }),
    parse: String,
    // The API leaves out the time at midnight, and the control takes milliseconds at most.
    spell: (iso) => (whole || iso.includes("T") ? iso.slice(0, 23) : `${iso}T00:00`),
  }),
  categorical: ({ categories }) => {
    const choices = categories.map((category, index) => [String(index), String(category)]);
    choices.sort(([, a], [, b]) => a.localeCompare(b, undefined, { numeric: true }));
    return {
      control: select([["", ""], ...choices], ""),
      parse: (index) => categories[index],
      spell: (category) => String(categories.indexOf(category)),
    };
  },
};

function rangeHint(column) {
  return column.low === null ? null : `Seen: ${column.low} to ${withUnit(column.high, column)}`;
}

/** `read()` gives the record, with null for an empty field. `write(record)` sets the fields it names. */
export function caseFields(columns) {
  const inputs = columns.map((column) => ({ column, ...KINDS[column.kind](column) }));
  const labelled = ({ column, control }) => field(columnTitle(column), control, rangeHint(column));
  const entered = ({ control, parse }) => (control.value === "" ? null : parse(control.value));

  function write(record) {
    for (const { column, control, spell } of inputs) {
      if (!Object.hasOwn(record, column.name)) continue;
      control.value = record[column.name] === null ? "" : spell(record[column.name]);
    }
  }

  return {
    element: el("div.fields", {}, inputs.map(labelled)),
    read: () => Object.fromEntries(inputs.map((input) => [input.column.name, entered(input)])),
    write,
  };
}
