// What became of a model's cases: add their outcomes, see how it fares, and look for a better tree.

import { post } from "../base/api.js";
import { count, counted } from "../base/format.js";
import { may } from "../base/key.js";
import { html, useState } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path, rememberAmong } from "../base/state.js";
import { ActionForm } from "../controls/actions.js";
import { FileField } from "../controls/fields.js";
import { Card, Folded, Hint } from "../controls/layout.js";
import { Loaded, Notice, Warnings } from "../controls/notices.js";
import { overridesOf, ReadingFields } from "../data/reading.js";
import { fileForm, isUnreadable } from "../data/upload.js";
import { Evaluation } from "../tree/check.js";
import { Challenger } from "./challenger.js";
import { withLoggedCases } from "./logged-cases.js";
import { askedPeriod, PeriodFields } from "./period.js";
import { fetchVersion, versionRoute } from "./versions.js";

function Matches({ n_matched, n_unmatched, unmatched, warnings }) {
  const more = n_unmatched > unmatched.length ? ", …" : ".";
  return html`
    <${Notice} tone=${n_unmatched ? "warning" : ""}>
      ${counted(n_matched, "row")} matched the log.
      ${n_unmatched > 0 && ` ${count(n_unmatched)} did not: ${unmatched.join(", ")}${more}`}
    <//>
    <${Warnings} name="outcome-warnings" notices=${warnings} />`;
}

function Upload({ model, onAdded }) {
  const [{ file, added }, setAttempt] = useState({});
  const [reading, setReading] = useState({});

  async function send() {
    setAttempt({ file });
    const form = fileForm(file, overridesOf(reading));
    const added = await post(path`/models/${model.name}/outcomes`, form).catch((error) => {
      if (isUnreadable(error)) rememberAmong("open", "reading", true);
      throw error;
    });
    setAttempt({ file, added });
  }

  function choose(file) {
    setAttempt({ file });
    setReading({});
  }

  const id = model.log?.id_column ?? "decision_id";
  return html`
    <${Card} title="Add outcomes">
      <${ActionForm} submit="Add outcomes" work=${send} then=${onAdded}>
        <${FileField} label="File of outcomes" required onChange=${choose}
          help="Each row has “${id}” and what became of the case, in the columns that training had. Sending a case again replaces its outcome." />
        <${Folded} name="reading" title="Correct how the file is read">
          <${ReadingFields} reading=${reading}
            onChange=${(fields) => setReading({ ...reading, ...fields })} />
        <//>
      <//>
      ${added && html`<${Matches} ...${added} />`}
    <//>`;
}

function ByMonth({ model: { name, version }, cases, turn }) {
  const evaluated = useLoaded([cases, version, turn], async () => ({
    tree: await fetchVersion(name, version),
    evaluation: await withLoggedCases(cases, (dataset_id) =>
      post(`${versionRoute(name, version)}/evaluate`, { dataset_id, by: "decided_at" }),
    ),
  }));
  return html`
    <${Card}>
      <div class="spread bottom">
        <h2>Version ${version} on the logged cases</h2>
        <div class="period"><${PeriodFields} /></div>
      </div>
      <${Hint}>
        It is scored on every case, also those that an earlier version answered. If only accepted
        cases get an outcome, the figures hold for those alone.
      <//>
      <${Loaded} from=${evaluated}>${(loaded) => html`<${Evaluation} ...${loaded} brief />`}<//>
    <//>`;
}

export function OutcomesPart({ model }) {
  const [turn, setTurn] = useState(0);
  const cases = { model: model.name, ...askedPeriod() };
  if (!may("train"))
    return html`
      <${Notice}>
        Adding outcomes and scoring the log need a key that may train. Each decision shows its own
        outcome.
      <//>`;
  if (!model.has_decisions) return html`<${Notice}>No decision is logged yet.<//>`;
  return html`
    <${Upload} model=${model} onAdded=${() => setTurn(turn + 1)} />
    <${ByMonth} model=${model} cases=${cases} turn=${turn} />
    ${model.served && html`<${Challenger} model=${model} cases=${cases} turn=${turn} />`}`;
}
