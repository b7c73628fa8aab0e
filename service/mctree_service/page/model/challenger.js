// Train again on a model's logged cases, and compare any tree with the served one on them.

import { get, post } from "../base/api.js";
import { leaves, moment } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, go, path, remember } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { SelectField } from "../controls/fields.js";
import { Card, Hint } from "../controls/layout.js";
import { Loaded, Notice } from "../controls/notices.js";
import { firstItems } from "../controls/tables.js";
import { Differences } from "../search/verdict.js";
import { serve } from "../tree/publish.js";
import { readableTree } from "../tree/readable.js";
import { withLoggedCases } from "./logged-cases.js";
import { jobIfKept } from "./versions.js";

const MOST_OFFERED = 200;
const NAMES = {
  this: "The challenger",
  that: "The served tree",
  difference: "challenger minus served",
};

async function retrain(model, cases) {
  if (!(await jobIfKept(model)))
    throw new Error("The job of this version is deleted, so there are no options to train with.");
  const options = { like: model.job_id, job_name: `${model.name}, trained on its log` };
  const train = (dataset_id) => post("/jobs", { ...options, dataset_id });
  return withLoggedCases(cases, train, { keep: true });
}

async function rivalJobs({ target, outcome }) {
  const { items } = await firstItems("/jobs", {}, MOST_OFFERED);
  return items.filter(
    (job) => job.recommended_tree_id && job.options.target === target && job.outcome === outcome,
  );
}

async function treeChoices(job, model) {
  const [frontier, own] = await Promise.all([
    get(path`/jobs/${job.id}/frontier`),
    firstItems(path`/jobs/${job.id}/trees`, { origin: "user" }, MOST_OFFERED),
  ]);
  const bySize = ({ id, n_leaves }) => [
    id,
    `Best with ${leaves(n_leaves)}${id === job.recommended_tree_id ? " (recommended)" : ""}`,
  ];
  const edited = ({ id, n_leaves, note }) => [
    id,
    `Edited, ${leaves(n_leaves)}${note ? `: ${note}` : ""}`,
  ];
  const versions = model.versions
    .filter(({ job_id }) => job_id === job.id)
    .map(({ tree_id, version, n_leaves }) => [tree_id, `Version ${version}, ${leaves(n_leaves)}`]);
  return [...new Map([...frontier.items.map(bySize), ...own.items.map(edited), ...versions])];
}

/** Each is scored against the other, so that both leave out the rows that either learned from. */
async function compare(treeId, model, cases) {
  const tree = readableTree(await get(path`/trees/${treeId}`), model.metric);
  return withLoggedCases(cases, async (dataset_id) => {
    const evaluate = (route, against) => post(`${route}/evaluate`, { dataset_id, against });
    const ours = await evaluate(path`/trees/${treeId}`, model.name);
    return { tree, ours, theirs: await evaluate(path`/models/${model.name}`, treeId) };
  });
}

function Comparison({ model, treeId, cases, turn }) {
  const isServed = treeId === model.tree_id;
  const compared = useLoaded(isServed ? null : [treeId, model.version, cases, turn], () =>
    compare(treeId, model, cases),
  );
  if (isServed) return html`<${Notice}>This is the tree of version ${model.version}.<//>`;
  const publish = ({ id, features }) => html`
    <${ActionButton} question="Serve this tree as ${model.name}?"
      work=${() => serve(model.name, { tree_id: id }, features, model.version)}
      then=${(served) => served && go(path`#/models/${model.name}`)}>
      Publish the challenger
    <//>`;
  const show = (loaded) => html`
    <${Differences} ...${loaded} names=${NAMES} />
    <div class="row top">
      <a class="button" href=${path`#/trees/${loaded.tree.id}`}>Open the challenger</a>
      ${may("publish") && !compared.busy && publish(loaded.tree)}
    </div>`;
  return html`<${Loaded} from=${compared}>${show}<//>`;
}

export function Challenger({ model, cases, turn }) {
  const jobs = useLoaded("jobs", () => rivalJobs(model));
  const job = jobs.value?.find(({ id }) => id === asked("job"));
  const trees = useLoaded(job && [job.id, model.version], () => treeChoices(job, model));
  const treeId = job && (asked("tree") ?? job.recommended_tree_id);
  const jobChoice = ({ id, name, dataset_name, created_at }) => [
    id,
    `${name ?? dataset_name ?? "A job"} (${moment(created_at)})`,
  ];
  const treeField = () => html`
    <${SelectField} label="Its tree" value=${treeId} help=${trees.error?.message}
      choices=${trees.value ?? [[treeId, "Loading…"]]} onChange=${(tree) => remember({ tree })} />`;
  return html`
    <${Card}>
      <div class="spread top">
        <h2>Try a challenger</h2>
        <${ActionButton} work=${() => retrain(model, cases)}
          then=${({ id }) => go(path`#/jobs/${id}`)}>Retrain on these cases<//>
      </div>
      <${Hint}>
        Retraining takes the options of this version’s job. Come back here to compare any tree with
        the served one, on the logged cases that neither learned from.
      <//>
      <div class="fields wide">
        <${SelectField} label="Job" value=${job?.id ?? ""} help=${jobs.error?.message}
          choices=${[["", "Choose a job"], ...(jobs.value ?? []).map(jobChoice)]}
          onChange=${(job) => remember({ job, tree: null })} />
        ${job && treeField()}
      </div>
      ${job && html`<${Comparison} model=${model} treeId=${treeId} cases=${cases} turn=${turn} />`}
    <//>`;
}
