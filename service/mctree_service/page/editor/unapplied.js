// What is typed in one of the editor's forms, and is no part of the draft until it is applied.

import { html, useLayoutEffect, useState } from "../base/libraries.js";

/** Gives the typed value, its setter, and a reminder while it differs from `applied`. */
export function useUnapplied(applied) {
  const [typed, setTyped] = useState(applied);
  const spelled = JSON.stringify(applied);
  useLayoutEffect(() => setTyped(applied), [spelled]);
  const reminder = html`<span class="badge warning" role="status">not applied yet</span>`;
  return [typed, setTyped, JSON.stringify(typed) !== spelled && reminder];
}
