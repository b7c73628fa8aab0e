// The first view: bring a table, or open one that is already there.

import { remove } from "../base/api.js";
import { actionForm, card, dangerButton, guarded, hint, pagedTable } from "../base/controls.js";
import { el, fill } from "../base/dom.js";
import { count, moment } from "../base/format.js";
import { path, reloadView } from "../base/route.js";
import { readingFields, upload } from "../data/upload.js";

const UNREADABLE = [400, 422];

async function open(file, overrides) {
  const dataset = await upload(file, overrides);
  location.hash = path`#/datasets/${dataset.id}`;
}

async function exampleFile() {
  const response = await fetch("page/example.csv");
  if (!response.ok) throw new Error("The example file is missing from this installation.");
  return new File([await response.blob()], "loans.csv", { type: "text/csv" });
}

function secondTry(file) {
  const reading = readingFields();
  const form = actionForm("Read the file again", () => open(file, reading.read()), reading.element);
  return card(`Say how to read ${file.name}`, form);
}

function dropZone(signal) {
  const zone = el("div.drop-zone");
  const errorPlace = el("div.error-place");
  const retryPlace = el("div.error-place");
  const status = el("p.hint.busy-note", { role: "status" });

  const take = guarded(zone, errorPlace, async (pending) => {
    const file = await pending;
    status.textContent = `Reading ${file.name}…`;
    fill(retryPlace);
    try {
      await open(file);
    } catch (error) {
      if (UNREADABLE.includes(error.status)) fill(retryPlace, secondTry(file));
      throw error;
    } finally {
      status.textContent = chooser.value = "";
    }
  });
  const takeFirst = ([file]) => file && take(file);
  const chooser = el("input", {
    type: "file",
    hidden: true,
    onchange: () => takeFirst(chooser.files),
  });

  // The whole window takes the drop: a near miss would make the browser leave for the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    const follow = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("hovered", type === "dragover");
      if (type === "drop") takeFirst(event.dataTransfer.files);
    };
    addEventListener(type, follow, { signal });
  }

  fill(
    zone,
    el("h2", {}, "Drop a table here"),
    hint("One row for each case, and a column with the outcome. CSV, TSV, Excel, JSON or Parquet."),
    el(
      "div.row",
      {},
      el("button.primary", { onclick: () => chooser.click() }, "Choose a file"),
      el("button", { onclick: () => take(exampleFile()) }, "Try the example"),
    ),
    hint("The example is 1,000 synthetic loans."),
    chooser,
    status,
  );
  return [zone, errorPlace, retryPlace];
}

function datasetsTable() {
  const deleteButton = ({ id, name }) =>
    dangerButton("Delete", `Delete the dataset ${name}?`, () =>
      remove(path`/datasets/${id}`).then(reloadView),
    );
  return pagedTable({
    label: "Datasets",
    route: "/datasets",
    empty: "Tables that you upload will be listed here.",
    columns: [
      {
        title: "Name",
        cell: ({ id, name }) => el("a.name", { href: path`#/datasets/${id}` }, name ?? id),
      },
      { title: "Rows", cell: (dataset) => count(dataset.n_rows), numeric: true },
      { title: "Uploaded", cell: (dataset) => moment(dataset.created_at) },
      { title: "", cell: deleteButton, numeric: true },
    ],
  });
}

export async function startView({ signal }) {
  const datasets = await datasetsTable();
  return [
    el(
      "header.welcome",
      {},
      el("h1", {}, "Find a decision tree that people can read"),
      el(
        "p",
        {},
        "Search thousands of trees, see what each extra leaf buys, and serve the one you choose with a reason for every answer.",
      ),
    ),
    dropZone(signal),
    card("Datasets", datasets),
  ];
}
