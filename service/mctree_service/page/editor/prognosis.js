// When a draft's risks are stated, and the groups into which they pool its leaves.

import { percent } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { d3, html } from "../base/libraries.js";
import { asPercent, PERCENTAGE, readNumber } from "../base/numbers.js";
import { NumberField, TextField } from "../controls/fields.js";
import { Card } from "../controls/layout.js";
import { NUMBERS } from "../training/state.js";
import { lookOf } from "../tree/looks.js";
import { LeafPanels } from "../tree/panels.js";
import { cutAtShown, poolingCuts, risksOf } from "./pooling.js";
import { TypedForm } from "./typed-form.js";

const CURVES = ["survival", "at_risk"];
const GROUP_COUNTS = [2, 3, 4];
const SLIDER_STEPS = 100;

// The same cut-offs would make other groups at another time.
const movedTo = (horizon, tree) => (horizon === tree.horizon ? {} : { horizon, threshold: null });

const pooledAt = (cuts) => ({ threshold: cuts.length ? cuts : null });

function Horizon({ tree, editing }) {
  const latest = d3.max(tree.root.leaves(), ({ data }) => data.curve?.at(-1)?.time) || tree.horizon;
  const step = d3.tickStep(0, latest, SLIDER_STEPS);

  function changesOf(text) {
    const { value, problem } = readNumber(text, NUMBERS.horizon);
    if (!value) throw new Error(`${LABELS.horizon}: ${problem ?? "Give a time above 0."}`);
    return movedTo(value, tree);
  }

  const fields = (text, setText) => html`
    <${NumberField} label=${LABELS.horizon} rules=${NUMBERS.horizon} value=${text}
      onChange=${setText} help="The time by which risks are stated. Moving it undoes the groups." />
    <input type="range" aria-label="Move the horizon" min=${step} max=${latest} step=${step}
      value=${text} onInput=${({ target }) => setText(target.value)}
      onChange=${({ target }) => editing.push(movedTo(Number(target.value), tree))} />`;
  return html`
    <${TypedForm} submit="Set the horizon" applied=${String(tree.horizon)} changesOf=${changesOf}
      editing=${editing}>${fields}<//>`;
}

function Groups({ tree, editing }) {
  const leaves = tree.root.leaves().map(({ data }) => data);
  const risks = risksOf(leaves);
  const shown = leaves
    .filter(({ risk }) => Number.isFinite(risk))
    .map(({ id, risk }) => ({ risk, shown: [percent(risk), lookOf(tree, id).facts[0]] }));

  function changesOf(text) {
    const read = text.split(";").map((part) => readNumber(part, PERCENTAGE));
    const { problem } = read.find(({ problem }) => problem) ?? {};
    if (problem) throw new Error(`Cut-offs: ${problem}`);
    return pooledAt(read.flatMap(({ value }) => value ?? []).map((cut) => cutAtShown(cut, shown)));
  }

  const offer = (n) => html`
    <button type="button" disabled=${risks.length < n}
      onClick=${() => editing.push(pooledAt(poolingCuts(risks, n)))}>${n} groups</button>`;
  const fields = (text, setText) => html`
    <${TextField} label="Cut-offs (%)" placeholder="None" value=${text} onChange=${setText}
      help="Risks that part the groups, such as 20; 50. A button pools leaves of like risk." />
    <div class="row">${GROUP_COUNTS.map(offer)}</div>`;
  return html`
    <${TypedForm} submit="Set the cut-offs" changesOf=${changesOf} editing=${editing}
      applied=${[editing.draft.threshold ?? []].flat().map(asPercent).join("; ")}>${fields}<//>`;
}

export function Prognosis({ tree, editing }) {
  return html`
    <${Card} title="Horizon and groups">
      <div class="halves">
        <${Horizon} tree=${tree} editing=${editing} />
        <${Groups} tree=${tree} editing=${editing} />
      </div>
      <${LeafPanels} tree=${tree} panels=${tree.panels.filter(({ name }) => CURVES.includes(name))} />
    <//>`;
}
