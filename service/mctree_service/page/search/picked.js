// The tree that is picked among a job's.

import { remove } from "../base/api.js";
import { leaves, percent, ROW_SETS } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { path, withQuery } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { Badge } from "../controls/layout.js";
import { Notice } from "../controls/notices.js";
import { TreePanel } from "../tree/tabs.js";
import { editorAddress } from "./filters.js";
import { baselineName } from "./jobs.js";

/** A floor on recall is met on the rows that the trees were fitted to, and may not be on others. */
function RecallRemark({ tree, recall, basis }) {
  const found = recall && tree.metrics.test?.per_class?.[recall.key];
  if (!found?.n || found.recall >= recall.share) return null;
  return html`
    <${Notice} tone="warning">
      On test rows this tree catches ${percent(found.recall)} of “${recall.key}”. The floor that
      you set, ${percent(recall.share)}, applies to ${ROW_SETS[basis]} rows.
    <//>`;
}

export function PickedTree({ job, tree, frontier: { best, basis, filters }, baseline, onDeleted }) {
  const standing = {
    search: tree.id === best?.id && html`<${Badge} tone="good">${best.name}<//>`,
    baseline: html`<${Badge}>${baselineName(job)}<//>`,
    user: html`<${Badge}>Your own<//>`,
  }[tree.origin];
  const route = path`/trees/${tree.id}`;
  const comparing = {
    a: tree.id,
    b: tree.origin === "user" ? tree.parent_id : null,
    ...filters.typed,
  };
  const deletion = html`
    <${ActionButton} class="quiet danger" question="Delete this tree? Published models stay."
      work=${() => remove(route)} then=${onDeleted}>Delete tree<//>`;
  const actions = html`
    ${tree.origin === "user" && may("delete", tree) && deletion}
    ${may("train") && html`<a class="button" href=${editorAddress(job.id, { parent: tree.id })}>Edit</a>`}
    <a class="button" href=${withQuery(path`#/jobs/${job.id}/compare`, comparing)}>Compare</a>`;
  return html`
    <${TreePanel} tree=${tree} route=${route} actions=${actions} publishable
      title=${html`Tree with ${leaves(tree.n_leaves)} ${standing}`} job=${job}
      baseline=${tree.origin === "baseline" ? null : baseline}>
      <${RecallRemark} tree=${tree} recall=${filters.recall} basis=${basis} />
    <//>`;
}
