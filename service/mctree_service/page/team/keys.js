// The named keys: list them, add one, and revoke one.

import { post, remove } from "../base/api.js";
import { moment } from "../base/format.js";
import { holder, keepKey } from "../base/key.js";
import { LABELS } from "../base/labels.js";
import { html, useState } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { path } from "../base/state.js";
import { ActionButton, ActionForm } from "../controls/actions.js";
import { Code } from "../controls/code.js";
import { binder, SelectField, TextField } from "../controls/fields.js";
import { Badge, Card, Hint } from "../controls/layout.js";
import { Name, wrappable } from "../controls/names.js";
import { Loaded, Notice } from "../controls/notices.js";
import { Table } from "../controls/tables.js";

const ROLES = {
  predict: "Calls the served models.",
  read: "Also sees and evaluates everything, logged decisions too.",
  train: "Also uploads, trains and edits, and deletes what it made.",
  full: "Also publishes, deletes anything, and manages logs and keys.",
};

function KeyTable({ keys: { items, environment }, reload }) {
  const revoke = ({ name, created_at }) =>
    created_at
      ? html`
          <${ActionButton} class="quiet danger" aria-label="Revoke ${name}" then=${reload}
            question="Revoke the key ${name}? Whoever uses it is refused at once."
            work=${() => remove(path`/keys/${name}`)}>Revoke<//>`
      : html`<span class="hint">Set in the environment</span>`;
  const name = ({ name }) =>
    html`<${Name}>${name}<//> ${name === holder.name && html`<${Badge}>yours<//>`}`;
  const columns = [
    { title: "Name", cell: name },
    { title: LABELS.role, cell: ({ role }) => role },
    { title: "Models", cell: ({ models }) => wrappable(models?.join(", ") ?? "all") },
    { title: "Added", cell: ({ created_at }) => created_at && moment(created_at), brief: true },
    { title: "By", cell: ({ created_by }) => created_by && wrappable(created_by) },
    { title: "", cell: revoke },
  ];
  return html`<${Table} label="Keys" columns=${columns} items=${[...items, ...environment]} />`;
}

function NewKey({ isFirst, reload }) {
  const [typed, setTyped] = useState({});
  const [made, setMade] = useState(null);
  const bind = binder(typed, (fields) => setTyped({ ...typed, ...fields }));
  const role = isFirst ? "full" : (typed.role ?? "predict");

  async function add() {
    const models = role === "predict" ? typed.models?.match(/[^\s,]+/g) : null;
    const key = await post("/keys", { name: typed.name.trim(), role, models });
    // From now on the service wants a key of this tab too.
    if (isFirst) keepKey(key.key);
    setMade(key);
    setTyped({});
  }

  const secret = () => html`
    <${Notice}>This is the key ${made.name}. Copy it now: it is not shown again.<//>
    <div class="curl"><${Code} text=${made.key} /></div>`;
  const choices = (isFirst ? ["full"] : Object.keys(ROLES)).map((name) => [name, name]);
  return html`
    <${Card} title="Add a key">
      <${ActionForm} submit="Add key" work=${add} then=${reload}>
        <div class="fields">
          <${TextField} label="Name" required help="Of the person or program." ...${bind("name")} />
          <${SelectField} label=${LABELS.role} choices=${choices} help=${ROLES[role]}
            ...${bind("role")} value=${role} />
          ${
            role === "predict" &&
            html`<${TextField} label="Models" placeholder="All" ...${bind("models")}
              help="Optional: their names, with commas between." />`
          }
        </div>
      <//>
      ${made && secret()}
    <//>`;
}

export function Keys() {
  const loading = useFetched("/keys");
  const show = (keys) => {
    const isFirst = !keys.items.length && !keys.environment.length;
    const none = html`
      <${Hint}>
        This service has no keys, so it answers whoever can reach it. Once you add one, every
        request needs a key.
      <//>`;
    return html`
      <${Card} title="Keys">
        ${isFirst ? none : html`<${KeyTable} keys=${keys} reload=${loading.reload} />`}
      <//>
      <${NewKey} isFirst=${isFirst} reload=${loading.reload} />`;
  };
  return html`<${Loaded} from=${loading}>${show}<//>`;
}
