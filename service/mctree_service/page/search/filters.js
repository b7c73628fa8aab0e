// The constraints that narrow a job's trees: in the address as typed, under the API's names.

import { ROW_SETS } from "../base/format.js";
import { LABELS } from "../base/labels.js";
import { html } from "../base/libraries.js";
import { asPercent, PERCENTAGE, readNumber } from "../base/numbers.js";
import { asked, askedAll, path, remember, withQuery } from "../base/state.js";
import { asChoices, Checkbox, NumberField, SelectField } from "../controls/fields.js";
import { Folded, Hint } from "../controls/layout.js";

const COUNT = { whole: true, min: 1, max: 1e6 };
const LIMITS = {
  min_leaves: COUNT,
  max_leaves: COUNT,
  max_depth: COUNT,
  max_feature_cost: { min: 0 },
};
const NAMES = [...Object.keys(LIMITS), "min_recall", "exclude_features"];

/** The address has `CLASS:57%` for what was typed, and may have the API's `CLASS:0.57`. */
function typedRecall() {
  const [, key, text = "", sign] = /^(.*):([^:]*?)(%?)$/s.exec(asked("min_recall") ?? "") ?? [];
  return { key, text: sign || !text ? text : asPercent(text) };
}

/** `query` has the constraints that can be read, for the API; `typed` has all, for an address. */
export function currentFilters() {
  const { key, text } = typedRecall();
  const floor = readNumber(text, PERCENTAGE);
  const limits = Object.entries(LIMITS).map(([name, rules]) => [
    name,
    readNumber(asked(name) ?? "", rules),
  ]);
  const recall = floor.value === undefined ? null : { key, share: floor.value };
  const query = Object.fromEntries(
    [
      ...limits.map(([name, { value }]) => [name, value]),
      ["min_recall", recall ? `${key}:${recall.share}` : undefined],
      ["exclude_features", asked("exclude_features") ? askedAll("exclude_features") : undefined],
    ].filter(([, value]) => value !== undefined),
  );
  const names = Object.keys(query);
  return {
    query,
    recall,
    typed: Object.fromEntries(NAMES.map((name) => [name, askedAll(name)])),
    areSet: names.length > 0,
    areOnlySizes: names.every((name) => name.endsWith("_leaves")),
    haveProblems: [floor, ...limits.map(([, read]) => read)].some(({ problem }) => problem),
  };
}

/** The editor's address. It carries the filters, for the way back. */
export const editorAddress = (jobId, query) =>
  withQuery(path`#/jobs/${jobId}/edit`, { ...query, ...currentFilters().typed });

const change = (values) => remember({ ...values, tree: null, node: null, folded: null });

function RecallFloor({ classKeys, eventKey, basis = "train" }) {
  const { key = eventKey ?? classKeys[0], text } = typedRecall();
  const setRecall = (key, text) => change({ min_recall: `${key}:${text.replaceAll(":", "")}%` });
  return html`
    <${NumberField} label="Catch at least (%)" rules=${PERCENTAGE} placeholder="Any"
      value=${text} onChange=${(text) => setRecall(key, text)} />
    <${SelectField} label="Class to catch" choices=${asChoices(classKeys)} value=${key}
      onChange=${(key) => setRecall(key, text)} help="Counted on ${ROW_SETS[basis]} rows." />`;
}

export function Filters({ features, ...recall }) {
  const { areSet, haveProblems } = currentFilters();
  const limit = (name) => html`
    <${NumberField} label=${LABELS[name]} rules=${LIMITS[name]} placeholder="Any"
      value=${asked(name) ?? ""} onChange=${(text) => change({ [name]: text })} />`;
  const excluded = askedAll("exclude_features");
  const exclusion = ({ name }) => {
    const others = excluded.filter((other) => other !== name);
    const toggle = (isOut) => change({ exclude_features: isOut ? [...others, name] : others });
    return html`<${Checkbox} label=${name} value=${excluded.includes(name)} onChange=${toggle} />`;
  };

  function clear({ target }) {
    target.form.querySelector("input").focus();
    change(Object.fromEntries(NAMES.map((name) => [name, null])));
  }

  const title = `${LABELS.exclude_features}${excluded.length ? ` (${excluded.length})` : ""}`;
  return html`
    <form class="filters stack" aria-label="Filters" onSubmit=${(event) => event.preventDefault()}>
      <div class="spread">
        <h3>Your constraints</h3>
        ${
          (areSet || haveProblems) &&
          html`<button type="button" class="quiet" onClick=${clear}>Clear</button>`
        }
      </div>
      <div class="pairs">
        ${limit("min_leaves")}${limit("max_leaves")}${limit("max_depth")}
        ${features.some(({ cost }) => cost) && limit("max_feature_cost")}
        ${recall.classKeys && html`<${RecallFloor} ...${recall} />`}
      </div>
      ${haveProblems && html`<${Hint}>A marked field is not applied.<//>`}
      <${Folded} name="without" title=${title}>
        <div class="choices">${features.map(exclusion)}</div>
      <//>
    </form>`;
}
