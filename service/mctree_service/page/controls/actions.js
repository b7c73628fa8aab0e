// Buttons and forms that set work going, and show its failure until the user moves on.

import { patch } from "../base/api.js";
import { may } from "../base/key.js";
import { html, useLayoutEffect, useRef } from "../base/libraries.js";
import { useAction } from "../base/loading.js";
import { Failure } from "./notices.js";

/** Calls `dismiss` at the user's next click or input anywhere, but not for selecting the text. */
function useDismissal({ error, dismiss }) {
  const ref = useRef();
  useLayoutEffect(() => {
    if (!error) return;
    ref.current.scrollIntoView({ block: "nearest" });
    const listening = new AbortController();
    const moveOn = ({ target }) => target.closest("button, input, select, textarea") && dismiss();
    for (const type of ["click", "input"]) {
      addEventListener(type, moveOn, { signal: listening.signal, capture: true });
    }
    return () => listening.abort();
  }, [error]);
  return ref;
}

export function ActionFailure({ action }) {
  const ref = useDismissal(action);
  return action.error && html`<div ref=${ref}><${Failure} error=${action.error} /></div>`;
}

/** With a `question`, the work waits for the user's consent. */
export function ActionButton({ work, then, question, children, ...attributes }) {
  const action = useAction(work, then);
  const press = () => (!question || confirm(question)) && action.run();
  return html`
    <div class="action">
      <button type="button" aria-busy=${action.busy} onClick=${press} ...${attributes}>
        ${children}
      </button>
      <${ActionFailure} action=${action} />
    </div>`;
}

/** With `deliberate`, only the button submits it: Enter in a long form is seldom meant to. */
export function ActionForm({ submit, work, then, deliberate, beside, children }) {
  const action = useAction(work, then);
  const onSubmit = (event) => {
    event.preventDefault();
    action.run();
  };
  const holdEnter = (event) =>
    deliberate && event.key === "Enter" && event.target.matches("input") && event.preventDefault();
  return html`
    <form class="stack" aria-busy=${action.busy} onSubmit=${onSubmit} onKeyDown=${holdEnter}>
      ${children}
      <${ActionFailure} action=${action} />
      <div class="row"><button class="primary">${submit}</button>${beside}</div>
    </form>`;
}

/** Asks for a new name for the `thing` at `route`. Whoever may delete it may rename it. */
export function RenameButton({ route, thing, then }) {
  async function rename() {
    const given = prompt("New name", thing.name ?? "");
    if (given !== null) await patch(route, { name: given.trim() || null });
  }
  return (
    may("delete", thing) &&
    html`<${ActionButton} class="quiet" work=${rename} then=${then}>Rename<//>`
  );
}
