// Ask a tree about a file of cases.

import { download, request } from "../base/api.js";
import { counted } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { d3, html, useState } from "../base/libraries.js";
import { rememberAmong } from "../base/state.js";
import { ActionForm } from "../controls/actions.js";
import { binder, Checkbox, FileField } from "../controls/fields.js";
import { Folded } from "../controls/layout.js";
import { Notice, Warnings } from "../controls/notices.js";
import { overridesOf, ReadingFields } from "../data/reading.js";
import { fileForm, isUnreadable } from "../data/upload.js";

async function summarise(response, blob) {
  const [header, ...rows] = d3.csvParseRows(await blob.text());
  const column = header.findLastIndex((name) => /^(predicted_)*warnings$/.test(name));
  return {
    nRows: rows.length,
    nWarned: rows.filter((row) => row[column]).length,
    notices: JSON.parse(response.headers.get("X-Warnings") ?? "[]"),
  };
}

export function PredictFile({ route, reasonsFor, isServed }) {
  const [reading, setReading] = useState({});
  const [{ file, summary }, setAttempt] = useState({});
  const [options, setOptions] = useState({ allow_absent_columns: false, trial: false });
  const bind = binder(options, (fields) => setOptions({ ...options, ...fields }));

  const correct = (fields) => setReading({ ...reading, ...fields });

  // Corrections are about one file, and could misread the next in silence.
  function choose(chosen) {
    if (file) setReading({});
    setAttempt({ file: chosen });
  }

  async function predict() {
    setAttempt({ file });
    const fields = {
      ...overridesOf(reading),
      ...options,
      ...(reasonsFor && { reasons_for: reasonsFor }),
    };
    const content = { body: fileForm(file, fields), accept: "text/csv" };
    const response = await request("POST", route, content).catch((error) => {
      if (isUnreadable(error)) rememberAmong("open", "reading", true);
      throw error;
    });
    const blob = await response.blob();
    setAttempt({ file, summary: await summarise(response, blob) });
    download(blob, "predictions.csv");
  }

  const outcome = ({ nRows, nWarned, notices }) => html`
    <${Notice}>
      Downloaded the answers for ${counted(nRows, "row")}.
      ${nWarned > 0 && ` See the warnings column of ${counted(nWarned, "row")}.`}
    <//>
    <${Warnings} name="file-warnings" notices=${notices} />`;
  return html`
    <${ActionForm} submit="Download predictions" work=${predict}>
      <${FileField} label="Cases" required onChange=${choose}
        help="You get its rows back as CSV, each with an answer and an explanation." />
      <${Checkbox} label=${LABELS.allow_absent_columns} ...${bind("allow_absent_columns")} />
      ${isServed && html`<${Checkbox} label="Leave these rows out of the model’s traffic and log" ...${bind("trial")} />`}
      <${Folded} name="reading" title="Correct how the file is read">
        <${ReadingFields} reading=${reading} onChange=${correct} />
      <//>
    <//>
    ${summary && outcome(summary)}`;
}
