// The curl command that matches a call of the page.

import { apiUrl } from "./api.js";
import { el } from "./dom.js";
import { currentKey } from "./key.js";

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

export function copyableCode(text) {
  const code = el("pre", { tabindex: 0 }, text);
  const button = el("button", { type: "button", "aria-live": "polite", onclick: copy }, "Copy");

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from a page that comes over plain HTTP from another machine.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  return el("div.code", {}, code, button);
}

/** A folded snippet. `show(method, route, body)` changes the call. */
export function curlSnippet(title = "The same with curl") {
  const body = el("div");
  return {
    element: el("details.curl", {}, el("summary", {}, title), body),
    show: (...call) => body.replaceChildren(copyableCode(curlCommand(...call))),
  };
}
