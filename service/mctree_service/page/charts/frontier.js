// Quality against leaf count, or against cost. It never shows a figure from the test rows.

import { between, figure, leaves, ROW_SETS, rounded } from "../base/format.js";
import { d3, html, useState } from "../base/libraries.js";
import { metricNamed, objectiveNamed } from "../base/vocabulary.js";
import { useWidth } from "../controls/layout.js";
import { Axes, Legend, Line, linearAxis, lineIcon, MARGIN, marginFor } from "./axes.js";

const HEIGHT = 310;
const LEAF_TICKS = [1, 2, 4, 8, 16, 32, 64, 128, 256];
const MOST_EVERY_LEAF_TICKS = 12;
const STEPS = {
  " ": 0,
  Enter: 0,
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  Home: -Infinity,
  End: Infinity,
};

export const chartedMetric = (job) => objectiveNamed(job.options.objective).charted;

function Mark({ kind, crowded }) {
  const [shape, area] = {
    plain: [d3.symbolCircle, crowded ? 18 : 56],
    best: [d3.symbolStar, 150],
    baseline: [d3.symbolDiamond2, 200],
  }[kind];
  return html`<path class="mark ${kind}" d=${d3.symbol(shape, area)()} />`;
}

/** The points from left to right, each with the words that describe it. */
function pointsOf({ items, basis, metric, best, baseline, heldOut, across }) {
  function point(tree, kind, name, folds) {
    const fitted = metric === "score" ? tree.score : tree.metrics[basis]?.[metric];
    const { mean, low, high } = folds?.metrics[metric] ?? {};
    const value = heldOut ? mean : fitted;
    const ends = between([low, high], (end) => figure(metric, end));
    const range = heldOut ? ` held out${ends && ` (${ends})`}` : "";
    const size = across === "cost" ? tree.max_feature_cost : tree.n_leaves;
    const cost = across === "cost" ? `, cost ${rounded(size)}` : "";
    const figures = `${leaves(tree.n_leaves)}${cost}, ${figure(metric, value)}${range}`;
    const text = name ? `${name}: ${figures}` : figures;
    return { id: tree.id, size, value, low, high, fitted, kind, text };
  }
  // A fold that has no tree so large is scored by its largest.
  const foldsAt = (size) => heldOut?.by_leaves.findLast(({ n_leaves }) => n_leaves <= size);
  const points = items.map((tree) =>
    tree.id === best?.id
      ? point(tree, "best", best.name, foldsAt(tree.n_leaves))
      : point(tree, "plain", null, foldsAt(tree.n_leaves)),
  );
  if (baseline) points.push(point(baseline.tree, "baseline", baseline.name, heldOut?.baseline));
  return points.filter(({ value }) => Number.isFinite(value)).sort((a, b) => a.size - b.size);
}

function leafAxis(points, left, width) {
  const [fewest, most] = d3.extent(points, (point) => point.size);
  // A square root gives room to the small trees, where each leaf matters most.
  const scale = d3.scaleSqrt([fewest, most], [left + 16, width - MARGIN.right]);
  const isClear = (n) => scale(n) > scale(fewest) + 24 && scale(n) < scale(most) - 24;
  const ticks =
    most - fewest < MOST_EVERY_LEAF_TICKS && !(most > fewest && scale(most) - scale(most - 1) < 20)
      ? d3.range(fewest, most + 1)
      : [fewest, ...LEAF_TICKS.filter(isClear), most];
  return { scale, ticks, format: String, title: "Leaves" };
}

function costAxis(points, left, width) {
  const scale = d3.scaleLinear([0, points.at(-1).size || 1], [left + 16, width - MARGIN.right]);
  return linearAxis(scale, "Feature cost, at most");
}

function figureAxis(points, { metric, basis, heldOut }) {
  const drawn = ({ kind, value, low, high, fitted }) =>
    kind === "baseline" ? [value] : [value, low, high, fitted];
  const [low, high] = d3.extent(points.flatMap(drawn));
  const room = (high - low || 0.2) * 0.05;
  const scale = d3.scaleLinear([low - room, high + room], [HEIGHT - MARGIN.bottom, MARGIN.top]);
  const { title, format, higher_is_better } = metricNamed(metric);
  const rows = metric === "score" ? "" : ` on ${heldOut ? "held-out" : ROW_SETS[basis]} rows`;
  return linearAxis(
    scale,
    `${title}${rows}${higher_is_better === false ? " (lower is better)" : ""}`,
    format === "percent",
  );
}

