// Tables of records.

import { get } from "../base/api.js";
import { html } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { asked, remember, withQuery } from "../base/state.js";
import { Hint, Scrollable } from "./layout.js";
import { Loaded } from "./notices.js";

const PAGE_SIZE = 20;
const LARGEST_PAGE = 1000;

/** Headings over neighbouring columns of one `group`. */
function GroupHeadings({ columns }) {
  const starts = [...columns.keys()].filter((i) => !i || columns[i].group !== columns[i - 1].group);
  const heading = (start, index) => {
    const [{ group }, span] = [columns[start], (starts[index + 1] ?? columns.length) - start];
    return group
      ? html`<th scope="colgroup" colspan=${span}>${group}</th>`
      : html`<td colspan=${span} />`;
  };
  return html`<tr class="column-groups">${starts.map(heading)}</tr>`;
}

/**
 * Each column is `{title, cell(item, index), numeric, brief, group, name}`; a false one is left
 * out. The cells of a numeric or brief column stay on one line. `name` is its title in full.
 */
export function Table({ label, columns, items, isCurrent, tall, look = "records" }) {
  const shown = columns.filter(Boolean);
  const alignment = (column) => (column.numeric ? "numeric" : column.brief ? "brief" : null);
  const head = (column) =>
    column.title
      ? html`<th scope="col" class=${alignment(column)}>${column.title}</th>`
      : html`<td />`;
  // On a narrow screen the header of `records` goes, and each cell shows its own title.
  const row = (item, index) => html`
    <tr key=${item.id ?? index} aria-current=${isCurrent?.(item) ? "true" : null}>
      ${shown.map(
        (column) => html`
          <td class=${alignment(column)} data-title=${column.name || column.title || null}>
            ${column.cell(item, index)}
          </td>`,
      )}
    </tr>`;
  return html`
    <${Scrollable} label=${label} tall=${tall}>
      <table class=${look}>
        <thead>
          ${shown.some(({ group }) => group) && html`<${GroupHeadings} columns=${shown} />`}
          <tr>${shown.map(head)}</tr>
        </thead>
        <tbody>${items.map(row)}</tbody>
      </table>
    <//>`;
}

export async function firstItems(route, query, wanted) {
  const items = [];
  let cursor;
  do {
    const limit = Math.min(wanted - items.length, LARGEST_PAGE);
    const page = await get(withQuery(route, { ...query, limit, cursor }));
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && items.length < wanted);
  return { items, hasMore: Boolean(cursor) };
}

/** Loads one of the API's lists. How much of it is shown is in the address, under `name`. */
export function useList(name, route, query = {}, polling = {}) {
  const wanted = Math.max(PAGE_SIZE, Number.parseInt(asked(name), 10) || 0);
  const list = useLoaded([route, query, wanted], () => firstItems(route, query, wanted), polling);
  return { ...list, showMore: () => remember({ [name]: wanted + PAGE_SIZE }) };
}

export function ListTable({ list, empty, ...table }) {
  const more = html`<div class="row"><button onClick=${list.showMore}>Show more</button></div>`;
  const show = ({ items, hasMore }) =>
    items.length
      ? html`<${Table} items=${items} ...${table} />${hasMore && more}`
      : empty && html`<${Hint}>${empty}<//>`;
  return html`<${Loaded} from=${list}>${show}<//>`;
}
