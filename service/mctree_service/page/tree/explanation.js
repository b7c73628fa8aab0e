// One prediction: the answer, the reasons for it, and what would change it.

import { counted, percent, rounded } from "../base/format.js";
import { d3, html } from "../base/libraries.js";
import { ShareBar } from "../controls/bars.js";
import { Folded, Hint } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { Warnings } from "../controls/notices.js";
import { Answer, lookOf, NodeBar } from "./looks.js";

const MOST_PROBABILITIES = 4;
const LEAST_PROBABILITY = 0.005;
const UNFOLDED_CHANGES = 3;

function Probabilities({ tree, rates }) {
  const likely = tree.class_keys.filter((key) => rates[key] >= LEAST_PROBABILITY);
  const line = (key) => html`
    <span>${key}</span><${ShareBar} share=${rates[key]} colour=${tree.colours?.[key]} />
    <span class="numeric">${percent(rates[key])}</span>`;
  const likeliest = d3.sort(likely, (key) => -rates[key]).slice(0, MOST_PROBABILITIES);
  return html`<div class="shares">${likeliest.map(line)}</div>`;
}

function Counterfactuals({ options, onTry }) {
  if (!options.length) return html`<${Hint}>No allowed change gives another answer.<//>`;
  // A change to any other category names no value that could be tried.
  const tryButton = (changes) =>
    changes.every(({ to }) => to !== null) &&
    html`<button disabled=${!onTry} onClick=${() => onTry(changes)}>Try it</button>`;
  const option = ({ text, changes }) =>
    html`<li class="spread"><span>${text}</span>${tryButton(changes)}</li>`;
  const list = (some) => html`<ul class="counterfactuals">${some.map(option)}</ul>`;
  const rest = options.slice(UNFOLDED_CHANGES);
  return html`
    ${list(options.slice(0, UNFOLDED_CHANGES))}
    ${
      rest.length > 0 &&
      html`<${Folded} name="ways" title=${counted(rest.length, "more way")}>${list(rest)}<//>`
    }`;
}

/** A risk by some time, or a rate, is no value of the target itself. */
function subjectOf({ target, horizon, tariff }) {
  if (horizon) return `Within ${horizon} ${target}`;
  return tariff ? `Rate of ${target}` : target;
}

/** `onTry(changes)` takes the changes of a counterfactual. A stale answer has none. */
export function Explanation({ tree, prediction, reasonsFor, onTry }) {
  const { text, reasons, counterfactuals } = prediction.explanation;
  const { expected } = prediction;
  const look = lookOf(tree, prediction.leaf_id);
  const reasonList = html`
    <h3>Main reasons${reasonsFor && ` for “${reasonsFor}”`}</h3>
    <ol class="reasons">${reasons.map((reason) => html`<li>${reason.text}</li>`)}</ol>`;
  const changes = html`
    <h3>What would change it</h3>
    <${Counterfactuals} options=${counterfactuals} onTry=${onTry} />`;
  return html`
    <div class="explanation stack">
      <h3 class="answer">
        ${wrappable(subjectOf(tree))}: <${Answer} look=${look} />
      </h3>
      ${Number.isFinite(expected) && html`<p>Expected for this exposure: <b>${rounded(expected)}</b></p>`}
      <p>${text}</p>
      ${
        prediction.probabilities
          ? html`<${Probabilities} tree=${tree} rates=${prediction.probabilities} />`
          : html`<div class="mix"><${NodeBar} look=${look} /><${Hint}>${look.aside}<//></div>`
      }
      <${Warnings} name="case-warnings" notices=${prediction.warnings} />
      ${reasons.length > 0 && reasonList}
      ${counterfactuals && changes}
    </div>`;
}
