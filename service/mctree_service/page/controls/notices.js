// Warnings, failures, and the place of content that is still on its way.

import { inPageWords } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { path } from "../base/state.js";
import { Folded } from "./layout.js";

const UNFOLDED_WARNINGS = 4;

export const Notice = ({ tone = "", children }) =>
  html`<p class="notice ${tone}" role=${tone === "failure" ? "alert" : "status"}>${children}</p>`;

function withJobLinks(message) {
  const link = (id) => html`<a href=${path`#/jobs/${id}`}>${id}</a>`;
  return message.split(/\b(job_[a-z\d]{10,})\b/).map((part, i) => (i % 2 ? link(part) : part));
}

export function Failure({ error, retry }) {
  if (!error) return null;
  const remedy = error.status === 401 ? "Enter a key" : "Try again";
  const mayHelp = retry && error.status !== 404 && error.status !== 422;
  const message = inPageWords(error.message);
  return html`
    <${Notice} tone="failure">
      ${error.status === 409 ? withJobLinks(message) : message}
      ${mayHelp && html`<button type="button" onClick=${retry}>${remedy}</button>`}
    <//>`;
}

export function Warnings({ notices, name = "warnings" }) {
  if (!notices.length) return null;
  const list = html`
    <ul class="notice warning">
      ${notices.map(({ message }) => html`<li>${inPageWords(message)}</li>`)}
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
