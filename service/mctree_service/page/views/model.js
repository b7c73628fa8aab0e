// A model: its versions, and the tree and the traffic of one of them.

import { get, remove } from "../base/api.js";
import { leaves, moment } from "../base/format.js";
import { html, useLayoutEffect } from "../base/libraries.js";
import { useFetched, useLoaded } from "../base/loading.js";
import { asked, path, remember, withQuery } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { Badge, Card, Heading, Hint } from "../controls/layout.js";
import { Loaded, Notice } from "../controls/notices.js";
import { Table } from "../controls/tables.js";
import { OptimisedFigure } from "../tree/figures.js";
import { serve } from "../tree/publish.js";
import { readableTree } from "../tree/readable.js";
import { TreePanel } from "../tree/tabs.js";
import { Traffic } from "../tree/traffic.js";

const POLL_MS = 3000;

function Versions({ model, shown, reload }) {
  const link = ({ version }) => html`
    <a class="version"
      href=${withQuery(path`#/models/${model.name}`, { version, tab: asked("tab") })}>
      Version ${version}
    </a>`;
  const showServed = (served) => {
    if (served) remember({ version: served.version, node: null, folded: null });
    reload();
  };
  const state = ({ version, tree_id, features }) => {
    if (model.served && version === model.version) return html`<${Badge} tone="good">serving<//>`;
    if (model.served && tree_id === model.tree_id) return html`<${Badge}>same tree<//>`;
    return html`
      <${ActionButton} question="Serve the tree of version ${version} as ${model.name}?"
        work=${() => serve(model.name, { version }, features)} then=${showServed}>
        ${model.served ? "Roll back to this" : "Serve this again"}
      <//>`;
  };
  const notes = ({ note, earlier_notes }) => [
    note,
    earlier_notes.map((earlier) => earlier.note && html`<${Hint}>Earlier: ${earlier.note}<//>`),
  ];
  const columns = [
    { title: "Version", cell: link, brief: true },
    { title: "", cell: state },
    {
      title: "Tree",
      cell: ({ n_leaves, origin }) => leaves(n_leaves) + (origin === "user" ? ", edited" : ""),
      brief: true,
    },
    {
      title: "Its figure",
      cell: ({ metric, metrics }) =>
        html`<${OptimisedFigure} metric=${metric} metrics=${metrics} />`,
    },
    { title: "Note", cell: notes },
    { title: "Published", cell: (version) => moment(version.created_at), brief: true },
  ];
  return html`
    <${Table} label="Versions" columns=${columns} items=${model.versions.toReversed()} tall
      isCurrent=${({ version }) => String(version) === shown} />
    <${Hint}>
      A version’s tree never changes. Serving an earlier one adds a new version with that tree.
    <//>`;
}

/** A version outlives its job. */
async function fetchVersion(route) {
  const described = await get(route);
  const job = await get(path`/jobs/${described.job_id}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  return { route, job, tree: readableTree(described, described.metric) };
}

const Version = ({ tree, route, job }) => html`
  <${TreePanel} tree=${tree} route=${route} job=${job}
    title="Version ${tree.version}: ${leaves(tree.n_leaves)}"
    actions=${
      job && html`<a class="button" href=${path`#/trees/${tree.tree_id}`}>Open in its job</a>`
    } />
  <${Traffic} tree=${tree} />`;

function Model({ model, reload }) {
  // The version goes in the address, so that it stays on screen when someone publishes another.
  const shown = asked("version") ?? String(model.version);
  useLayoutEffect(() => remember({ version: shown }), [asked("version")]);
  const route = path`/models/${model.name}`;
  const versionRoute = route + path`/versions/${shown}`;
  const version = useLoaded(versionRoute, () => fetchVersion(versionRoute));
  const stop = html`
    <${ActionButton} class="quiet danger"
      question="Stop serving ${model.name}? Its versions are kept."
      work=${() => remove(route)} then=${reload}>Stop serving<//>`;
  const erase = html`
    <${ActionButton} class="quiet danger"
      question="Erase ${model.name} and all its versions for good?"
      work=${() => remove(`${route}?purge=true`)} then=${() => location.replace("#/models")}>
      Erase model
    <//>`;
  const facts = [
    `Predicting ${model.target}`,
    model.served ? `serving version ${model.version}` : "stopped",
  ];
  const isBehind = model.served && Number(shown) < model.version;
  return html`
    <${Heading} title=${model.name} facts=${facts}>${model.served ? stop : erase}<//>
    <${Card} title="Versions"><${Versions} model=${model} shown=${shown} reload=${reload} /><//>
    ${
      isBehind &&
      html`
        <${Notice}>
          This is version ${shown}. Programs that call the model by its name get
          version ${model.version}.
        <//>`
    }
    <${Loaded} from=${version}>${(loaded) => html`<${Version} ...${loaded} />`}<//>`;
}

export function ModelView({ id: name }) {
  const route = path`/models/${name}?include_stopped=true`;
  const loading = useFetched(route, { again: () => true, everyMs: POLL_MS });
  return html`
    <${Loaded} from=${loading}>
      ${(model) => html`<${Model} model=${model} reload=${loading.reload} />`}
    <//>`;
}
