// A model: its versions, and the tree of one of them.

import { get, remove } from "../base/api.js";
import { actionButton, badge, card, dangerButton, heading, hint, table } from "../base/controls.js";
import { el } from "../base/dom.js";
import { leaves, moment } from "../base/format.js";
import { currentQuery, go, path, withQuery } from "../base/route.js";
import { treePanel } from "../tree/panel.js";
import { serve } from "../tree/publish.js";
import { readableTree } from "../tree/readable.js";

function versionsTable(model, shownVersion) {
  const address = path`#/models/${model.name}`;
  const link = ({ version }) => {
    const attributes = {
      href: withQuery(address, { version }),
      "aria-current": version === shownVersion && "true",
    };
    return el("a.version", attributes, `Version ${version}`);
  };
  const state = ({ version, tree_id }) => {
    if (version === model.version) return badge("serving", "good");
    if (tree_id === model.tree_id) return badge("same tree");
    const rollBack = async () =>
      confirm(`Serve the tree of version ${version} as ${model.name}?`) &&
      (await serve(model.name, { version })) &&
      go(address);
    return actionButton("Roll back to this", rollBack);
  };
  return table(
    "Versions",
    [
      { title: "Version", cell: link },
      { title: "", cell: state },
      { title: "Tree", cell: (version) => leaves(version.n_leaves) },
      { title: "Note", cell: (version) => version.note },
      { title: "Published", cell: (version) => moment(version.created_at) },
    ],
    model.versions.toSorted((a, b) => b.version - a.version),
  );
}

export async function modelView({ id: name }) {
  const route = path`/models/${name}`;
  const model = await get(route);
  const version = Number(currentQuery().get("version") ?? model.version);
  const versionRoute = route + path`/versions/${version}`;
  const tree = readableTree(await get(versionRoute));
  const stop = dangerButton(
    "Stop serving",
    `Stop serving ${name}? Its versions are kept.`,
    async () => {
      await remove(route);
      location.replace("#/models");
    },
  );
  return [
    heading(name, [`Predicting ${tree.target}`, `serving version ${model.version}`], stop),
    card(
      "Versions",
      versionsTable(model, version),
      hint("A version never changes. Rolling back adds a new one with the earlier tree."),
    ),
    treePanel(tree, {
      title: `Version ${version}: ${leaves(tree.n_leaves)}`,
      action: el("a.button", { href: path`#/trees/${tree.tree_id}` }, "Open in its job"),
      route: versionRoute,
      // Programs call the served version by the name alone, so the curl snippet does too.
      predictRoute: version === model.version ? route : versionRoute,
    }),
  ];
}
