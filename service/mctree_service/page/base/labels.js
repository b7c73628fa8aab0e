// What the page calls each of the API's options: on its field, in a job's summary, and in messages.

import { vocabulary } from "./vocabulary.js";

export const LABELS = {
  target: "Column to predict",
  outcome: "Kind of outcome",
  exposure_column: "Exposure column",
  event_column: "Status column",
  event_value: "Status of the event",
  horizon: "Horizon",
  positive_class: "Event",
  min_recall: "Events to catch (%)",
  job_name: "Name of the job",
  method: "Method",
  objective: "Objective",
  weight_column: "Weight column",
  count_column: "Cases in each row",
  group_column: "Group column",
  like: "Start from",
  test_fraction: "Rows kept for testing (%)",
  test_dataset_id: "Test on",
  max_leaves: "Most leaves",
  min_leaves: "Fewest leaves",
  max_depth: "Most questions",
  min_leaf_rows: "Fewest rows in a leaf",
  min_leaf_share: "Smallest leaf (%)",
  order_column: "Test on the latest by",
  alternatives: "Alternatives",
  iterations: "Iterations",
  time_limit_s: "Time limit in seconds",
  seed: "Seed",
  teacher: "Teacher",
  uct: "Settings of uct",
  ignore: "Ignore",
  error_costs: "Error costs",
  max_feature_cost: "Most feature cost",
  exclude_features: "Do without features",
  start_tree: "Fixed top",
  monotone: "Direction",
  levels: "Order",
  fixed: "Fixed",
  cost: "Cost",
  label: "Label",
  unit: "Unit",
  reason_code: "Reason code",
  dataset_id: "Rows",
  by: "Break down by",
  include_training_rows: "Include training rows",
  allow_absent_columns: "Take absent columns as missing",
  against: "Compare with",
  id_column: "Case id column",
  keep_days: "Days to keep",
  role: "Role",
  threshold: "Cut-off",
  note: "Note",
  tree: "The tree",
  parent_id: "The tree’s parent",
  folds: "Folds",
  repeats: "Repeats",
  reasons_for: "Give reasons for",
  kinds: "Kind",
  delimiter: "Column separator",
  decimal: "Decimal mark",
  date_order: "Order in dates",
  quote: "Quotes",
  latest_year: "Latest year",
  utc_offset: "Hours ahead of UTC",
  skip_rows: "Rows to drop under the header",
  repeated_names: "Repeated column names",
  header_row: "Header row",
  footer_rows: "Rows to drop at the end",
  encoding: "Encoding",
  sheet: "Sheet",
  missing_values: "Values that mean missing",
  merge_spellings: "Spellings that differ in case",
};

/** The wording of the values of those options that have only a few. */
export const CHOICES = {
  kinds: { numeric: "Number", categorical: "Category", date: "Date" },
  delimiter: { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space" },
  quote: { double: 'Double: "a, b"', single: "Single: 'a, b'" },
  decimal: { ".": "Point: 1,234.5", ",": "Comma: 1.234,5" },
  date_order: { dmy: "Day, month, year", mdy: "Month, day, year", ymd: "Year, month, day" },
  repeated_names: { number: "Are numbered" },
  merge_spellings: { false: "Stay apart" },
  group_column: { false: "None: split by row" },
  alternatives: { true: "Search for them", false: "Off" },
  teacher: { auto: "Where it helps", off: "Off" },
};

/** `level` is what the outcome calls the number that a direction moves. */
export const directionsOf = ({ level }) => ({
  increasing: `Raises the ${level}`,
  decreasing: `Lowers the ${level}`,
});

/** For a select: the choice of none, worded as `unset`, then the option's values. */
export const choicesOf = (name, unset) => Object.entries({ "": unset, ...CHOICES[name] });

export const valueInWords = (name, value) => CHOICES[name]?.[value] ?? String(value);

const MENTION = new RegExp(
  [
    /(?<!\w)(?<mark>['"]).*?\k<mark>(?!\w)/, // a user's own text, which stays
    /(?<=^|\. )(?:features\.(?<column>[^:]+)\.)?(?<field>\w+)(?:\.(?<row>\d+))?(?:\.\w+)?(?=: )/, // "features.age.cost: ..."
    // A plain word is an option only where it is to be set, or where something is to go in it.
    /(?<option>\w+_\w+|(?<=\b[Ss]et )\w+)(?<values> to \w+(?: or \w+)*)?/,
    /(?<= (?:in|out of) )(?<list>kinds|levels|ignore)\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const NODE_PLACE = /^(?:start_)?tree((?:\.\w+)*) \(node \d+\): /;
const BRANCHES = { yes: "first", no: "second" };

/** "tree.no.yes (node 6): " names a place in a tree's JSON. */
function placeInWords(_, steps) {
  const branches = steps.split(".").flatMap((step) => BRANCHES[step] ?? []);
  if (!branches.length) return "At the top of the tree: ";
  return `In the ${branches.join(" branch, then the ")} branch: `;
}

export const withoutPlace = (message) => message.replace(NODE_PLACE, "");

const valuesOf = (option) =>
  option === "outcome"
    ? Object.fromEntries((vocabulary.outcomes ?? []).map(({ name, title }) => [name, title]))
    : (CHOICES[option] ?? {});

function mentionInWords(mention, ...found) {
  const { column, field, row, list, option = field ?? list, values = "" } = found.at(-1);
  if (!Object.hasOwn(LABELS, option)) return mention;
  const choices = valuesOf(option);
  const worded = (value) => (Object.hasOwn(choices, value) ? `“${choices[value]}”` : value);
  const which = `${column ? ` of ${column}` : ""}${row ? `, number ${Number(row) + 1}` : ""}`;
  return `“${LABELS[option]}”${which}${values.replace(/\w+/g, worded)}`;
}

/** A message of the service's, with the page's labels in place of the API's names. */
export const inPageWords = (message) =>
  message
    .replace(/^No (\w+) has the id .*/s, "There is no such $1. It may have been deleted.")
    .replace(NODE_PLACE, placeInWords)
    .replace(MENTION, mentionInWords);
