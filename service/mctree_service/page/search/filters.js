// The constraints that narrow a job's trees. They live in the address, under the API's own names.

import { checkbox, field, folded, numberInput, select } from "../base/controls.js";
import { el } from "../base/dom.js";
import { currentQuery, rememberInQuery } from "../base/route.js";

const NAMES = [
  "min_leaves",
  "max_leaves",
  "max_depth",
  "max_feature_cost",
  "min_recall",
  "exclude_features",
];
const TYPING_PAUSE_MS = 250;

export function currentFilters() {
  const query = currentQuery();
  return Object.fromEntries(NAMES.map((name) => [name, query.getAll(name)]));
}

export const anySet = (filters) => Object.values(filters).some((values) => values.length);

function recallFields(classKeys, [current = ""]) {
  const colon = current.lastIndexOf(":");
  const share = colon < 0 ? null : Number((100 * current.slice(colon + 1)).toPrecision(12));
  const label = select(
    classKeys.map((key) => [key, key]),
    current.slice(0, colon),
  );
  const least = numberInput({ min: 0, max: 100, step: "any", placeholder: "Any", value: share });
  return {
    fields: [field("Catch at least (%)", least), field("of the class", label)],
    read: () => least.value && `${label.value}:${Number((least.value / 100).toPrecision(12))}`,
  };
}

export function filtersForm({ features, classKeys, hasCosts }, onChange) {
  const filters = currentFilters();
  const limit = (label, name, attributes) =>
    field(
      label,
      numberInput({ name, min: 1, placeholder: "Any", value: filters[name][0], ...attributes }),
    );
  const recall = recallFields(classKeys, filters.min_recall);
  const exclusion = (name) =>
    checkbox(name, {
      name: "exclude_features",
      value: name,
      checked: filters.exclude_features.includes(name),
    });
  const exclusions = folded("Do without features", el("div.choices", {}, features.map(exclusion)));
  exclusions.open = filters.exclude_features.length > 0;
  const clearButton = el(
    "button.quiet",
    { type: "button", onclick: clear, disabled: !anySet(filters) },
    "Clear",
  );
  const form = el(
    "form.filters.stack",
    { "aria-label": "Filters" },
    el("div.spread", {}, el("h3", {}, "Your constraints"), clearButton),
    el(
      "div.pairs",
      {},
      limit("Fewest leaves", "min_leaves"),
      limit("Most leaves", "max_leaves"),
      recall.fields,
      limit("Most questions", "max_depth"),
      hasCosts && limit("Most feature cost", "max_feature_cost", { min: 0, step: "any" }),
    ),
    exclusions,
  );
  let typing;

  function apply() {
    if (!form.isConnected || !form.checkValidity()) return;
    const entered = new FormData(form);
    const named = Object.fromEntries(NAMES.map((name) => [name, entered.getAll(name)]));
    rememberInQuery({ ...named, min_recall: recall.read(), tree: null });
    clearButton.disabled = !anySet(currentFilters());
    onChange();
  }

  function clear() {
    for (const input of form.querySelectorAll("input")) {
      if (input.type === "checkbox") input.checked = false;
      else input.value = "";
    }
    form.querySelector("input").focus();
    apply();
  }

  form.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(apply, TYPING_PAUSE_MS);
  });
  return form;
}
