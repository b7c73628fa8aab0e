// A node's answer and bar, as the API words and colours them. Words always stand beside a colour.

import { d3, html } from "../base/libraries.js";
import { wrappable } from "../controls/names.js";

export const lookOf = (tree, nodeId) => tree.looks.nodes[nodeId];

export function Swatched({ colour, text }) {
  const swatch = html`<span class="swatch" style=${{ background: colour }} />`;
  return html`<span class="swatched">${colour && swatch}<span>${wrappable(text)}</span></span>`;
}

export const Answer = ({ look }) => html`<${Swatched} colour=${look.colour} text=${look.answer} />`;

export function NodeBar({ look: { bar, mark, bar_text } }) {
  if (!bar.length && mark === null) return null;
  const part = ({ start, end, colour }) => {
    const style = { left: `min(${100 * start}%, 100% - 2px)`, width: `${100 * (end - start)}%` };
    return html`<span style=${{ ...style, background: colour }} />`;
  };
  const tick = html`<span class="tick" style=${{ left: `calc(${mark} * (100% - 3px))` }} />`;
  return html`
    <span class="bar placed" role="img" title=${bar_text} aria-label=${bar_text}>
      ${bar.map(part)}${mark !== null && tick}
    </span>`;
}

/** A leaf's small curve, beside that of all rows. Its points run from 0 to 1, and upwards. */
export function Sketch({ look: { sketch, colour } }) {
  if (!sketch) return null;
  const line = d3
    .line(
      ([x]) => x,
      ([, y]) => 1 - y,
    )
    .curve(d3.curveStepAfter);
  return html`
    <svg class="sketch" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      <path class="upright" d="M${sketch.mark} 0V1" />
      <path d=${line(sketch.overall)} />
      <path class="own" d=${line(sketch.steps)} style=${{ stroke: colour }} />
    </svg>`;
}
