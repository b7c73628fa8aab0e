// How classes look. A name always stands beside a colour, so colour never has to carry the meaning.

import { count, counted, percent } from "../base/format.js";
import { d3, html } from "../base/libraries.js";
import { wrappable } from "../controls/names.js";

/** The API gives no colours where there are too many classes to tell apart. */
export const colourOf = (tree, key) => tree.colours?.[key] ?? "var(--accent)";

export const total = (counts) => d3.sum(Object.values(counts));

export function ClassName({ tree, name }) {
  const swatch = html`<span class="swatch" style=${{ background: colourOf(tree, name) }} />`;
  return html`
    <span class="class-name">${tree.colours && swatch}<span>${wrappable(name)}</span></span>`;
}

/** The mix of classes in a node or a rule. Without colours, only the share of the class `name`. */
export function ClassBar({ tree, of: { counts, weighted_counts }, name }) {
  if (!tree.colours && name === undefined) return null;
  const weights = weighted_counts ?? counts;
  // The event comes first, as in the exported picture, so that risks can be compared by eye.
  const keys = d3.sort(tree.class_keys, (key) => key !== tree.eventKey);
  const present = keys.filter((key) => counts[key]);
  const part = (key) => {
    const width = `${(100 * weights[key]) / (total(weights) || 1)}%`;
    return html`<span style=${{ width, background: colourOf(tree, key) }} />`;
  };
  const title = present.map((key) => `${key}: ${count(counts[key])}`).join(", ") || "no rows";
  return html`
    <span class="bar" role="img" title=${title} aria-label=${title}>
      ${(tree.colours ? present : [name]).map(part)}
    </span>`;
}

/** How often the answer `key` fits some rows. A weighted tree chose it by weight, not by count. */
export function rightOf(key, counts, weights) {
  const nRows = total(counts);
  if (!nRows) return "no rows";
  if (!weights) return `${count(counts[key])} of ${count(nRows)}`;
  return `${percent(weights[key] / total(weights), 0)} by weight of ${counted(nRows, "row")}`;
}
