// A model's versions, and the tree and the traffic of one of them.

import { get } from "../base/api.js";
import { leaves, moment } from "../base/format.js";
import { may } from "../base/key.js";
import { html, useLayoutEffect } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, path, remember, withQuery } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { Badge, Card, Hint } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { Loaded, Notice } from "../controls/notices.js";
import { Table } from "../controls/tables.js";
import { OptimisedFigure } from "../tree/figures.js";
import { serve } from "../tree/publish.js";
import { readableTree } from "../tree/readable.js";
import { TreePanel } from "../tree/tabs.js";
import { Traffic } from "../tree/traffic.js";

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
    if (!may("publish")) return null;
    return html`
      <${ActionButton} question="Serve the tree of version ${version} as ${model.name}?"
        work=${() => serve(model.name, { version }, features, model.version)} then=${showServed}>
        ${model.served ? "Roll back to this" : "Serve this again"}
      <//>`;
  };
  const tree = ({ n_leaves, origin, restores }) =>
    [leaves(n_leaves), origin === "user" && "edited", restores && `as in version ${restores}`]
      .filter(Boolean)
      .join(", ");
  const notes = ({ note, earlier_notes }) => [
    note,
    earlier_notes.map((earlier) => earlier.note && html`<${Hint}>Earlier: ${earlier.note}<//>`),
  ];
  const columns = [
    { title: "Version", cell: link, brief: true },
    { title: "", cell: state },
    { title: "Tree", cell: tree },
    {
      title: "Its figure",
      cell: ({ metric, metrics }) =>
        html`<${OptimisedFigure} metric=${metric} metrics=${metrics} />`,
    },
    { title: "Note", cell: notes },
    { title: "Published", cell: (version) => moment(version.created_at), brief: true },
    model.versions.some(({ created_by }) => created_by) && {
      title: "By",
      cell: ({ created_by }) => created_by && wrappable(created_by),
    },
  ];
  return html`
    <${Table} label="Versions" columns=${columns} items=${model.versions.toReversed()} tall
      isCurrent=${({ version }) => String(version) === shown} />
    <${Hint}>
      A version’s tree never changes. Serving an earlier one adds a new version with that tree.
    <//>`;
}

export const versionRoute = (name, version) => path`/models/${name}/versions/${version}`;

export async function fetchVersion(name, version) {
  const described = await get(versionRoute(name, version));
  return readableTree(described, described.metric);
}

/** A version outlives its job. */
export const jobIfKept = ({ job_id }) =>
  get(path`/jobs/${job_id}`).catch((error) => {
    if (error.status !== 404) throw error;
  });

const Version = ({ tree, job }) => html`
  <${TreePanel} tree=${tree} route=${versionRoute(tree.name, tree.version)} job=${job}
    title="Version ${tree.version}: ${leaves(tree.n_leaves)}"
    actions=${
      job && html`<a class="button" href=${path`#/trees/${tree.tree_id}`}>Open in its job</a>`
    } />
  <${Traffic} tree=${tree} />`;

export function VersionsPart({ model, reload }) {
  // The version goes in the address, so that it stays on screen when someone publishes another.
  const shown = asked("version") ?? String(model.version);
  useLayoutEffect(() => remember({ version: shown }), [asked("version")]);
  const version = useLoaded([model.name, shown], async () => {
    const tree = await fetchVersion(model.name, shown);
    return { tree, job: await jobIfKept(tree) };
  });
  const isBehind = model.served && Number(shown) < model.version;
  return html`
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
