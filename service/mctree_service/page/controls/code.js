// Code to copy, such as the curl command that matches a call of the page.

import { apiUrl } from "../base/api.js";
import { currentKey } from "../base/key.js";
import { html, useRef, useState } from "../base/libraries.js";
import { Folded } from "./layout.js";

function shellWord(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The key is named as a variable, so that a copied command can be shared. */
export function curlCommand(method, route, body) {
  const lines = [`curl ${method === "GET" ? "" : `-X ${method} `}${shellWord(apiUrl(route))}`];
  if (currentKey()) lines.push('-H "Authorization: Bearer $MCTREE_API_KEY"');
  if (body !== undefined) {
    lines.push("-H 'Content-Type: application/json'", `-d ${shellWord(JSON.stringify(body))}`);
  }
  return lines.join(" \\\n  ");
}

export function Code({ text }) {
  const code = useRef();
  const [outcome, setOutcome] = useState(null);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Browsers keep the clipboard from a page that comes over plain HTTP from another machine.
      getSelection().selectAllChildren(code.current);
      setOutcome("Selected");
    }
    setTimeout(setOutcome, 2000, null);
  }

  return html`
    <div class="code">
      <pre ref=${code} tabindex="0">${text}</pre>
      <button type="button" aria-live="polite" onClick=${copy}>${outcome ?? "Copy"}</button>
    </div>`;
}

export const Curl = ({ name = "curl", method = "GET", route, body }) => html`
  <${Folded} name=${name} title="The same with curl">
    <div class="curl"><${Code} text=${curlCommand(method, route, body)} /></div>
  <//>`;
