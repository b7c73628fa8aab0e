// The risk from which a draft answers with the event.

import { percent } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { asPercent, PERCENTAGE, readNumber } from "../base/numbers.js";
import { askedAmong, remember } from "../base/state.js";
import { NumberField, SelectField, Switcher } from "../controls/fields.js";
import { Card, Hint } from "../controls/layout.js";
import { Notice } from "../controls/notices.js";
import { PanelTable } from "../tree/panels.js";
import { cutAtShown, roundCut } from "./pooling.js";
import { TypedForm } from "./typed-form.js";

const risksIn = (leaves) => leaves.map(({ probability }) => probability);

const cutAtRisk = (typed, leaves) =>
  cutAtShown(
    typed,
    risksIn(leaves).map((risk) => ({ risk, shown: [percent(risk)] })),
  );

/** The lowest cut-off that leaves at least `share` of the training rows below it. */
function cutApproving(share, leaves) {
  const risks = risksIn(leaves);
  const approvesEnough = ({ train }, index) =>
    risks[index + 1] !== risks[index] &&
    Number.parseFloat(percent(train.share_below)) >= Number(asPercent(share));
  const last = leaves.findLastIndex(approvesEnough);
  return last < 0 ? roundCut(1, risks[0]) : roundCut(risks[last], risks[last + 1]);
}

const WAYS = {
  risk: {
    title: "By risk",
    label: "Cut-off (%)",
    cut: cutAtRisk,
  },
  approval: {
    title: "By approval rate",
    label: "Approve at least (%)",
    help: "Of the training rows. Cases under the cut-off count as approved.",
    cut: cutApproving,
  },
};

function TypedCut({ tree, editing }) {
  const { threshold } = editing.draft;
  const way = askedAmong("cut_by", Object.keys(WAYS));
  const { label, help, cut } = WAYS[way];

  function changesOf(text) {
    const { value, problem } = readNumber(text, PERCENTAGE);
    if (value !== undefined) return { threshold: cut(value, tree.risk_table) };
    if (problem || way !== "risk") throw new Error(`“${label}”: ${problem ?? "Give a number."}`);
    return { threshold: null };
  }

  const drop = html`
    <button type="button" class="quiet" onClick=${() => editing.push({ threshold: null })}>
      Remove the cut-off
    </button>`;
  const field = (text, setText) => html`
    <${NumberField} label=${label} help=${help} class="short" rules=${PERCENTAGE} value=${text}
      placeholder=${way === "risk" ? "None" : null} onChange=${setText} />`;
  return html`
    <div class="row">
      <${Switcher} label="Choose the cut-off" value=${way} onChange=${(cut_by) => remember({ cut_by })}
        choices=${Object.entries(WAYS).map(([name, { title }]) => [name, title])} />
    </div>
    <${TypedForm} key=${way} submit="Set the cut-off" changesOf=${changesOf} editing=${editing}
      applied=${way === "risk" && threshold !== null ? asPercent(threshold) : ""}
      beside=${threshold !== null && drop}>${field}<//>`;
}

/** What the cut-off lets through. `lastFlagged` is a row of the risk table, unless none is. */
function Approved({ tree, lastFlagged }) {
  const { train } = lastFlagged ?? { train: { share_below: 1, rate_below: null } };
  const rate =
    train.rate_below !== null &&
    `, and ${percent(train.rate_below)} of those are “${tree.eventKey}”`;
  return html`
    <${Notice}>
      A cut-off of ${asPercent(tree.threshold)}% leaves ${percent(train.share_below)} of the training rows below it${rate}.
    <//>`;
}

function Cuts({ tree, editing }) {
  const { threshold } = editing.draft;
  const risks = risksIn(tree.risk_table);
  const last = threshold === null ? -1 : risks.findLastIndex((risk) => risk >= threshold);
  const radio = ({ leaf_id }, index) => html`
    <input type="radio" name="cut-off" aria-label="Cut under leaf ${leaf_id}"
      checked=${index === last} disabled=${risks[index + 1] === risks[index]}
      onChange=${() => editing.push({ threshold: roundCut(risks[index], risks[index + 1]) })} />`;
  const isCounted = threshold !== null && threshold === tree.threshold;
  return html`
    <${Hint}>
      Leaves with at least this risk answer “${tree.eventKey}”, and no others. Type it, give an
      approval rate, or pick the last such leaf.
    <//>
    <${TypedCut} tree=${tree} editing=${editing} />
    ${isCounted && html`<${Approved} tree=${tree} lastFlagged=${tree.risk_table[last]} />`}
    <${PanelTable} tree=${tree} panel=${tree.panels.find(({ name }) => name === "cut_offs")}
      last=${{ title: "Cut under", cell: radio, numeric: true }} onlyTraining tall />`;
}

/** Earlier releases took directions and a floor without an event; those fixed it all the same. */
const namesItsEvent = ({ given_options, options }) =>
  (given_options?.positive_class ?? null) !== null ||
  Boolean(options.min_recall) ||
  Object.values(options.features).some(({ monotone }) => monotone);

/** Where the job named no event, the user does so first. */
export function CutOff({ job, tree, editing }) {
  const { draft, push } = editing;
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
      ${(isNamed || draft.event === tree.positive_class) && html`<${Cuts} tree=${tree} editing=${editing} />`}
    <//>`;
}
