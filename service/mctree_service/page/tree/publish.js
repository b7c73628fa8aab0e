// Serve a tree under a name.

import { put } from "../base/api.js";
import { actionForm, field, hint } from "../base/controls.js";
import { curlSnippet } from "../base/curl.js";
import { el } from "../base/dom.js";
import { path } from "../base/route.js";

const SCHEMA_CHANGE = 409;

/** Resolves to the version now served, or to null if the user backs out of a change of schema. */
export async function serve(name, choice) {
  const route = path`/models/${name}`;
  try {
    return await put(route, choice);
  } catch (error) {
    if (error.status !== SCHEMA_CHANGE) throw error;
    if (!confirm(`${error.message}\n\nServe it anyway? Programs that call ${name} may break.`))
      return null;
    return put(route, { ...choice, allow_schema_change: true });
  }
}

export function publishTab(tree) {
  const name = el("input", { required: true, pattern: "[A-Za-z0-9][\\w.\\-]*" });
  const note = el("input");
  const choice = () => ({ tree_id: tree.id, ...(note.value && { note: note.value }) });
  const curl = curlSnippet();
  const showCurl = () => curl.show("PUT", path`/models/${name.value || "NAME"}`, choice());

  async function publish() {
    const model = await serve(name.value, choice());
    if (model) location.hash = path`#/models/${model.name}`;
  }

  const form = actionForm(
    "Publish",
    publish,
    hint(
      "Programs call a model by its name. Publishing under a name in use adds a version and serves it at once; you can roll back.",
    ),
    el(
      "div.fields",
      {},
      field("Model name", name, "Letters, digits, and . _ -"),
      field("Note", note, "Optional: why this tree?"),
    ),
  );
  form.addEventListener("input", showCurl);
  showCurl();
  return [form, curl.element];
}
