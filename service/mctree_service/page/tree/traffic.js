// How the records that a version has served fell among its leaves.

import { get } from "../base/api.js";
import { count, counted, decimals } from "../base/format.js";
import { d3, html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, path, remember, withQuery } from "../base/state.js";
import { BarFigure } from "../controls/bars.js";
import { TextField } from "../controls/fields.js";
import { Badge, Card, Facts, Folded, Hint } from "../controls/layout.js";
import { Loaded, Warnings } from "../controls/notices.js";
import { Table } from "../controls/tables.js";
import { LeafShares, Psi } from "./shift.js";

const POLL_MS = 5000;

function Days({ days }) {
  const most = d3.max(days, ({ n }) => n);
  const columns = [
    { title: "Day (UTC)", cell: ({ day }) => day },
    {
      title: "Records",
      cell: ({ n }) => html`<${BarFigure} value=${n} most=${most}>${count(n)}<//>`,
    },
    { title: "PSI", cell: ({ psi }) => decimals(psi), numeric: true },
    { title: "", cell: ({ shifted }) => shifted && html`<${Badge} tone="warning">shifted<//>` },
  ];
  return html`<${Table} label="Days" columns=${columns} items=${days.toReversed()} tall />`;
}

function Counts({ tree, traffic: { n, psi, leaves, days, weighted, warnings } }) {
  if (!n)
    return html`
      <${Hint}>
        No record has been served${asked("since") && " since that day"}. Counts show here within
        10 seconds. The cases that you try on this page are not counted.
      <//>`;
  return html`
    <${Warnings} name="traffic-warnings" notices=${warnings} />
    <${Facts} facts=${[`${counted(n, "record")} served`, html`<${Psi} psi=${psi} />`]} />
    <${LeafShares} tree=${tree} leaves=${leaves} title="Served records" weighted=${weighted} />
    <${Folded} name="days" title="Day by day"><${Days} days=${days} /><//>`;
}

export function Traffic({ tree }) {
  const since = asked("since") ?? "";
  const route = withQuery(path`/models/${tree.name}/traffic`, { version: tree.version, since });
  const traffic = useLoaded(route, async () => ({ tree, traffic: await get(route) }), {
    again: () => true,
    everyMs: POLL_MS,
  });
  return html`
    <${Card}>
      <div class="spread bottom">
        <h2>Traffic of version ${tree.version}</h2>
        <${TextField} label="Since" type="date" max="9999-12-31" value=${since}
          onChange=${(since) => remember({ since })} />
      </div>
      <${Loaded} from=${traffic}>${(loaded) => html`<${Counts} ...${loaded} />`}<//>
    <//>`;
}
