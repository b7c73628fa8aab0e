// The list of models, served or stopped.

import { leaves, moment } from "../base/format.js";
import { html } from "../base/libraries.js";
import { path } from "../base/state.js";
import { Badge, Card, Heading } from "../controls/layout.js";
import { Name, wrappable } from "../controls/names.js";
import { ListTable, useList } from "../controls/tables.js";
import { OptimisedFigure } from "../tree/figures.js";

const COLUMNS = [
  {
    title: "Name",
    cell: ({ name }) => html`<${Name} href=${path`#/models/${name}`}>${name}<//>`,
  },
  {
    title: "Status",
    cell: ({ served, version }) =>
      served
        ? html`<${Badge} tone="good">serving version ${version}<//>`
        : html`<${Badge}>stopped<//>`,
  },
  { title: "Predicting", cell: (model) => wrappable(model.target) },
  { title: "Tree", cell: (model) => leaves(model.n_leaves), brief: true },
  {
    title: "Its figure",
    cell: (model) => html`<${OptimisedFigure} metric=${model.metric} metrics=${model.metrics} />`,
  },
  { title: "Note", cell: (model) => wrappable(model.note ?? "") },
  { title: "Published", cell: (model) => moment(model.created_at), brief: true },
];

export const ModelsView = () => html`
  <${Heading} title="Models" />
  <${Card}>
    <${ListTable} label="Models" list=${useList("shown", "/models", { include_stopped: true })}
      columns=${COLUMNS}
      empty="No models yet. Open a job, pick a tree and publish it under a name." />
  <//>`;
