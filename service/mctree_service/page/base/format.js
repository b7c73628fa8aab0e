// Numbers and times, as the page writes them.

import { metricNamed } from "./vocabulary.js";

// The service's own sentences are English, so numbers beside them are too.
const LOCALE = "en-US";
const THREE_PLACES = { minimumFractionDigits: 3, maximumFractionDigits: 3 };

export const ROW_SETS = { test: "test", validation: "validation", train: "training" };

export const count = (n) => n.toLocaleString(LOCALE, { maximumFractionDigits: 1 });

export const counted = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

export const leaves = (n) => counted(n, "leaf", "leaves");

export const percent = (share, digits = 1) =>
  Number.isFinite(share) ? `${(100 * share).toFixed(digits)}%` : "–";

export const rounded = (x) =>
  Number.isFinite(x) ? x.toLocaleString(LOCALE, { maximumSignificantDigits: 4 }) : "–";

export const decimals = (x) => (Number.isFinite(x) ? x.toLocaleString(LOCALE, THREE_PLACES) : "–");

const FORMATS = { percent, decimals, amount: rounded };

export const figure = (metric, value) => FORMATS[metricNamed(metric).format](value);

/** A difference between two figures, with its sign. That of percentages is in points. */
export function signed(metric, difference) {
  if (!Number.isFinite(difference)) return figure(metric, null);
  const size = figure(metric, Math.abs(difference)).replace("%", "");
  return difference ? `${difference < 0 ? "−" : "+"}${size}` : size;
}

/** An interval's ends, or nothing if either is unknown. `write` gives the text of a number. */
export const between = (ends, write) =>
  ends?.every(Number.isFinite) ? ends.map((end) => write(end)).join(" to ") : "";

export const listed = (items) => new Intl.ListFormat(LOCALE).format(items);

/** A tree's `threshold`, which is one risk or several. */
export const cutOffs = (threshold) => listed([threshold].flat().map((risk) => percent(risk)));

/** What a job or a dataset is called. */
export const titleOf = ({ name, options }) =>
  name ?? (options ? `Predicting ${options.target}` : "Unnamed table");

export function moment(iso) {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export const duration = (seconds) =>
  seconds < 100 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
