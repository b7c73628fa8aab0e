// A dataset: check how it was read, then train on it.

import { get } from "../base/api.js";
import { card, heading, warnings } from "../base/controls.js";
import { el } from "../base/dom.js";
import { counted } from "../base/format.js";
import { path } from "../base/route.js";
import { columnsEditor } from "../data/columns.js";
import { trainingForm } from "../data/training-form.js";

export async function datasetView({ id }) {
  const dataset = await get(path`/datasets/${id}`);
  const pending = el(
    "p.notice.warning",
    { hidden: true },
    "Your corrections take effect only when you read the file again.",
  );
  const editor = columnsEditor(dataset, () => (pending.hidden = false));
  return [
    heading(dataset.name ?? "Dataset", [
      counted(dataset.n_rows, "row"),
      counted(dataset.columns.length, "column"),
    ]),
    card("Check the columns", warnings(dataset.warnings), editor),
    card("Train", pending, trainingForm(dataset)),
  ];
}
