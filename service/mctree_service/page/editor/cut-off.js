// The risk from which a draft answers with the event.

import { html } from "../base/libraries.js";
import { asPercent, PERCENTAGE, readNumber } from "../base/numbers.js";
import { ActionForm } from "../controls/actions.js";
import { NumberField } from "../controls/fields.js";
import { Card, Hint } from "../controls/layout.js";
import { RiskTable } from "../tree/risk.js";
import { outlineOf } from "./draft.js";
import { useUnapplied } from "./unapplied.js";

const MOST_DIGITS = 12;

/** A round risk that parts `probability` from the next lower one: one that a person would write. */
function roundCut(probability, lower = 0) {
  for (let digits = 2; digits < MOST_DIGITS; digits++) {
    const cut = Number(((probability + lower) / 2).toFixed(digits));
    if (lower < cut && cut <= probability) return cut;
  }
  return probability;
}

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

export function CutOff({ tree, draft: { root, threshold }, push }) {
  const set = (threshold) => push({ threshold, root: outlineOf(root) });
  const risks = tree.risk_table.map(({ probability }) => probability);
  const lastFlagged = threshold === null ? -1 : risks.findLastIndex((risk) => risk >= threshold);
  const radio = ({ leaf_id, probability }, index) => html`
    <input type="radio" name="cut-off" aria-label="Cut under leaf ${leaf_id}"
      checked=${index === lastFlagged} disabled=${risks[index + 1] === probability}
      onChange=${() => set(roundCut(probability, risks[index + 1]))} />`;
  return html`
    <${Card} title="Cut-off">
      <${Hint}>
        Leaves with at least this risk answer “${tree.eventKey}”, and no others. Type it, or pick
        the last such leaf.
      <//>
      <${TypedCut} threshold=${threshold} set=${set} />
      <${RiskTable} tree=${tree} set="train"
        last=${{ title: "Cut under", cell: radio, numeric: true }} tall />
    <//>`;
}
