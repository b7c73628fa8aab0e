// The ROC curve and the calibration: shares against shares, around a diagonal.

import { counted, percent } from "../base/format.js";
import { d3, html } from "../base/libraries.js";
import { useWidth } from "../controls/layout.js";
import { Axes, Legend, Line, linearAxis, lineIcon, MARGIN } from "./axes.js";

const WIDEST = 440;

/** Its child is a function of the two scales. */
function SquareChart({ label, xTitle, yTitle, most = 1, legend, children: draw }) {
  const [ref, room] = useWidth();
  const width = Math.min(room, WIDEST);
  const height = Math.round(0.9 * width);
  const x = d3.scaleLinear([0, most], [MARGIN.left, width - MARGIN.right]).nice(5);
  const y = d3.scaleLinear(x.domain(), [height - MARGIN.bottom, MARGIN.top]);
  const plot = html`
    <svg class="plot" width=${width} height=${height} role="img" aria-label=${label}>
      <${Axes} x=${linearAxis(x, xTitle, true)} y=${linearAxis(y, yTitle, true)} height=${height} />
      <${Line} look="diagonal" points=${x.domain().map((end) => [x(end), y(end)])} />
      ${draw(x, y)}
    </svg>`;
  return html`
    <div ref=${ref} class="chart">${room > 0 && plot}<${Legend} entries=${legend} /></div>`;
}

const dot = (at, kind, text) =>
  html`
    <circle class="mark ${kind}" cx=${at[0]} cy=${at[1]} r=${kind === "best" ? 6 : 3.5}>
      <title>${text}</title>
    </circle>`;

/** `labels` has the recall and specificity of the tree's own answers. */
export function RocChart({ roc, labels }) {
  const text = ({ recall, specificity }) =>
    `Recall ${percent(recall)}, specificity ${percent(specificity)}`;
  const isDefined = ({ recall, specificity }) =>
    Number.isFinite(recall) && Number.isFinite(specificity);
  const draw = (x, y) => {
    const place = ({ recall, specificity }) => [x(1 - specificity), y(recall)];
    const cuts = roc.filter(isDefined);
    return [
      html`<${Line} points=${cuts.map(place)} />`,
      cuts.map((cut) => dot(place(cut), "plain", text(cut))),
      isDefined(labels) && dot(place(labels), "best", text(labels)),
    ];
  };
  const legend = [
    [dot([0, 0], "plain"), "A cut-off"],
    [dot([0, 0], "best"), "This tree’s answers"],
    [lineIcon("diagonal"), "Chance"],
  ];
  return html`
    <${SquareChart} label="ROC curve" legend=${legend} yTitle="Events caught (recall)"
      xTitle="False alarms (1 − specificity)">${draw}<//>`;
}

export function CalibrationChart({ calibration }) {
  const draw = (x, y) =>
    calibration.map(({ n, expected, observed, low, high }) => {
      const rates = `predicted ${percent(expected)}, observed ${percent(observed)}`;
      return [
        html`<${Line} look="whisker" points=${[low, high].map((end) => [x(expected), y(end)])} />`,
        dot([x(expected), y(observed)], "plain", `${counted(n, "row")}: ${rates}`),
      ];
    });
  const legend = [
    [dot([0, 0], "plain"), "Leaves of like risk, with 95% interval"],
    [lineIcon("diagonal"), "As predicted"],
  ];
  return html`
    <${SquareChart} label="Calibration" legend=${legend} xTitle="Predicted risk"
      yTitle="Observed rate"
      most=${d3.max(calibration, ({ expected, high }) => Math.max(expected, high))}>${draw}<//>`;
}
