// The risk from which a draft answers with the event.

import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { asPercent, PERCENTAGE, readNumber } from "../base/numbers.js";
import { ActionForm } from "../controls/actions.js";
import { NumberField, SelectField } from "../controls/fields.js";
import { Card, Hint } from "../controls/layout.js";
import { PanelTable } from "../tree/panels.js";
import { outlineOf } from "./draft.js";
import { roundCut } from "./pooling.js";
import { useUnapplied } from "./unapplied.js";

function TypedCut({ threshold, set }) {
  const [text, setText, reminder] = useUnapplied(threshold === null ? "" : asPercent(threshold));

  async function apply() {
    const { value = null, problem } = readNumber(text, PERCENTAGE);
    if (problem) throw new Error(`Cut-off: ${problem}`);
    set(value);
  }

  const drop = html`
    <button type="button" class="quiet" onClick=${() => set(null)}>Remove the cut-off</button>`;
  return html`
    <${ActionForm} submit="Set the cut-off" work=${apply}
      beside=${[reminder, threshold !== null && drop]}>
      <${NumberField} label="Cut-off (%)" class="short" rules=${PERCENTAGE} placeholder="None"
        value=${text} onChange=${setText} />
    <//>`;
}

function Cuts({ tree, draft: { root, threshold }, push }) {
  const set = (threshold) => push({ threshold, root: outlineOf(root) });
  const risks = tree.risk_table.map(({ probability }) => probability);
  const lastFlagged = threshold === null ? -1 : risks.findLastIndex((risk) => risk >= threshold);
  const radio = ({ leaf_id }, index) => html`
    <input type="radio" name="cut-off" aria-label="Cut under leaf ${leaf_id}"
      checked=${index === lastFlagged} disabled=${risks[index + 1] === risks[index]}
      onChange=${() => set(roundCut(risks[index], risks[index + 1]))} />`;
  return html`
    <${Hint}>
      Leaves with at least this risk answer “${tree.eventKey}”, and no others. Type it, or pick the
      last such leaf.
    <//>
    <${TypedCut} threshold=${threshold} set=${set} />
    <${PanelTable} tree=${tree} panel=${tree.panels.find(({ name }) => name === "risk_table")}
      last=${{ title: "Cut under", cell: radio, numeric: true }} onlyTraining tall />`;
}

/** Earlier releases took directions and a floor without an event; those fixed it all the same. */
const namesItsEvent = ({ given_options, options }) =>
  (given_options?.positive_class ?? null) !== null ||
  Boolean(options.min_recall) ||
  Object.values(options.features).some(({ monotone }) => monotone);

/** Where the job named no event, the user does so first. */
export function CutOff({ job, tree, draft, push }) {
  const isNamed = namesItsEvent(job);
  const classes = tree.classes.map((label) => [label, tree.keyOf(label)]);
  // A cut-off on one class's risk would mean the opposite on the other's.
  const name = (event) => push({ event: event === "" ? null : event, threshold: null });
  const question = html`
    <div class="fields">
      <${SelectField} label=${LABELS.positive_class} help="The class whose risk is cut off."
        choices=${[["", "Choose a class"], ...classes]} value=${draft.event ?? ""} onChange=${name} />
    </div>`;
  return html`
    <${Card} title="Cut-off">
      ${!isNamed && question}
      ${(isNamed || draft.event === tree.positive_class) && html`<${Cuts} tree=${tree} draft=${draft} push=${push} />`}
    <//>`;
}
