// The parts that charts share.

import { d3, html } from "../base/libraries.js";

export const MARGIN = { top: 34, right: 22, bottom: 44, left: 52 };

const DIGIT_WIDTH = 6.8;

/** The room at the left that the ticks of the axis `y` need. */
export const marginFor = (y) =>
  Math.max(MARGIN.left, 12 + DIGIT_WIDTH * d3.max(y.ticks, (tick) => y.format(tick).length));

/** `x` and `y` are `{scale, ticks, format, title}`. */
export function Axes({ x, y, left, height }) {
  const right = x.scale.range()[1];
  const level = (tick) => html`
    <line class="grid" x1=${left} x2=${right} y1=${y.scale(tick)} y2=${y.scale(tick)} />
    <text x=${left - 8} y=${y.scale(tick) + 4} text-anchor="end">${y.format(tick)}</text>`;
  const step = (tick) =>
    html`<text x=${x.scale(tick)} y=${height - 24} text-anchor="middle">${x.format(tick)}</text>`;
  return html`
    <g class="axes" aria-hidden="true">
      ${y.ticks.map(level)}${x.ticks.map(step)}
      <text class="title" x="0" y="13">${y.title}</text>
      <text class="title" x=${(left + right) / 2} y=${height - 4} text-anchor="middle">
        ${x.title}
      </text>
    </g>`;
}

export const linearAxis = (scale, title, percent) => ({
  scale,
  title,
  ticks: scale.ticks(5),
  format: scale.tickFormat(5, percent ? "%" : undefined),
});

/** `points` are pairs of coordinates. */
export const Line = ({ look = "", points, isStepped }) => html`
  <path class="curve ${look}"
    d=${d3.line().curve(isStepped ? d3.curveStepAfter : d3.curveLinear)(points)} />`;

/** `entries` are pairs of an icon, drawn around the origin, and its meaning. */
export function Legend({ entries }) {
  const entry = ([icon, text]) =>
    html`<span><svg viewBox="-12 -12 24 24" width="20" height="20">${icon}</svg>${text}</span>`;
  return html`<p class="legend" aria-hidden="true">${entries.filter(Boolean).map(entry)}</p>`;
}

export const lineIcon = (look) => html`<path class="curve ${look}" d="M-12 0H12" />`;
