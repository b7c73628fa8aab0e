// A model: how to call it, its versions, its decisions and their outcomes, and its history.

import { request } from "../base/api.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { useFetched } from "../base/loading.js";
import { askedAmong, path, remember } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { Switcher } from "../controls/fields.js";
import { Heading } from "../controls/layout.js";
import { Loaded } from "../controls/notices.js";
import { Call } from "../model/call.js";
import { DecisionsPart } from "../model/decisions.js";
import { OutcomesPart } from "../model/outcomes.js";
import { VersionsPart } from "../model/versions.js";
import { Events } from "../team/events.js";
import { ifLatest } from "../tree/publish.js";

const POLL_MS = 3000;

function Removal({ model: { name, version, served, has_decisions }, reload }) {
  const remove = (query) =>
    request("DELETE", path`/models/${name}` + query, { headers: ifLatest(version) });
  if (served)
    return html`
      <${ActionButton} class="quiet danger" question="Stop serving ${name}? Its versions are kept."
        work=${() => remove("")} then=${reload}>Stop serving<//>`;
  return html`
    <${ActionButton} class="quiet danger"
      question="Erase ${name} and all its versions${has_decisions ? " and decisions" : ""} for good?"
      work=${() => remove("?purge=true")} then=${() => location.replace("#/models")}>
      Erase model
    <//>`;
}

function Model({ model, reload }) {
  const parts = {
    versions: ["Versions", VersionsPart],
    decisions: ["Decisions", DecisionsPart],
    ...((model.log || model.has_decisions) && { outcomes: ["Outcomes", OutcomesPart] }),
    history: ["History", Events],
  };
  const part = askedAmong("part", Object.keys(parts));
  const facts = [
    `Predicting ${model.target}`,
    model.served ? `serving version ${model.version}` : "stopped",
    model.log && "logging its decisions",
  ];
  return html`
    <${Heading} title=${model.name} facts=${facts}>
      ${may("publish") && html`<${Removal} model=${model} reload=${reload} />`}
    <//>
    ${model.served && html`<${Call} model=${model} />`}
    <${Switcher} label="Part" look="tabs parts" value=${part}
      choices=${Object.entries(parts).map(([name, [text]]) => [name, text])}
      onChange=${(part) => remember({ part })} />
    <${parts[part][1]} model=${model} reload=${reload} />`;
}

export function ModelView({ id: name }) {
  const route = path`/models/${name}?include_stopped=true`;
  const loading = useFetched(route, { again: () => true, everyMs: POLL_MS });
  return html`
    <${Loaded} from=${loading}>
      ${(model) => html`<${Model} model=${model} reload=${loading.reload} />`}
    <//>`;
}
