// Form controls. Each shows the `value` that it is given and reports changes; none keeps its own.

import { html, useId } from "../base/libraries.js";
import { readNumber } from "../base/numbers.js";
import { wrappable } from "./names.js";

/** `remark` is about the present value, and stands above the lasting `help`. */
export const Field = ({ label, remark, help, children }) => html`
  <div class="field">
    ${label ? html`<label><span>${wrappable(label)}</span>${children}</label>` : children}
    ${(remark || help) && html`<div class="hint">${remark}${help && html`<p>${help}</p>`}</div>`}
  </div>`;

export function TextInput({ value = "", onChange, suggestions, ...attributes }) {
  const id = useId();
  const offer = (text) => html`<option value=${text} />`;
  return html`
    <input value=${value} onInput=${({ target }) => onChange(target.value)} autocomplete="off"
      list=${suggestions && id} ...${attributes} />
    ${suggestions && html`<datalist id=${id}>${suggestions.map(offer)}</datalist>`}`;
}

export const TextField = ({ label, help, ...input }) =>
  html`<${Field} label=${label} help=${help}><${TextInput} ...${input} /><//>`;

/** Its value is the text as typed. Below stands what is wrong with that, or how it was read. */
export function NumberField({ label, help, rules, ...input }) {
  const { problem, reading } = readNumber(input.value, rules);
  const isPlain = reading === undefined || reading === input.value.trim();
  const remark = problem
    ? html`<p class="problem" role="status">${problem}</p>`
    : !isPlain && html`<p>Read as ${reading}</p>`;
  return html`
    <${Field} label=${label} remark=${remark} help=${help}>
      <${TextInput} aria-invalid=${Boolean(problem)} ...${input} />
    <//>`;
}

/** `choices` are pairs of a value, of any type, and its wording. */
export function Select({ choices, value, onChange, ...attributes }) {
  const isOffered = choices.some(([choice]) => choice === value);
  const offered = isOffered ? choices : [...choices, [value, value]];
  const option = ([choice, text]) => html`<option value=${String(choice)}>${String(text)}</option>`;
  return html`
    <select value=${String(value)} ...${attributes}
      onChange=${({ target }) => onChange(offered[target.selectedIndex][0])}>
      ${offered.map(option)}
    </select>`;
}

export const SelectField = ({ label, help, ...select }) =>
  html`<${Field} label=${label} help=${help}><${Select} ...${select} /><//>`;

export const asChoices = (values) => values.map((value) => [value, value]);

export function Checkbox({ label, value, onChange, ...attributes }) {
  const box = html`
    <input type="checkbox" checked=${Boolean(value)} ...${attributes}
      onChange=${({ target }) => onChange(target.checked)} />`;
  return label ? html`<label class="check">${box}<span>${label}</span></label>` : box;
}

export const FileField = ({ label, help, onChange, ...attributes }) => html`
  <${Field} label=${label} help=${help}>
    <input type="file" onChange=${({ target }) => onChange(target.files[0])} ...${attributes} />
  <//>`;

/** One of a few choices, as radio buttons so that the arrow keys move among them. */
export function Switcher({ label, choices, value, onChange, look = "segments" }) {
  const name = useId();
  const radio = ([choice, text]) => html`
    <label key=${choice}>
      <input type="radio" name=${name} checked=${choice === value}
        onChange=${() => onChange(choice)} />
      <span>${text}</span>
    </label>`;
  return html`
    <div class="switcher ${look}" role="radiogroup" aria-label=${label}>
      ${choices.map(radio)}
    </div>`;
}

/** `bind(name)` gives the properties that tie a control to one field of `state`. */
export const binder = (state, change) => (name) => ({
  value: state[name] ?? "",
  onChange: (value) => change({ [name]: value }),
});
