// A dataset's columns as they were read, and the form that corrects them.

import { actionForm, badge, field, folded, hint, select, table } from "../base/controls.js";
import { el } from "../base/dom.js";
import { count, percent } from "../base/format.js";
import { path } from "../base/route.js";
import { readingFields, upload, uploadedFiles } from "./upload.js";

const KINDS = [
  ["numeric", "Number"],
  ["categorical", "Category"],
  ["date", "Date"],
];

function columnsTable(dataset, onKind) {
  const warned = new Set(dataset.warnings.map(({ column }) => column));
  const name = (column) => [
    el("span.name", {}, column.name),
    warned.has(column.name) && [" ", badge("see warning", "warning")],
  ];
  const kind = (column) =>
    select(
      column.left_out ? [["", "Left out"], ...KINDS] : KINDS,
      column.left_out ? "" : column.kind,
      {
        "aria-label": `Read ${column.name} as`,
        title: column.left_out,
        onchange: ({ target }) => onKind(column.name, target.value),
      },
    );
  const gaps = ({ n_missing }) =>
    n_missing ? `${count(n_missing)} (${percent(n_missing / dataset.n_rows)})` : "–";
  const examples = (column) => el("span.examples", {}, column.examples.map(String).join(" · "));
  return table(
    "Columns",
    [
      { title: "Column", cell: name },
      { title: "Kind", cell: kind },
      { title: "Distinct", cell: (column) => count(column.n_distinct), numeric: true },
      { title: "Gaps", cell: gaps, numeric: true },
      { title: "Examples", cell: examples },
    ],
    dataset.columns,
  );
}

/** `onCorrecting()` is called at the first change, which counts only once the file is read again. */
export function columnsEditor(dataset, onCorrecting) {
  const kinds = new Map(Object.entries(dataset.overrides.kinds ?? {}));
  const reading = readingFields(dataset.overrides);
  const file = uploadedFiles.get(dataset.id);
  const chooser = el("input", { type: "file", required: true });

  async function readAgain() {
    const overrides = {
      ...reading.read(),
      ...(kinds.size && { kinds: Object.fromEntries(kinds) }),
    };
    const corrected = await upload(file ?? chooser.files[0], overrides);
    location.hash = path`#/datasets/${corrected.id}`;
  }

  const corrections = folded(
    "Correct how the file is read",
    actionForm(
      "Read the file again",
      readAgain,
      reading.element,
      !file &&
        field(
          "The file",
          chooser,
          `The service keeps only the table, so choose ${dataset.name ?? "the file"} again.`,
        ),
      hint("This makes a new dataset, with these settings and the kinds that you chose above."),
    ),
  );
  corrections.addEventListener("change", onCorrecting);

  function changeKind(name, kind) {
    if (kind) kinds.set(name, kind);
    else kinds.delete(name);
    corrections.open = true;
    onCorrecting();
  }

  return [columnsTable(dataset, changeKind), corrections];
}
