// The training options that are set column by column.

import { numberInput, table } from "../base/controls.js";
import { el } from "../base/dom.js";

function inputsFor(name) {
  const labelled = (what) => ({ "aria-label": `${what} ${name}` });
  return {
    name,
    use: el("input", { type: "checkbox", checked: true, ...labelled("Use") }),
    fixed: el("input", { type: "checkbox", ...labelled("Never suggest changing") }),
    cost: numberInput({
      min: 0,
      step: "any",
      placeholder: 0,
      class: "short",
      ...labelled("Cost of"),
    }),
    label: el("input", labelled("Label of")),
    unit: el("input.short", labelled("Unit of")),
    reason_code: el("input.short", labelled("Reason code of")),
  };
}

function settingsOf(row) {
  const texts = ["label", "unit", "reason_code"].map((name) => [name, row[name].value.trim()]);
  const settings = [...texts, ["cost", row.cost.valueAsNumber], ["fixed", row.fixed.checked]];
  return settings.filter(([, value]) => value);
}

/** `offerAllBut(names)` hides the columns that are no features. `read()` gives the job's options. */
export function featureSettings(columns) {
  const rows = columns.filter((column) => !column.left_out).map(({ name }) => inputsFor(name));
  const column = (title, name) => ({ title, cell: (row) => row[name] });
  const element = table(
    "Features",
    [
      { title: "Column", cell: (row) => el("span.name", {}, row.name) },
      column("Use", "use"),
      column("Fixed", "fixed"),
      column("Cost", "cost"),
      column("Label", "label"),
      column("Unit", "unit"),
      column("Reason code", "reason_code"),
    ],
    rows,
  );
  let offered = rows;

  function offerAllBut(names) {
    for (const row of rows) row.use.closest("tr").hidden = names.includes(row.name);
    offered = rows.filter((row) => !names.includes(row.name));
  }

  function read() {
    const ignore = offered.filter((row) => !row.use.checked).map((row) => row.name);
    const features = offered
      .filter((row) => row.use.checked && settingsOf(row).length)
      .map((row) => [row.name, Object.fromEntries(settingsOf(row))]);
    return {
      ...(ignore.length && { ignore }),
      ...(features.length && { features: Object.fromEntries(features) }),
    };
  }

  return { element, offerAllBut, read };
}