function HeldOutCurves({ points, x, y }) {
  const band = d3.area(
    (point) => x(point.size),
    (point) => y(point.low),
    (point) => y(point.high),
  );
  band.defined(({ low, high }) => [low, high].every(Number.isFinite));
  const fitted = points.filter((point) => Number.isFinite(point.fitted));
  return html`
    <path class="band" d=${band(points)} />
    <${Line} look="faint" points=${fitted.map((point) => [x(point.size), y(point.fitted)])} />`;
}

function Plot({ points, width, pickedId, onPick, ...frontier }) {
  const [pointedId, point] = useState(null);
  const figures = figureAxis(points, frontier);
  const left = marginFor(figures);
  const isByCost = frontier.across === "cost";
  const axes = { x: (isByCost ? costAxis : leafAxis)(points, left, width), y: figures, left };
  const [x, y] = [axes.x.scale, axes.y.scale];
  const place = (point) => [x(point.size), y(point.value)];
  const curve = points.filter(({ kind }) => kind !== "baseline");
  const tabStop = points.find(({ id }) => id === pickedId) ?? points[0];

  // Points can be 3 px apart, so the pointer means the nearest one, chiefly by its place across.
  function nearest(event) {
    const [left, top] = d3.pointer(event);
    return d3.least(points, (p) => Math.hypot(x(p.size) - left, (y(p.value) - top) / 4));
  }

  function pick(event, { id }) {
    event.currentTarget.querySelector(`[data-tree="${id}"]`).focus({ preventScroll: true });
    onPick(id);
  }

  function walk(event) {
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = points.findIndex(({ id }) => id === event.target.dataset.tree) + STEPS[event.key];
    pick(event, points[Math.max(0, Math.min(index, points.length - 1))]);
  }

  const picking = onPick && {
    role: "radiogroup",
    onClick: (event) => pick(event, nearest(event)),
    onKeyDown: walk,
    onPointerMove: (event) => point(nearest(event).id),
    onPointerLeave: () => point(null),
  };
  const asRadio = (p) =>
    onPick && {
      role: "radio",
      "aria-checked": p.id === pickedId,
      tabindex: p === tabStop ? 0 : -1,
      onFocus: () => point(p.id),
      onBlur: () => point(null),
    };
  const mark = (p) => html`
    <g key=${p.id} class="point" data-tree=${p.id} aria-label=${p.text}
      transform="translate(${place(p).join(" ")})" ...${asRadio(p)}>
      <circle class="ring" r="14" />
      <${Mark} kind=${p.kind} crowded=${!isByCost && x(p.size + 1) - x(p.size) < 11} />
    </g>`;
  // It slides along its own width as the point does along the chart, and so stays inside.
  const tip = (p) => {
    const [left, top] = place(p);
    const style = {
      left: `${left}px`,
      top: `${top + 18}px`,
      translate: `${(-100 * left) / width}%`,
    };
    return html`<div class="tip" aria-hidden="true" style=${style}>${p.text}</div>`;
  };
  const { best, baseline, heldOut, basis, searched } = frontier;
  const legend = [
    [
      html`<${Mark} kind="plain" />`,
      searched === false
        ? "A tree that passes"
        : isByCost
          ? "Best found at its cost"
          : "Best of its size",
    ],
    best && [html`<${Mark} kind="best" />`, best.name],
    curve.length < points.length && [html`<${Mark} kind="baseline" />`, baseline.name],
    heldOut && [html`<path class="band" d="M-12-7h24v14h-24z" />`, "95% band"],
    heldOut && [lineIcon("faint"), `On ${ROW_SETS[basis]} rows`],
  ];
  return html`
    <svg class="plot" width=${width} height=${HEIGHT} role="img" aria-label="Trees by ${isByCost ? "cost" : "size"}"
      ...${picking}>
      <${Axes} ...${axes} height=${HEIGHT} />
      ${heldOut && html`<${HeldOutCurves} points=${curve} x=${x} y=${y} />`}
      <${Line} points=${curve.map(place)} isStepped=${isByCost} />
      ${d3.sort(points, ({ kind }) => kind !== "plain").map(mark)}
    </svg>
    <${Legend} entries=${legend} />
    ${points.filter(({ id }) => id === pointedId).map(tip)}`;
}

/**
 * Draws a frontier's `items`. With `heldOut`, a cross-validation, its figures lead and the trees'
 * own fall behind. Without `onPick` the chart is only to look at.
 */
export function FrontierChart(frontier) {
  const [ref, width] = useWidth();
  const points = pointsOf(frontier);
  const plot = html`<${Plot} ...${frontier} points=${points} width=${width} />`;
  return html`<div ref=${ref} class="chart">${width > 0 && points.length > 0 && plot}</div>`;
}
