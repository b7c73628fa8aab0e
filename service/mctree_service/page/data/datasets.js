// Naming, choosing and deleting datasets.

import { remove } from "../base/api.js";
import { counted, moment, titleOf } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { asChoices, SelectField } from "../controls/fields.js";
import { Badge } from "../controls/layout.js";
import { firstItems } from "../controls/tables.js";
import { correctionsText } from "./reading.js";

const MOST_OFFERED = 200;

export function CorrectedBadge({ overrides }) {
  const text = correctionsText(overrides);
  return text && html` <span title=${text}><${Badge}>corrected<//></span>`;
}

export const DeleteDataset = ({ dataset, then, children }) =>
  may("delete", dataset) &&
  html`
    <${ActionButton} class="quiet danger" question="Delete the dataset ${titleOf(dataset)}?"
      work=${() => remove(path`/datasets/${dataset.id}`)} then=${then}>${children}<//>`;

/** The newest datasets, after the choice of `none`. */
export function DatasetField({ none, ...field }) {
  const { value, error } = useLoaded("datasets", () => firstItems("/datasets", {}, MOST_OFFERED));
  const choice = ({ id, name, n_rows, overrides, created_at }) => {
    const facts = [
      counted(n_rows, "row"),
      correctionsText(overrides) && "corrected",
      moment(created_at),
    ];
    return [id, `${titleOf({ name })} (${facts.filter(Boolean).join(", ")})`];
  };
  const choices = [["", none], ...(value?.items ?? []).map(choice)];
  return html`<${SelectField} choices=${choices} help=${error?.message} ...${field} />`;
}

/** The columns of a dataset, if it has come, after the choice of `none`. */
export const columnChoices = (dataset, none) => [
  ["", none],
  ...asChoices(dataset?.columns.map(({ name }) => name) ?? []),
];

export const valuesRoute = (datasetId, column) =>
  `${path`/datasets/${datasetId}/values`}?${new URLSearchParams({ column })}`;
