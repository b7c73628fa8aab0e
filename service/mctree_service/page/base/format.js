// Numbers, times and the names of metrics, as the page words them.

// The service's own sentences are English, so numbers beside them are too.
const LOCALE = "en-US";
const FOUR_DIGITS = { minimumSignificantDigits: 4, maximumSignificantDigits: 4 };

export const METRICS = {
  f1_macro: "Macro F1",
  accuracy: "Accuracy",
  balanced_accuracy: "Balanced accuracy",
  error_cost: "Error cost a row",
};

export const ROW_SETS = { test: "test", validation: "validation", train: "training" };

export const count = (n) => n.toLocaleString(LOCALE);

export const counted = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

export const leaves = (n) => counted(n, "leaf", "leaves");

export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

export const rounded = (x) => x.toLocaleString(LOCALE, { maximumSignificantDigits: 4 });

export const isShare = (metric) => metric !== "error_cost" && metric !== "score";

export function figure(metric, value) {
  if (value === null || value === undefined) return "–";
  return isShare(metric) ? percent(value) : value.toLocaleString(LOCALE, FOUR_DIGITS);
}

/** The metrics that a set of figures has. */
export const metricsOf = (figures) =>
  Object.keys(METRICS).filter((m) => Number.isFinite(figures[m]));

export function moment(iso) {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function duration(fromIso, toIso) {
  const seconds = (new Date(toIso) - new Date(fromIso)) / 1000;
  return seconds < 100 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}
