// Serve a tree under a name.

import { put } from "../base/api.js";
import { listed } from "../base/format.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { go, path, tabState } from "../base/state.js";
import { ActionForm } from "../controls/actions.js";
import { Curl } from "../controls/code.js";
import { TextField } from "../controls/fields.js";
import { Hint } from "../controls/layout.js";
import { firstItems } from "../controls/tables.js";

const SCHEMA_CHANGE = 409;

// A stopped model's callers may come back, so its name is as taken as any other.
const knownModels = async () =>
  (await firstItems("/models", { include_stopped: true }, Infinity)).items;

/** The header by which a change is refused if someone else has published meanwhile. */
export const ifLatest = (version) => ({ "If-Match": `"${version}"` });

/**
 * Serves `choice`, whose tree tests `features`, in place of the version that the user has `seen`.
 * Resolves to the version now served, or to null if the user backs out of a change that could
 * break the model's callers.
 */
export async function serve(name, choice, features, seen) {
  const agrees = (risk) =>
    confirm(`${risk}\n\nServe it anyway? Programs that call ${name} may break.`);
  const live = (await knownModels()).find((model) => model.name === name);
  const added = features.filter((column) => live && !live.features.includes(column));
  const need =
    `This tree needs ${listed(added)}, which version ${live?.version} does not. ` +
    "Callers must send that too.";
  if (added.length && !agrees(need)) return null;
  const route = path`/models/${name}`;
  const condition = ifLatest(seen ?? live?.version ?? 0);
  try {
    return await put(route, choice, condition);
  } catch (error) {
    const [differences, remedy] = error.message.split(" Set allow_schema_change");
    if (error.status !== SCHEMA_CHANGE || remedy === undefined) throw error;
    if (!agrees(differences)) return null;
    return put(route, { ...choice, allow_schema_change: true }, condition);
  }
}

function effectOn({ served, version, tree_id, target }, tree) {
  if (!served) return `This model is stopped. Its version ${version} predicted ${target}.`;
  return tree_id === tree.id
    ? `It serves this tree already, as version ${version}. A new note replaces the old.`
    : `This replaces version ${version}, which is being served.`;
}

export function PublishTab({ tree }) {
  const [{ name = "" }, keepName] = tabState(`model-name:${tree.job_id}`);
  const [{ note = "" }, keepNote] = tabState(`model-note:${tree.id}`);
  const known = useLoaded("models", knownModels);
  const models = known.value ?? [];
  const live = models.find((model) => model.name === name);
  const choice = { tree_id: tree.id, note: note || undefined };
  const seen = known.value && (live?.version ?? 0);
  const publish = () => serve(name, choice, tree.features, seen).finally(known.reload);
  return html`
    <${ActionForm} submit="Publish" work=${publish}
      then=${(model) => model && go(path`#/models/${model.name}`)}>
      <${Hint}>
        Programs call a model by its name. Publishing under a name in use adds a version and serves
        it at once; you can roll back.
      <//>
      <div class="fields wide">
        <${TextField} label="Model name" required pattern="[A-Za-z0-9][\\w.\\-]*"
          help=${live ? effectOn(live, tree) : "Letters, digits, and . _ -"}
          suggestions=${models.map((model) => model.name)}
          value=${name} onChange=${(name) => keepName({ name })} />
        <${TextField} label="Note" help="Optional: why this tree?" placeholder=${tree.note}
          value=${note} onChange=${(note) => keepNote({ note })} />
      </div>
    <//>
    <${Curl} method="PUT" route=${path`/models/${name || "NAME"}`} body=${choice} />`;
}
