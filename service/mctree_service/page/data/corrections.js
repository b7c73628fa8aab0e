// Corrections of how a dataset was read. Reading its file again with them makes a new dataset.

import { remove } from "../base/api.js";
import { html, useState } from "../base/libraries.js";
import { useAction } from "../base/loading.js";
import { go, path } from "../base/state.js";
import { ActionFailure } from "../controls/actions.js";
import { FileField } from "../controls/fields.js";
import { Folded, Hint, isUnfolded } from "../controls/layout.js";
import { carryForm } from "../training/state.js";
import { ColumnsTable } from "./columns.js";
import { overridesOf, pendingReading, ReadingFields, readingOf } from "./reading.js";
import { upload, uploadedFiles } from "./upload.js";

async function readAgain(dataset, file, reading) {
  if (!file) throw new Error("Your corrections need the file. Choose it again, or undo them.");
  const name = dataset.name ?? file.name;
  const reread = await upload(file, { ...overridesOf(reading), name });
  // The service compares the bytes, since a browser has no SHA-256 over plain HTTP.
  if (reread.sha256 !== dataset.sha256) {
    await remove(path`/datasets/${reread.id}`);
    throw new Error(
      `${file.name} is not the file that this dataset was read from. Choose that one, or upload this one under Data.`,
    );
  }
  carryForm(dataset.id, reread.id);
  return reread;
}

/** `adopt(reading)` sets the corrections and, if the file is at hand, reads it again at once. */
export function useCorrections(dataset) {
  const asRead = readingOf(dataset.overrides);
  const [pending, setPending] = pendingReading(dataset.id);
  const reading = pending ?? asRead;
  const [chosenFile, chooseFile] = useState();
  const file = uploadedFiles.get(dataset.id) ?? chosenFile;
  const differs = (other) =>
    JSON.stringify(overridesOf(other)) !== JSON.stringify(overridesOf(asRead));
  const undo = () => setPending(null);
  const rereading = useAction(
    async (wanted) => {
      const reread = await readAgain(dataset, file, wanted);
      undo();
      return reread;
    },
    ({ id }) => go(path`#/datasets/${id}`),
  );

  function adopt(wanted) {
    setPending(wanted);
    if (file && differs(wanted)) rereading.run(wanted);
  }

  const change = (fields) => setPending({ ...reading, ...fields });
  return { reading, change, adopt, undo, arePending: differs(reading), chooseFile, rereading };
}

export function Corrections({ dataset, corrections }) {
  const { reading, change, undo, arePending, chooseFile, rereading } = corrections;
  const chooser = html`
    <${FileField} label="The file" onChange=${chooseFile}
      help="The service keeps only the table, so choose ${dataset.name ?? "the file"} again." />`;
  const pending = html`
    <div class="stack aside">
      <${Hint}>Read the file again to train with your corrections. That makes a new dataset.<//>
      ${!uploadedFiles.has(dataset.id) && chooser}
      <${ActionFailure} action=${rereading} />
      <div class="row">
        <button class="primary" aria-busy=${rereading.busy} onClick=${() => rereading.run(reading)}>
          Read the file again
        </button>
        <button class="quiet" onClick=${undo}>Undo the corrections</button>
      </div>
    </div>`;
  return html`
    <${ColumnsTable} dataset=${dataset} reading=${reading} onChange=${change}
      withGapValues=${isUnfolded("reading") || Object.values(reading.gaps).some(Boolean)} />
    <${Folded} name="reading" title="Correct how the file is read">
      <${ReadingFields} reading=${reading} onChange=${change} />
    <//>
    ${arePending && pending}`;
}
