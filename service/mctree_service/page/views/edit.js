// The tree editor. The service counts each draft, and stores one only when it is saved.

import { get, post } from "../base/api.js";
import { withoutPlace } from "../base/labels.js";
import { html, useRef } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, go, path, remember, rememberAmong, withQuery } from "../base/state.js";
import { ActionButton, ActionForm } from "../controls/actions.js";
import { Curl } from "../controls/code.js";
import { TextField } from "../controls/fields.js";
import { bringIntoSight, Card, Folded, Heading } from "../controls/layout.js";
import { Loaded, Warnings } from "../controls/notices.js";
import { CutOff } from "../editor/cut-off.js";
import { draftHistory, draftOf, testsOf } from "../editor/draft.js";
import { besideParent, Effects } from "../editor/effects.js";
import { ImportForm } from "../editor/import.js";
import { NodeEditor } from "../editor/node.js";
import { Prognosis } from "../editor/prognosis.js";
import { hasUnapplied, withTyped } from "../editor/typed-form.js";
import { currentFilters } from "../search/filters.js";
import { JobLink } from "../search/jobs.js";
import { runAgain } from "../training/state.js";
import { Drawing } from "../tree/drawing.js";
import { fetchTree, nodeWithId, readableTree } from "../tree/readable.js";

/** The node at fault is the one whose form is open, so its place in the JSON says nothing. */
function refusedHere(error) {
  throw Object.assign(error, { message: withoutPlace(error.message) });
}

function Workbench({ job, tree, editing, ...about }) {
  const node = nodeWithId(tree, asked("node")) ?? tree.root;
  const side = useRef();

  function onPick({ data }) {
    const losesTest = data.id !== node.data.id && hasUnapplied(side.current);
    if (losesTest && !confirm("The test that you typed is not applied yet. Discard it?")) return;
    remember({ node: data.id });
    bringIntoSight(side.current);
  }

  return html`
    ${tree.horizon && html`<${Prognosis} tree=${tree} editing=${editing} />`}
    <${Card}>
      <${Warnings} notices=${tree.warnings} />
      <div class="workbench">
        <${Drawing} tree=${tree} prompt="Pick a node to change it." lit=${node} onPick=${onPick} />
        <div ref=${side} class="stack side" role="region" aria-label="The picked node">
          <${NodeEditor} job=${job} tree=${tree} node=${node} editing=${editing} onPick=${onPick}
            ...${about} />
        </div>
      </div>
    <//>
    ${tree.risk_table && html`<${CutOff} job=${job} tree=${tree} editing=${editing} />`}`;
}

function Editor({ job, features, parent, other }) {
  const first = parent ? draftOf(parent) : { root: {}, threshold: null };
  const { draft, push, undo, redo, note, setNote, clear } = draftHistory(
    parent?.id ?? job.id,
    first,
  );
  const route = path`/jobs/${job.id}/trees`;
  const bodyOf = ({ root, threshold, horizon, event }) => ({
    tree: root,
    parent_id: parent?.id,
    threshold: threshold ?? undefined,
    horizon: horizon ?? undefined,
    positive_class: event ?? undefined,
  });
  const latest = useRef();

  async function count(version) {
    const asked = JSON.stringify(bodyOf(version));
    if (latest.current?.asked === asked) return latest.current.tree;
    const described = await post(`${route}/count`, bodyOf(version)).catch(refusedHere);
    latest.current = { asked, tree: besideParent(readableTree(described, job.metric), parent) };
    return latest.current.tree;
  }

  /** What the service refuses stays in its form, and never becomes the draft. */
  async function apply(changes) {
    await count({ ...draft, ...changes });
    push(changes);
  }

  async function searchBelow(topOf = (root) => root) {
    const whole = withTyped(draft);
    await count(whole);
    runAgain(job, { start_tree: testsOf(topOf(whole.root)) });
  }

  const counted = useLoaded(bodyOf(draft), () => count(draft));
  const saving = (version) => ({ ...bodyOf(version), note: note || undefined });
  const save = () => post(route, saving(withTyped(draft))).catch(refusedHere);
  const filters = currentFilters().typed;

  function showSaved({ id }) {
    clear();
    go(withQuery(path`#/jobs/${job.id}`, { ...filters, tree: id, open: "own" }));
  }

  function takeImported(imported) {
    push(imported);
    rememberAmong("open", "import", false);
  }

  const back = html`<${JobLink} job=${job} query=${{ ...filters, tree: parent?.id }} />`;
  const bench = (tree) => html`
    <${Workbench} job=${job} tree=${tree} features=${features} editing=${{ draft, push, apply }}
      searchBelow=${searchBelow} />`;
  const grow = html`
    <${ActionButton} work=${searchBelow}>Keep all its tests, search below them<//>`;
  return html`
    <${Heading} title=${parent ? "Edit a tree" : "Your own tree"}
      facts=${[back, "a draft in this tab, until you save it"]} />
    <${Folded} name="import" title="Bring in a tree’s JSON">
      <${Card}><${ImportForm} job=${job} then=${takeImported} /><//>
    <//>
    <${Effects} tree=${counted.value} other=${other}>
      <button disabled=${!undo} onClick=${undo}>Undo</button>
      <button disabled=${!redo} onClick=${redo}>Redo</button>
    <//>
    <${Loaded} from=${counted}>${bench}<//>
    <${Card} title="Save">
      <${ActionForm} submit="Save" work=${save} then=${showSaved} beside=${draft.root.test && grow}>
        <${TextField} label="Note" placeholder="Why this change?" value=${note}
          onChange=${setNote} />
      <//>
      <${Curl} method="POST" route=${route} body=${saving(draft)} />
    <//>`;
}

export function EditView({ id }) {
  const parentId = asked("parent");
  const loading = useLoaded([id, parentId], async () => {
    const job = await get(path`/jobs/${id}`);
    const { items: features } = await get(path`/jobs/${id}/features`);
    const tree = await fetchTree(parentId ?? job.recommended_tree_id, job);
    const other = { tree, name: parentId ? "Its parent" : "The recommended tree" };
    return { job, features, other, parent: parentId ? tree : null };
  });
  return html`<${Loaded} from=${loading}>${(loaded) => html`<${Editor} ...${loaded} />`}<//>`;
}
