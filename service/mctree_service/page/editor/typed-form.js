// The editor's forms. What is typed there joins the draft when it is applied, or when that is saved.

import { html, useLayoutEffect, useRef, useState } from "../base/libraries.js";
import { ActionForm } from "../controls/actions.js";

/** For each form on the screen, a ref to the function that adds what is typed there to a draft. */
const forms = new Set();

/** The draft with all that is typed and not applied. It throws if some of that cannot be read. */
export const withTyped = (draft) => [...forms].reduce((sum, form) => form.current(sum), draft);

export const hasUnapplied = (element) => element.querySelector(".unapplied") !== null;

/**
 * `applied` is what the form shows of the draft, and `changesOf(typed, draft)` what it would change
 * there. Its child is a function of the typed value and its setter.
 */
export function TypedForm({ applied, changesOf, editing, submit, beside, children: fields }) {
  const [edited, setTyped] = useState(null);
  const spelled = JSON.stringify(applied);
  useLayoutEffect(() => setTyped(null), [spelled]);
  const typed = edited ?? applied;
  const isPending = JSON.stringify(typed) !== spelled;

  const form = useRef();
  form.current = (draft) => (isPending ? { ...draft, ...changesOf(typed, draft) } : draft);
  useLayoutEffect(() => {
    forms.add(form);
    return () => forms.delete(form);
  }, []);

  const discard = () => setTyped(null);
  const reminder = html`
    <span class="badge warning unapplied" role="status">not applied yet</span>
    <button type="button" class="quiet" onClick=${discard}>Discard</button>`;
  return html`
    <${ActionForm} submit=${submit} beside=${isPending ? reminder : beside} then=${discard}
      work=${() => editing.apply(changesOf(typed, editing.draft))}>
      ${fields(typed, setTyped)}
    <//>`;
}
