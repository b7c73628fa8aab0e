// The list of models being served.

import { card, heading, pagedTable } from "../base/controls.js";
import { el } from "../base/dom.js";
import { leaves, moment } from "../base/format.js";
import { path } from "../base/route.js";

export async function modelsView() {
  const models = await pagedTable({
    label: "Models",
    route: "/models",
    empty: "No models yet. Open a job, pick a tree and publish it under a name.",
    columns: [
      { title: "Name", cell: ({ name }) => el("a.name", { href: path`#/models/${name}` }, name) },
      { title: "Version", cell: (model) => model.version, numeric: true },
      { title: "Predicting", cell: (model) => model.target },
      { title: "Tree", cell: (model) => leaves(model.n_leaves) },
      { title: "Note", cell: (model) => model.note },
      { title: "Published", cell: (model) => moment(model.created_at) },
    ],
  });
  return [heading("Models"), card(null, models)];
}
