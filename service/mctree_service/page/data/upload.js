// Sends a file to the service, with the user's corrections of how to read it.

import { post } from "../base/api.js";
import { field, numberInput, select } from "../base/controls.js";
import { el } from "../base/dom.js";

/** By dataset id. A correction sends the file again, since the service keeps only the table. */
export const uploadedFiles = new Map();

export function fileForm(file, overrides = {}) {
  const form = new FormData();
  form.append("file", file);
  for (const [name, value] of Object.entries(overrides)) {
    form.append(name, typeof value === "object" ? JSON.stringify(value) : value);
  }
  return form;
}

export async function upload(file, overrides) {
  const dataset = await post("/datasets", fileForm(file, overrides));
  uploadedFiles.set(dataset.id, file);
  return dataset;
}

/** The fields for reading a file. `read()` gives those that are set. */
export function readingFields(overrides = {}) {
  const choose = (name, ...choices) =>
    select([["", "Detect"], ...choices], String(overrides[name] ?? ""), { name });
  const typed = (name) => ({ name, placeholder: "Detect", value: overrides[name] });
  const rows = (name) => numberInput({ ...typed(name), min: 0 });
  const missing = el("input", {
    value: overrides.missing_values?.join("; "),
    placeholder: "Detect",
  });
  const element = el(
    "div.fields",
    {},
    field(
      "Column separator",
      choose(
        "delimiter",
        [",", "Comma"],
        [";", "Semicolon"],
        ["\t", "Tab"],
        ["|", "Bar"],
        [" ", "Space"],
      ),
    ),
    field("Decimal mark", choose("decimal", [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"])),
    field(
      "Order in dates",
      choose(
        "date_order",
        ["dmy", "Day, month, year"],
        ["mdy", "Month, day, year"],
        ["ymd", "Year, month, day"],
      ),
    ),
    field("Header row", rows("header_row"), "0 if the columns have no names."),
    field("Rows to drop at the end", rows("footer_rows")),
    field("Encoding", el("input", typed("encoding"))),
    field("Sheet", el("input", typed("sheet"))),
    field("Values that mean a gap", missing, "Separate them with semicolons."),
    field(
      "Spellings that differ in case",
      select(
        [
          ["", "Are one value"],
          ["false", "Stay apart"],
        ],
        String(overrides.merge_spellings),
        { name: "merge_spellings" },
      ),
    ),
  );

  function read() {
    const set = [...element.querySelectorAll("[name]")].filter(({ value }) => value);
    const gaps = missing.value
      .split(";")
      .map((text) => text.trim())
      .filter(Boolean);
    return {
      ...Object.fromEntries(set.map(({ name, value }) => [name, value])),
      ...(gaps.length && { missing_values: gaps }),
    };
  }

  return { element, read };
}
