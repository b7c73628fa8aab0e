// One logged decision: what was sent, what was answered, and its path on the tree as it then was.

import { get, remove } from "../base/api.js";
import { percent, rounded } from "../base/format.js";
import { may } from "../base/key.js";
import { html, useLayoutEffect, useRef } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path, withQuery } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { bringIntoSight, Card, Facts } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { Loaded } from "../controls/notices.js";
import { Drawing } from "../tree/drawing.js";
import { Explanation } from "../tree/explanation.js";
import { nodeWithId } from "../tree/readable.js";
import { fetchVersion } from "./versions.js";

export function answerText(prediction) {
  if ("label" in prediction) return String(prediction.label);
  return "risk" in prediction ? `${percent(prediction.risk)} risk` : rounded(prediction.value);
}

export const outcomeText = (outcome) =>
  Object.entries(outcome)
    .map(([column, value]) => `${column} = ${value}`)
    .join(", ");

const cellText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

function Sent({ record }) {
  const entry = ([column, value]) => html`
    <div>
      <dt>${wrappable(column)}</dt>
      <dd>${value === null || value === "" ? html`<i>missing</i>` : wrappable(cellText(value))}</dd>
    </div>`;
  return html`
    <div class="stack">
      <h3>The record as it was sent</h3>
      <dl class="options">${Object.entries(record).map(entry)}</dl>
    </div>`;
}

function Shown({ decision, tree, onErased }) {
  const { id, model, version, at, key, case_id, record, prediction, outcome } = decision;
  // The service gives none if it now reads the record otherwise, and warns of that.
  const explanation = prediction.explanation ?? { reasons: [] };
  const top = useRef();
  useLayoutEffect(() => bringIntoSight(top.current), []);
  const facts = [
    `${at.slice(0, 19).replace("T", " ")} UTC`,
    html`<a href=${withQuery(path`#/models/${model}`, { version })}>version ${version}</a>`,
    key && `asked by ${key}`,
    outcome ? html`outcome: <b>${outcomeText(outcome)}</b>` : "outcome not known",
    wrappable(id),
  ];
  const erase = html`
    <${ActionButton} class="quiet danger" then=${onErased}
      question=${
        `Erase every decision on the case ${case_id}, and its outcome, for good? ` +
        "A dataset that was made of the log keeps its copy."
      }
      work=${() => remove(withQuery(path`/models/${model}/decisions`, { case_id }))}>
      Erase this case
    <//>`;
  return html`
    <${Card}>
      <div ref=${top} class="spread decided">
        <div>
          <h2>${case_id === null ? "A decision" : wrappable(`The decision on ${case_id}`)}</h2>
          <${Facts} facts=${facts} />
        </div>
        ${case_id !== null && may("publish") && erase}
      </div>
      <div class="halves">
        <${Explanation} tree=${tree} prediction=${{ ...prediction, explanation }} />
        <${Sent} record=${record} />
      </div>
      <h3>Its path in version ${version}</h3>
      <${Drawing} tree=${tree} lit=${nodeWithId(tree, prediction.leaf_id)} onlyLit />
    <//>`;
}

export function Decision({ id, onErased }) {
  const loading = useLoaded(id, async () => {
    const decision = await get(path`/decisions/${id}`);
    return { decision, tree: await fetchVersion(decision.model, decision.version) };
  });
  return html`
    <${Loaded} from=${loading}>
      ${(loaded) => html`<${Shown} ...${loaded} onErased=${onErased} />`}
    <//>`;
}
