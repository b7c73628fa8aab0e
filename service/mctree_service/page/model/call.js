// How a program calls a model by its name, and so gets whichever version is served.

import { html } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { path } from "../base/state.js";
import { Code, curlCommand } from "../controls/code.js";
import { Card, Hint } from "../controls/layout.js";
import { Loaded } from "../controls/notices.js";

function exampleRecord(columns, log) {
  const values = columns.map(({ name, low, categories }) => [name, low ?? categories[0] ?? null]);
  return Object.fromEntries(log?.id_column ? [[log.id_column, "A1"], ...values] : values);
}

export function Call({ model: { name, version, log } }) {
  const route = path`/models/${name}`;
  const command = ({ columns }) =>
    curlCommand("POST", `${route}/predict`, { records: [exampleRecord(columns, log)] });
  return html`
    <${Card} title="Call it by name">
      <${Loaded} from=${useFetched(`${route}/versions/${version}`)}>
        ${(served) => html`<div class="curl"><${Code} text=${command(served)} /></div>`}
      <//>
      <${Hint}>
        This address follows each publish and rollback. Version ${version} answers it now.
      <//>
    <//>`;
}
