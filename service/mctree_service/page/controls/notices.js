// Warnings, failures, and the place of content that is still on its way.

import { leaves, titleOf } from "../base/format.js";
import { inPageWords } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { Folded } from "./layout.js";

const UNFOLDED_WARNINGS = 4;

export const Notice = ({ tone = "", children }) =>
  html`<p class="notice ${tone}" role=${tone === "failure" ? "alert" : "status"}>${children}</p>`;

const ID = /\b((?:job|data|tree)_[\da-f]{20}\w*)/;
const COLLECTIONS = { job: "jobs", data: "datasets", tree: "trees" };

/** A link that names what an id stands for. */
function Named({ id }) {
  const route = `/${COLLECTIONS[id.split("_")[0]]}/${id}`;
  const { value: thing, error } = useFetched(route);
  if (!thing) return error ? "(deleted)" : "…";
  const name = thing.n_leaves ? `with ${leaves(thing.n_leaves)}` : `“${titleOf(thing)}”`;
  return html`<a href="#${route}">${name}</a>`;
}

/** A message of the service's, in the page's words and with names in place of ids. */
export const Message = ({ text }) =>
  inPageWords(text)
    .split(ID)
    .map((part, i) => (i % 2 ? html`<${Named} key=${part} id=${part} />` : part));

export function Failure({ error, retry }) {
  if (!error) return null;
  const remedy = error.status === 401 ? "Enter a key" : "Try again";
  const mayHelp = retry && error.status !== 404 && error.status !== 422;
  return html`
    <${Notice} tone="failure">
      <span><${Message} text=${error.message} /></span>
      ${mayHelp && html`<button type="button" onClick=${retry}>${remedy}</button>`}
    <//>`;
}

export function Warnings({ notices, name = "warnings" }) {
  if (!notices.length) return null;
  const list = html`
    <ul class="notice warning">
      ${notices.map(({ message }) => html`<li><${Message} text=${message} /></li>`)}
    </ul>`;
  if (notices.length <= UNFOLDED_WARNINGS) return list;
  return html`<${Folded} name=${name} title="${notices.length} warnings">${list}<//>`;
}

/** Shows what `useLoaded` gives. Its child is a function of the value. */
export function Loaded({ from: { value, error, busy, reload }, children: show }) {
  return html`
    <div class="stack slot" aria-busy=${busy ? "true" : null}>
      <${Failure} error=${error} retry=${reload} />
      ${value ? show(value) : busy && html`<p class="hint waiting">Loading…</p>`}
    </div>`;
}
