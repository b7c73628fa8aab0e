// How a file is read. A `reading` holds the text of each field, and `overrides` are the API's form.

import { CHOICES, choicesOf, LABELS, valueInWords } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { tabState } from "../base/state.js";
import { binder, SelectField, TextField } from "../controls/fields.js";

const EVERY_COLUMN = "*";

// `unset` words the choice of no override, where that is not to detect it.
const FIELDS = {
  delimiter: {},
  quote: {},
  decimal: {},
  date_order: {},
  latest_year: { help: "The latest that two digits can mean." },
  utc_offset: { help: "For times that name no clear zone." },
  header_row: { help: "0 if the columns have no names." },
  skip_rows: { help: "Such as units, or a survey’s questions." },
  footer_rows: {},
  encoding: {},
  sheet: { unset: "The largest" },
  missing_values: {
    help: "In every column. Separate them with semicolons.",
    unset: "The usual ones",
  },
  repeated_names: { unset: "Are refused" },
  merge_spellings: { unset: "Are one value" },
};

const splitList = (text) =>
  text
    .split(";")
    .map((item) => item.trim())
    .filter(Boolean);

const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

const withoutEmpty = (record) =>
  Object.fromEntries(
    Object.entries(record)
      .filter(([, value]) => Object.keys(value).length)
      .sort(([a], [b]) => a.localeCompare(b)),
  );

const byColumn = (gapValues) =>
  Array.isArray(gapValues) ? { [EVERY_COLUMN]: gapValues } : gapValues;

export function readingOf({ kinds = {}, missing_values = [], ...overrides }) {
  const { [EVERY_COLUMN]: shared = "", ...gaps } = mapValues(byColumn(missing_values), (values) =>
    values.join("; "),
  );
  return { ...mapValues(overrides, String), missing_values: shared, kinds, gaps };
}

export function overridesOf({ kinds = {}, gaps = {}, missing_values = "", ...fields }) {
  const gapValues = withoutEmpty(mapValues({ ...gaps, [EVERY_COLUMN]: missing_values }, splitList));
  return withoutEmpty({ ...fields, kinds: withoutEmpty(kinds), missing_values: gapValues });
}

/** The reading that the user has typed for a dataset and not used yet, and its setter. */
export function pendingReading(datasetId) {
  const [{ reading }, keep] = tabState(`corrections:${datasetId}`);
  return [reading, (reading) => keep({ reading })];
}

/** `reading`, with what an earlier table's overrides say of the meaning of these columns' cells. */
export function withMeaningsOf(overrides, reading, columns) {
  const { kinds, gaps, missing_values, merge_spellings, latest_year, utc_offset } =
    readingOf(overrides);
  const shared = (byName) =>
    Object.fromEntries(
      Object.entries(byName).filter(([name]) => columns.some((column) => column.name === name)),
    );
  const fields = Object.entries({ missing_values, merge_spellings, latest_year, utc_offset });
  return {
    ...reading,
    ...Object.fromEntries(fields.map(([name, text]) => [name, reading[name] || text || ""])),
    kinds: { ...shared(kinds), ...reading.kinds },
    gaps: { ...shared(gaps), ...reading.gaps },
  };
}

export function ReadingFields({ reading, onChange }) {
  const bind = binder(reading, onChange);
  const field = ([name, { help, unset = "Detect" }]) => {
    const control = CHOICES[name] ? { choices: choicesOf(name, unset) } : { placeholder: unset };
    return html`
      <${control.choices ? SelectField : TextField} label=${LABELS[name]} help=${help} ...${control}
        ...${bind(name)} />`;
  };
  return html`<div class="fields">${Object.entries(FIELDS).map(field)}</div>`;
}

/** What tells a corrected dataset from its original, or nothing if it was read as it came. */
export function correctionsText(overrides) {
  const { kinds, gaps, ...fields } = readingOf(overrides);
  return [
    ...Object.entries(withoutEmpty(fields)).map(
      ([name, text]) => `${LABELS[name]}: ${valueInWords(name, text)}`,
    ),
    ...Object.entries(kinds).map(
      ([column, kind]) => `${column} is a ${CHOICES.kinds[kind].toLowerCase()}`,
    ),
    ...Object.entries(gaps).map(([column, text]) => `${text} in ${column} is missing`),
  ].join("; ");
}
