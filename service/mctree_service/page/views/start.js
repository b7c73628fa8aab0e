// The first view: bring a table, or open one that is already there.

import { count, moment, titleOf } from "../base/format.js";
import { may } from "../base/key.js";
import { html, useLayoutEffect, useRef, useState } from "../base/libraries.js";
import { useAction } from "../base/loading.js";
import { go, path } from "../base/state.js";
import { ActionFailure, ActionForm } from "../controls/actions.js";
import { ProgressBar } from "../controls/bars.js";
import { bringIntoSight, Card, Hint, useTitle } from "../controls/layout.js";
import { Name } from "../controls/names.js";
import { Failure } from "../controls/notices.js";
import { ListTable, useList } from "../controls/tables.js";
import { DeleteDataset } from "../data/datasets.js";
import { correctionsText, overridesOf, ReadingFields } from "../data/reading.js";
import { isUnreadable, upload } from "../data/upload.js";

const open = ({ id }) => go(path`#/datasets/${id}`);

async function exampleFile() {
  const response = await fetch("page/example.csv");
  if (!response.ok) throw new Error("The example file is missing from this installation.");
  return new File([await response.blob()], "loans.csv", { type: "text/csv" });
}

/** The whole window takes the drop: a near miss would make the browser leave for the file. */
function useDrop(onFile) {
  const [isHovered, setHovered] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const follow = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      setHovered(event.type === "dragover");
      if (event.type === "drop") onFile(event.dataTransfer.files[0]);
    };
    for (const type of ["dragover", "dragleave", "drop"]) {
      addEventListener(type, follow, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return isHovered;
}

function DropZone() {
  const chooser = useRef();
  const [{ file, reading, refusal }, setAttempt] = useState({});

  const first = useAction(
    async (pending) => {
      const file = await pending;
      setAttempt({ file });
      return upload(file).catch((error) => {
        if (!isUnreadable(error)) throw error;
        setAttempt({ file, reading: {}, refusal: error });
      });
    },
    (dataset) => dataset && open(dataset),
  );
  const isHovered = useDrop(first.run);

  const form = useRef();
  useLayoutEffect(() => {
    if (refusal) bringIntoSight(form.current);
  }, [refusal]);

  function takeChosen({ target }) {
    if (target.files.length) first.run(target.files[0]);
    target.value = "";
  }

  function readAgain() {
    setAttempt({ file, reading });
    return upload(file, overridesOf(reading));
  }

  const correct = (fields) => setAttempt({ file, refusal, reading: { ...reading, ...fields } });
  const secondTry = () => html`
    <${Card} title="Say how to read ${file.name}">
      <${Failure} error=${refusal} />
      <${ActionForm} submit="Read the file again" work=${readAgain} then=${open}>
        <${ReadingFields} reading=${reading} onChange=${correct} />
      <//>
    <//>`;
  return html`
    <div class="drop-zone ${isHovered ? "hovered" : ""}" aria-busy=${first.busy}>
      <h2>Drop a table here</h2>
      <${Hint}>
        One row for each case, and a column with the outcome.<br />
        CSV, TSV, Excel, OpenDocument, JSON, Parquet, SPSS, Stata, SAS or ARFF.
      <//>
      <div class="row">
        <button class="primary" onClick=${() => chooser.current.click()}>Choose a file</button>
        <button onClick=${() => first.run(exampleFile())}>Try the example</button>
      </div>
      <input ref=${chooser} type="file" hidden onChange=${takeChosen} />
      <p class="hint" role="status">
        ${first.busy && file ? `Reading ${file.name}…` : "The example is 1,000 synthetic loans."}
      </p>
      ${first.busy && html`<${ProgressBar} label="Upload" />`}
    </div>
    <${ActionFailure} action=${first} />
    ${reading && html`<div ref=${form}>${secondTry()}</div>`}`;
}

function Datasets() {
  const list = useList("shown", "/datasets");
  const name = ({ id, name, overrides }) => html`
    <${Name} href=${path`#/datasets/${id}`}>${titleOf({ name })}<//>
    ${correctionsText(overrides) && html`<${Hint}>Corrected. ${correctionsText(overrides)}<//>`}`;
  const deletion = (dataset) =>
    html`<${DeleteDataset} dataset=${dataset} then=${list.reload}>Delete<//>`;
  const columns = [
    { title: "Name", cell: name },
    { title: "Rows", cell: (dataset) => count(dataset.n_rows), numeric: true },
    { title: "Uploaded", cell: (dataset) => moment(dataset.created_at), brief: true },
    { title: "", cell: deletion, numeric: true },
  ];
  return html`
    <${ListTable} label="Datasets" list=${list} columns=${columns}
      empty="Tables that you upload will be listed here." />`;
}

export function StartView() {
  useTitle("Data");
  return html`
    <header class="welcome">
      <h1>Find a decision tree that people can read</h1>
      <p>
        Search thousands of trees, see what each extra leaf buys, and serve the one you choose with
        a reason for every answer.
      </p>
    </header>
    ${may("train") && html`<${DropZone} />`}
    <${Card} title="Datasets"><${Datasets} /><//>`;
}
