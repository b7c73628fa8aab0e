// A chart that the API gives as data: two axes with their ticks, and marks.

import { d3, html } from "../base/libraries.js";
import { useWidth } from "../controls/layout.js";
import { Axes, Legend, MARGIN, marginFor } from "./axes.js";

const WIDEST = 480;
const LETTER_ROOM = 8;

const stroke = (look) => (points, colour) =>
  html`<path class="curve ${look}" d=${d3.line()(points)} style=${{ stroke: colour }} />`;

const SHAPES = {
  line: stroke(""),
  dashes: stroke("faint"),
  dots: (points, fill) =>
    points.map(([x, y]) => html`<circle class="mark" cx=${x} cy=${y} r="3.5" style=${{ fill }} />`),
  band: (points, fill) => html`<path class="band" d=${d3.line()(points)} style=${{ fill }} />`,
};

const ICON_POINTS = {
  line: d3.zip([-12, 12], [0, 0]),
  dashes: d3.zip([-12, 12], [0, 0]),
  dots: [[0, 0]],
  band: d3.zip([-12, 12, 12, -12], [-7, -7, 7, 7]),
};

function axisOf({ title, ticks }, range) {
  const texts = new Map(ticks.map(({ value, text }) => [value, text]));
  const scale = d3.scaleLinear(d3.extent(texts.keys()), range);
  return { scale, title, ticks: [...texts.keys()], format: (value) => texts.get(value) };
}

/** Leaves out ticks whose texts would run into each other. */
function thinned(axis) {
  const [first, second] = axis.ticks.map(axis.scale);
  const needed = LETTER_ROOM * d3.max(axis.ticks, (tick) => axis.format(tick).length);
  const every = Math.ceil(needed / (second - first));
  return { ...axis, ticks: axis.ticks.filter((_, index) => index % every === 0) };
}

function Plot({ panel, width }) {
  const height = Math.round(0.9 * width);
  const y = axisOf(panel.y, [height - MARGIN.bottom, MARGIN.top]);
  const left = marginFor(y);
  const x = thinned(axisOf(panel.x, [left, width - Math.max(MARGIN.right, left / 2)]));
  const place = ([across, up]) => [x.scale(across), y.scale(up)];
  return html`
    <svg class="plot" width=${width} height=${height} role="img" aria-label=${panel.title}>
      <${Axes} x=${x} y=${y} left=${left} height=${height} />
      ${panel.marks.map(({ shape, points, colour }) => SHAPES[shape](points.map(place), colour))}
    </svg>`;
}

export function PanelChart({ panel }) {
  const [ref, room] = useWidth();
  const legend = panel.marks.map(
    ({ shape, colour, name }) => name && [SHAPES[shape](ICON_POINTS[shape], colour), name],
  );
  return html`
    <div ref=${ref} class="chart">
      ${room > 0 && html`<${Plot} panel=${panel} width=${Math.min(room, WIDEST)} />`}
      <${Legend} entries=${legend} />
    </div>`;
}
