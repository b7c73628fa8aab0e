// The tree editor. The service counts each draft, and stores one only when it is saved.

import { get, post } from "../base/api.js";
import { html, useRef } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, go, path, remember, rememberAmong, withQuery } from "../base/state.js";
import { ActionForm } from "../controls/actions.js";
import { Curl } from "../controls/code.js";
import { TextField } from "../controls/fields.js";
import { bringIntoSight, Card, Folded, Heading } from "../controls/layout.js";
import { Loaded, Warnings } from "../controls/notices.js";
import { CutOff } from "../editor/cut-off.js";
import { draftHistory, draftOf, outlineOf } from "../editor/draft.js";
import { besideParent, Effects } from "../editor/effects.js";
import { ImportForm } from "../editor/import.js";
import { NodeEditor } from "../editor/node.js";
import { Prognosis } from "../editor/prognosis.js";
import { JobLink } from "../search/jobs.js";
import { runAgain } from "../training/state.js";
import { Drawing } from "../tree/drawing.js";
import { fetchTree, nodeWithId, readableTree } from "../tree/readable.js";

function Workbench({ job, tree, draft, ...editing }) {
  const node = nodeWithId(tree, asked("node")) ?? tree.root;
  const side = useRef();

  function onPick({ data }) {
    remember({ node: data.id });
    bringIntoSight(side.current);
  }

  return html`
    ${tree.horizon && html`<${Prognosis} tree=${tree} draft=${draft} push=${editing.push} />`}
    <${Card}>
      <${Warnings} notices=${tree.warnings} />
      <div class="workbench">
        <${Drawing} tree=${tree} prompt="Pick a node to change it." lit=${node} onPick=${onPick} />
        <div ref=${side} class="stack side" role="region" aria-label="The picked node">
          <${NodeEditor} tree=${tree} node=${node} draft=${draft} onPick=${onPick} ...${editing} />
        </div>
      </div>
    <//>
    ${tree.risk_table && html`<${CutOff} job=${job} tree=${tree} draft=${draft} push=${editing.push} />`}`;
}

function Editor({ job, features, parent, other }) {
  const first = parent ? draftOf(parent) : { root: {}, threshold: null };
  const { draft, push, undo, redo, note, setNote, clear } = draftHistory(
    parent?.id ?? job.id,
    first,
  );
  const route = path`/jobs/${job.id}/trees`;
  const body = {
    tree: draft.root,
    parent_id: parent?.id,
    threshold: draft.threshold ?? undefined,
    horizon: draft.horizon ?? undefined,
    positive_class: draft.event ?? undefined,
  };
  const counted = useLoaded(body, async () =>
    besideParent(readableTree(await post(`${route}/count`, body), job.metric), parent),
  );
  const searchBelow = (root) => runAgain(job, { start_tree: outlineOf(root) });
  const saving = { ...body, note: note || undefined };

  function showSaved({ id }) {
    clear();
    go(withQuery(path`#/jobs/${job.id}`, { tree: id, open: "own" }));
  }

  function takeImported(imported) {
    push(imported);
    rememberAmong("open", "import", false);
  }

  const back = html`<${JobLink} job=${job} query=${{ tree: parent?.id }} />`;
  const bench = (tree) =>
    html`
      <${Workbench} job=${job} tree=${tree} draft=${draft} features=${features} push=${push}
        searchBelow=${searchBelow} />`;
  const grow = html`
    <button type="button" onClick=${() => searchBelow(draft.root)}>
      Keep all its tests, search below them
    </button>`;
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
      <${ActionForm} submit="Save" work=${() => post(route, saving)} then=${showSaved}
        beside=${draft.root.test && grow}>
        <${TextField} label="Note" placeholder="Why this change?" value=${note}
          onChange=${setNote} />
      <//>
      <${Curl} method="POST" route=${route} body=${saving} />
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
