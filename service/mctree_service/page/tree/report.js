// The report on a tree, for a validator or a journal.

import { apiUrl, download, request } from "../base/api.js";
import { currentKey } from "../base/key.js";
import { html } from "../base/libraries.js";
import { withQuery } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";

/** A link cannot carry a key, so with one the report comes as a file. */
export function ReportButton({ route, query = {}, children }) {
  const report = withQuery(`${route}/report`, query);
  if (!currentKey())
    return html`<a class="button" href=${apiUrl(report)} target="_blank">${children}</a>`;
  const save = async () => download(await (await request("GET", report)).blob(), "report.html");
  return html`<${ActionButton} work=${save}>${children}<//>`;
}
