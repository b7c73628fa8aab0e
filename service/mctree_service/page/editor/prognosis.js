// When a draft's risks are stated, and the groups into which they pool its leaves.

import { LABELS } from "../base/labels.js";
import { d3, html } from "../base/libraries.js";
import { asPercent, PERCENTAGE, readNumber } from "../base/numbers.js";
import { ActionForm } from "../controls/actions.js";
import { NumberField, TextField } from "../controls/fields.js";
import { Card } from "../controls/layout.js";
import { NUMBERS } from "../training/state.js";
import { LeafPanels } from "../tree/panels.js";
import { poolingCuts, risksOf } from "./pooling.js";
import { useUnapplied } from "./unapplied.js";

const CURVES = ["survival", "at_risk"];
const GROUP_COUNTS = [2, 3, 4];
const SLIDER_STEPS = 100;

function Horizon({ tree, set }) {
  const [text, setText, reminder] = useUnapplied(String(tree.horizon));
  const latest = d3.max(tree.root.leaves(), ({ data }) => data.curve?.at(-1)?.time) || tree.horizon;
  const step = d3.tickStep(0, latest, SLIDER_STEPS);

  async function apply() {
    const { value, problem } = readNumber(text, NUMBERS.horizon);
    if (!value) throw new Error(`${LABELS.horizon}: ${problem ?? "Give a time above 0."}`);
    set(value);
  }

  return html`
    <${ActionForm} submit="Set the horizon" work=${apply} beside=${reminder}>
      <${NumberField} label=${LABELS.horizon} rules=${NUMBERS.horizon} value=${text}
        onChange=${setText} help="The time by which risks are stated. Moving it undoes the groups." />
      <input type="range" aria-label="Move the horizon" min=${step} max=${latest} step=${step}
        value=${text} onInput=${({ target }) => setText(target.value)}
        onChange=${({ target }) => set(Number(target.value))} />
    <//>`;
}

function Groups({ tree, cuts, set }) {
  const [text, setText, reminder] = useUnapplied(cuts.map(asPercent).join("; "));
  const risks = risksOf(tree.root.leaves().map(({ data }) => data));

  async function apply() {
    const read = text.split(";").map((part) => readNumber(part, PERCENTAGE));
    const { problem } = read.find(({ problem }) => problem) ?? {};
    if (problem) throw new Error(`Cut-offs: ${problem}`);
    set(read.flatMap(({ value }) => value ?? []));
  }

  const offer = (n) => html`
    <button type="button" disabled=${risks.length < n} onClick=${() => set(poolingCuts(risks, n))}>
      ${n} groups
    </button>`;
  return html`
    <${ActionForm} submit="Set the cut-offs" work=${apply} beside=${reminder}>
      <${TextField} label="Cut-offs (%)" placeholder="None" value=${text} onChange=${setText}
        help="Risks that part the groups, such as 20; 50. A button pools leaves of like risk." />
      <div class="row">${GROUP_COUNTS.map(offer)}</div>
    <//>`;
}

export function Prognosis({ tree, draft, push }) {
  // The same cut-offs would make other groups at another time.
  const move = (horizon) => horizon !== tree.horizon && push({ horizon, threshold: null });
  const pool = (cuts) => push({ threshold: cuts.length ? cuts : null });
  return html`
    <${Card} title="Horizon and groups">
      <div class="halves">
        <${Horizon} tree=${tree} set=${move} />
        <${Groups} tree=${tree} cuts=${[draft.threshold ?? []].flat()} set=${pool} />
      </div>
      <${LeafPanels} tree=${tree} panels=${tree.panels.filter(({ name }) => CURVES.includes(name))} />
    <//>`;
}
