// Whether a model keeps its decisions, and for how long.

import { patch } from "../base/api.js";
import { counted } from "../base/format.js";
import { may } from "../base/key.js";
import { LABELS } from "../base/labels.js";
import { html, useState } from "../base/libraries.js";
import { readNumber } from "../base/numbers.js";
import { path, rememberAmong } from "../base/state.js";
import { ActionButton, ActionForm } from "../controls/actions.js";
import { binder, NumberField, TextField } from "../controls/fields.js";
import { Card, Folded, Hint } from "../controls/layout.js";

const DAYS = { whole: true, min: 1 };

export function logInWords({ id_column, keep_days }) {
  const howLong = keep_days ? `for ${counted(keep_days, "day")}` : "until they are erased";
  return `${howLong}, ${id_column ? `by the case id in “${id_column}”` : "with no case id"}`;
}

const changeLog = ({ name }, log) => patch(path`/models/${name}`, { log });

function LogForm({ model, reload, ...form }) {
  const { id_column, keep_days } = model.log ?? {};
  const [typed, setTyped] = useState({ id_column, days: String(keep_days ?? "") });
  const bind = binder(typed, (fields) => setTyped({ ...typed, ...fields }));

  async function save() {
    const { value: days, problem } = readNumber(typed.days, DAYS);
    if (problem) throw new Error(`${LABELS.keep_days}: ${problem}`);
    const erases = model.has_decisions && days < (keep_days ?? Infinity);
    if (erases && !confirm(`Erase the decisions over ${counted(days, "day")} old for good?`))
      return;
    // The form cannot show a stopped log's terms, so an empty field leaves them as they were.
    const empty = model.log ? null : undefined;
    await changeLog(model, {
      id_column: typed.id_column?.trim() || empty,
      keep_days: days ?? empty,
    });
    rememberAmong("open", "log", false);
  }

  return html`
    <${ActionForm} work=${save} then=${reload} ...${form}>
      <div class="fields wide">
        <${TextField} label=${LABELS.id_column} ...${bind("id_column")}
          help="Optional: the field in which callers send their own id of a case. You then find a case and add its outcome by that id." />
        <${NumberField} label=${LABELS.keep_days} rules=${DAYS} ...${bind("days")}
          help=${model.has_decisions && !model.log ? "Without a number, the earlier limit holds, if there was one." : "Without a number, decisions stay until they are erased."} />
      </div>
    <//>`;
}

export function Log({ model, reload }) {
  if (!model.log)
    return html`
      <${Card} title="The log is off">
        <${Hint}>
          With the log on, each record is kept with its answer, so that you can show later what was
          decided and why. Records may be personal data.
        <//>
        ${may("publish") && html`<${LogForm} model=${model} reload=${reload} submit="Start logging" />`}
      <//>`;
  const stop = html`
    <${ActionButton} class="quiet danger" work=${() => changeLog(model, null)} then=${reload}
      question="Stop logging? The decisions so far stay until they expire.">Stop logging<//>`;
  return html`
    <${Card} title="The log is on">
      <p>Decisions are kept ${logInWords(model.log)}.</p>
      ${
        may("publish") &&
        html`
          <${Folded} name="log" title="Change or stop it">
            <${LogForm} model=${model} reload=${reload} submit="Save" beside=${stop} />
          <//>`
      }
    <//>`;
}
