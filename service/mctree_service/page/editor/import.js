// Bringing in a tree's JSON.

import { parseJson, post } from "../base/api.js";
import { html } from "../base/libraries.js";
import { path, tabState } from "../base/state.js";
import { ActionForm } from "../controls/actions.js";
import { Field, FileField } from "../controls/fields.js";
import { draftOf, testsOf } from "./draft.js";

const MOST_BYTES = 5e6;

/** An export labels every leaf. Only the labels that the counts would not give need to be fixed. */
function withOwnLabels({ test, yes, no, label }, free) {
  if (test) return { test, yes: withOwnLabels(yes, free.yes), no: withOwnLabels(no, free.no) };
  return label === free.label ? {} : { label };
}

export function ImportForm({ job, then }) {
  const [{ text = "" }, keep] = tabState(`import:${job.id}`);

  async function bringIn() {
    let tree;
    try {
      tree = parseJson(text);
    } catch (error) {
      throw new Error(`This is not JSON. ${error.message}.`);
    }
    const count = (tree) => post(path`/jobs/${job.id}/trees/count`, { tree });
    const given = await count(tree);
    const free = await count(testsOf(given.tree.root));
    return { ...draftOf(given), root: withOwnLabels(given.tree.root, free.tree.root) };
  }

  const open = async (file) => file && keep({ text: await file.slice(0, MOST_BYTES).text() });
  return html`
    <${ActionForm} submit="Bring it in" work=${bringIn} then=${then}>
      <${Field} label="The tree’s JSON" help="As the JSON export or mctree.from_sklearn gives it.">
        <textarea required rows="6" spellcheck=${false} value=${text}
          onInput=${({ target }) => keep({ text: target.value })} />
      <//>
      <${FileField} label="Or a file of it" accept=".json" onChange=${open} />
    <//>`;
}
