// Find a logged case. Its id stays out of the address, which browsers record.

import { moment } from "../base/format.js";
import { html, useState } from "../base/libraries.js";
import { asked, path, remember, tabState } from "../base/state.js";
import { TextField } from "../controls/fields.js";
import { Card } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { ListTable, useList } from "../controls/tables.js";
import { answerText, Decision, outcomeText } from "./decision.js";
import { Log } from "./log.js";
import { askedPeriod, PeriodFields } from "./period.js";

const opener = ({ id, at }) => html`
  <button class="quiet" onClick=${() => remember({ decision: id })}>${moment(at)}</button>`;

const COLUMNS = [
  { title: "Decided", cell: opener, brief: true },
  { title: "Case", cell: ({ case_id }) => case_id !== null && wrappable(case_id) },
  { title: "Answer", cell: ({ prediction }) => wrappable(answerText(prediction)) },
  { title: "Version", cell: ({ version }) => version },
  { title: "Outcome", cell: ({ outcome }) => outcome && wrappable(outcomeText(outcome)) },
];

function Finder({ model }) {
  const [{ case_id = "" }, keep] = tabState(`logged-case:${model.name}`);
  const [typed, setTyped] = useState(case_id);
  const query = { case_id, ...askedPeriod() };
  const list = useList("decisions", path`/models/${model.name}/decisions`, query);
  // A case that is searched for opens by itself, at its newest decision.
  const found = case_id && !list.busy ? list.value?.items[0]?.id : undefined;
  const shown = asked("decision") ?? found;

  function find(event) {
    event.preventDefault();
    keep({ case_id: typed.trim() });
    remember({ decision: null });
    list.reload();
  }

  function showErased() {
    remember({ decision: null });
    list.reload();
  }

  const isNarrowed = Object.values(query).some(Boolean);
  return html`
    <${Card} title="Find a case">
      <form class="row bottom finder" onSubmit=${find}>
        <${TextField} label="Case id" type="search" value=${typed} onChange=${setTyped} />
        <div class="period"><${PeriodFields} /></div>
        <button class="primary">Find</button>
      </form>
      <${ListTable} label="Decisions" list=${list} columns=${COLUMNS} tall
        isCurrent=${({ id }) => id === shown}
        empty=${
          isNarrowed
            ? "No decision matches."
            : "No decision is logged yet. The cases that you try on this page are not logged."
        } />
    <//>
    ${shown && html`<${Decision} key=${shown} id=${shown} onErased=${showErased} />`}`;
}

export const DecisionsPart = ({ model, reload }) => html`
  <${Log} model=${model} reload=${reload} />
  ${(model.log || model.has_decisions) && html`<${Finder} model=${model} />`}`;
