// The small parts that views are made of.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { withQuery } from "./route.js";

const PAGE_SIZE = 20;
const UNFOLDED_WARNINGS = 4;

export const factsLine = (facts) =>
  el(
    "p.facts",
    {},
    facts.filter(Boolean).map((fact) => el("span", {}, fact)),
  );

export const heading = (title, facts = [], action = null) =>
  el("header.spread", {}, el("div", {}, el("h1", {}, title), factsLine(facts)), action);

export const card = (title, ...children) =>
  el("section.card.stack", {}, title && el("h2", {}, title), children);

export const hint = (...children) => el("p.hint", {}, children);

export const badge = (text, tone = "plain") => el(`span.badge.${tone}`, {}, text);

export const failure = (message) => el("p.notice.failure", { role: "alert" }, message);

export const folded = (title, ...children) =>
  el("details", {}, el("summary", {}, title), el("div.stack", {}, children));

export function warnings(notices) {
  if (!notices.length) return null;
  const list = el(
    "ul.notice.warning",
    {},
    notices.map(({ message }) => el("li", {}, message)),
  );
  return notices.length > UNFOLDED_WARNINGS ? folded(`${notices.length} warnings`, list) : list;
}

export function field(label, control, help) {
  return el("div.field", {}, el("label", {}, el("span", {}, label), control), help && hint(help));
}

export const checkbox = (label, attributes) =>
  el("label.check", {}, el("input", { type: "checkbox", ...attributes }), el("span", {}, label));

export const numberInput = (attributes) => el("input", { type: "number", ...attributes });

/** `choices` are pairs of a value and its wording. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, text]) => el("option", { value, selected: value === chosen }, text);
  return el("select", attributes, choices.map(option));
}

/** Each column is `{title, cell(item), numeric}`. */
export function table(label, columns, items) {
  const alignment = (column) => (column.numeric ? "numeric" : null);
  const head = (column) =>
    column.title ? el("th", { scope: "col", class: alignment(column) }, column.title) : el("td");
  // On a narrow screen the header goes, and each cell shows its own title.
  const cell = (column, item) =>
    el("td", { class: alignment(column), "data-title": column.title || null }, column.cell(item));
  const row = (item) =>
    el(
      "tr",
      {},
      columns.map((column) => cell(column, item)),
    );
  return scrollable(
    label,
    el(
      "table.records",
      {},
      el("thead", {}, el("tr", {}, columns.map(head))),
      el("tbody", {}, items.map(row)),
    ),
  );
}

export const scrollable = (label, content) =>
  el("div.scrollable", { role: "region", "aria-label": label, tabindex: 0 }, content);

/** A table of one of the API's lists, which grows a page at a time. */
export async function pagedTable({ label, route, query = {}, columns, empty }) {
  const element = el("div.stack");
  const items = [];

  async function addPage(cursor) {
    const page = await get(withQuery(route, { ...query, limit: PAGE_SIZE, cursor }));
    items.push(...page.items);
    const scrollTop = element.firstChild?.scrollTop;
    fill(
      element,
      items.length ? table(label, columns, items) : hint(empty),
      page.next_cursor && actionButton("Show more", () => addPage(page.next_cursor)),
    );
    if (!cursor) return;
    element.firstChild.scrollTop = scrollTop;
    (element.querySelector(":scope > .action button") ?? element.firstChild).focus();
  }

  await addPage();
  return element;
}

/** A place for content that takes time. Only the latest `show` lands, and a failure shows in place. */
export function asyncSlot() {
  const element = el("div.stack.slot");
  let latest = null;

  async function show(load) {
    const turn = Symbol();
    latest = turn;
    element.ariaBusy = "true";
    const content = await (async () => load())().catch((error) => failure(error.message));
    if (turn !== latest) return;
    element.ariaBusy = null;
    fill(element, content);
  }

  return { element, show };
}

/** Wraps `work` so that it runs once at a time, with `owner` marked busy and any failure shown. */
export function guarded(owner, errorPlace, work) {
  return async (...values) => {
    if (owner.ariaBusy) return;
    owner.ariaBusy = "true";
    fill(errorPlace);
    try {
      await work(...values);
    } catch (error) {
      fill(errorPlace, failure(error.message));
      errorPlace.scrollIntoView({ block: "nearest" });
    } finally {
      owner.ariaBusy = null;
    }
  };
}

export function actionButton(label, work, attributes = {}) {
  const button = el("button", { type: "button", ...attributes }, label);
  const errorPlace = el("div.error-place");
  button.addEventListener("click", guarded(button, errorPlace, work));
  return el("div.action", {}, button, errorPlace);
}

/** A button for what cannot be undone. */
export function dangerButton(label, question, work) {
  return actionButton(label, () => confirm(question) && work(), { class: "quiet danger" });
}

export function actionForm(submitLabel, work, ...children) {
  const errorPlace = el("div.error-place");
  const submit = el("div.row", {}, el("button.primary", {}, submitLabel));
  const form = el("form.stack", {}, children, errorPlace, submit);
  const run = guarded(form, errorPlace, work);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  // The browser cannot point at a bad field while it is folded away.
  const unfold = ({ target }) => target.closest("details")?.setAttribute("open", "");
  form.addEventListener("invalid", unfold, true);
  return form;
}

/** One of a few choices, as radio buttons so that the arrow keys move among them. */
export function switcher(label, choices, chosen, onChoose, look = "segments") {
  const name = `switcher-${Math.random()}`;
  const choice = ([value, text]) => {
    const attributes = { type: "radio", name, checked: value === chosen };
    const input = el("input", { ...attributes, onchange: () => onChoose(value) });
    return el("label", {}, input, el("span", {}, text));
  };
  return el(
    `div.switcher.${look}`,
    { role: "radiogroup", "aria-label": label },
    choices.map(choice),
  );
}
