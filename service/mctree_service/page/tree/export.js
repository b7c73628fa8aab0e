// Take a tree away as code, text, a picture or a model file.

import { download, request } from "../base/api.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { askedAmong, remember, withQuery } from "../base/state.js";
import { vocabulary } from "../base/vocabulary.js";
import { Code, Curl } from "../controls/code.js";
import { asChoices, SelectField, Switcher } from "../controls/fields.js";
import { Hint, Scrollable } from "../controls/layout.js";
import { Loaded } from "../controls/notices.js";

const OPTION_LABELS = { output: "Output", dialect: "Dialect", class: "Class" };

function Preview({ kind: { format, suffix, binary }, blob, text }) {
  const name = `tree${suffix}`;
  const picture = () => html`
    <${Scrollable} label="Preview">
      <img class="preview" src="data:image/svg+xml,${encodeURIComponent(text)}"
        alt="The tree as a picture" />
    <//>`;
  const source = binary
    ? html`<${Hint}>This is a binary file.<//>`
    : html`<${Code} text=${text} />`;
  return html`
    ${format === "svg" ? picture() : source}
    <div class="row">
      <button class="primary" onClick=${() => download(blob, name)}>Download ${name}</button>
    </div>`;
}

/** The choices of each option that the format takes, the default first. */
function optionChoices(tree, { output, dialect }) {
  const isByClass = (name) => name === "probability" || name.startsWith("reason_");
  const wantsClass = output && tree.class_keys && isByClass(askedAmong("output", tree.outputs));
  const classes = () => [...new Set([tree.eventKey ?? tree.class_keys[0], ...tree.class_keys])];
  return Object.entries({
    output: output && asChoices(tree.outputs),
    dialect: dialect && [["", "standard"], ...asChoices(dialect)],
    class: wantsClass && asChoices(classes()),
  }).filter(([, choices]) => choices);
}

export function ExportTab({ tree, route: treeRoute }) {
  const formats = vocabulary.exports.map(({ format, title }) => [format, title]);
  const chosen = (name, choices) =>
    askedAmong(
      name,
      choices.map(([value]) => value),
    );
  const kind = vocabulary.exports.find(({ format }) => format === chosen("format", formats));
  const options = optionChoices(tree, kind.options);
  const route = withQuery(`${treeRoute}/export`, {
    format: kind.format,
    ...Object.fromEntries(options.map(([name, choices]) => [name, chosen(name, choices)])),
  });
  const file = useLoaded(route, async () => {
    const blob = await (await request("GET", route)).blob();
    return { kind, blob, text: await blob.text() };
  });
  const option = ([name, choices]) => html`
    <${SelectField} label=${OPTION_LABELS[name]} choices=${choices} value=${chosen(name, choices)}
      onChange=${(value) => remember({ [name]: value })} />`;
  return html`
    <div class="row">
      <${Switcher} label="Format" choices=${formats} value=${kind.format}
        onChange=${(format) => remember({ format })} />
    </div>
    ${options.length > 0 && html`<div class="fields">${options.map(option)}</div>`}
    <${Loaded} from=${file}>${(loaded) => html`<${Preview} ...${loaded} />`}<//>
    <${Curl} route=${route} />`;
}
