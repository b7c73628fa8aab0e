// Corrections of how a dataset was read. They count only once its file is read again.

import { html, useRef, useState } from "../base/libraries.js";
import { go, path, tabState } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { FileField } from "../controls/fields.js";
import { Folded, Hint, isUnfolded } from "../controls/layout.js";
import { carryForm } from "../training/state.js";
import { ColumnsTable } from "./columns.js";
import { overridesOf, ReadingFields, readingOf } from "./reading.js";
import { upload, uploadedFiles } from "./upload.js";

/** `corrected()` resolves to the dataset that the screen shows, reading the file if need be. */
export function useCorrections(dataset) {
  const asRead = readingOf(dataset.overrides);
  const [{ reading }, keep] = tabState(`corrections:${dataset.id}`, { reading: asRead });
  const [chosenFile, chooseFile] = useState();
  const overrides = overridesOf(reading);
  const wanted = JSON.stringify(overrides);
  const last = useRef();
  const arePending = wanted !== JSON.stringify(overridesOf(asRead));
  const undo = () => keep({ reading: asRead });

  async function corrected() {
    if (!arePending) return dataset;
    const known = uploadedFiles.get(dataset.id);
    const file = known ?? chosenFile;
    if (!file) throw new Error("Your corrections need the file. Choose it again, or undo them.");
    // A job that is refused and sent again must not leave a dataset behind each time.
    if (last.current?.wanted !== wanted || last.current.file !== file) {
      const name = known && dataset.name ? dataset.name : file.name;
      last.current = { wanted, file, reread: await upload(file, { ...overrides, name }) };
    }
    const { reread } = last.current;
    carryForm(dataset.id, reread.id);
    return reread;
  }

  const change = (fields) => keep({ reading: { ...reading, ...fields } });
  return { reading, change, undo, arePending, chooseFile, corrected };
}

export function Corrections({ dataset, corrections }) {
  const { reading, change, undo, arePending, chooseFile, corrected } = corrections;
  const chooser = html`
    <${FileField} label="The file" onChange=${chooseFile}
      help="The service keeps only the table, so choose ${dataset.name ?? "the file"} again." />`;
  const pending = html`
    <div class="stack aside">
      <${Hint}>Your corrections make a new dataset. Train reads the file again too.<//>
      ${!uploadedFiles.has(dataset.id) && chooser}
      <div class="row">
        <${ActionButton} work=${corrected} then=${({ id }) => go(path`#/datasets/${id}`)}>
          Read the file again
        <//>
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
