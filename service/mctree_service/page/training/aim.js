// What the user wants of the tree, and which class is the event.

import { count } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { NumberField, SelectField, Switcher } from "../controls/fields.js";
import { NUMBERS } from "./state.js";

const AIMS = [
  ["label", "Label each case", "The right answer, for rare classes as for common ones."],
  ["risk", "Rank by risk", "Groups from safest to riskiest, each with a rate to quote."],
  ["recall", "Miss at most so many", "Catch a share of the events, with the fewest false alarms."],
];

/** A recall floor or a direction means the opposite for the other class, so the user must say. */
export function EventField({ classes, options, ...field }) {
  const hasDirections = Object.values(options.features ?? {}).some(({ monotone }) => monotone);
  const isNeeded = hasDirections || "min_recall" in options;
  const usual = classes.length > 2 ? "None" : "The class with fewer rows";
  const unset = isNeeded ? "Choose a class" : usual;
  const choices = classes.map(({ value, n }) => [value, `${value} (${count(n)} rows)`]);
  return html`
    <${SelectField} label=${LABELS.positive_class} help="The class whose risk the tree gives."
      choices=${[["", unset], ...choices]} required=${isNeeded} ...${field} />`;
}

export function Aim({ form, bind }) {
  const choices = AIMS.map(([aim, title, about]) => [
    aim,
    html`<b>${title}</b> <small>${about}</small>`,
  ]);
  const recall = html`
    <${NumberField} label=${LABELS.min_recall} rules=${NUMBERS.min_recall} ...${bind("min_recall")}
      help="90 aims to miss one new event in ten." />`;
  return html`
    <div class="field">
      <span>Your aim</span>
      <${Switcher} label="Your aim" look="cards" choices=${choices} ...${bind("aim")} />
    </div>
    ${form.aim === "recall" && html`<div class="fields">${recall}</div>`}`;
}
