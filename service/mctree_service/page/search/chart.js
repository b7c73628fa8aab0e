// Quality against leaf count. It never shows a figure from the test rows.

import { el, fill, onWidth, svg } from "../base/dom.js";
import { figure, isShare, leaves, METRICS, ROW_SETS } from "../base/format.js";

const { d3 } = globalThis;

const HEIGHT = 290;
const MARGIN = { top: 34, right: 22, bottom: 44, left: 52 };
const LEAF_TICKS = [1, 2, 4, 8, 16, 32, 64, 128, 256];
const MOST_EVERY_LEAF_TICKS = 12;
const STEPS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  Home: -Infinity,
  End: Infinity,
};

export function preferredMetric({ options: { objective } }) {
  if (objective === "cost") return "error_cost";
  return objective in METRICS ? objective : "f1_macro";
}

function axes(x, y, metric, basis) {
  const [left, right] = [MARGIN.left, x.range()[1]];
  const [fewest, most] = x.domain();
  const leafTicks =
    most - fewest < MOST_EVERY_LEAF_TICKS
      ? d3.range(fewest, most + 1)
      : [fewest, ...LEAF_TICKS.filter((n) => x(n) > x(fewest) + 24 && x(n) < right - 24), most];
  const wording = y.tickFormat(5, isShare(metric) ? "%" : undefined);
  const title =
    metric === "score"
      ? "Score, by which trees are ranked"
      : `${METRICS[metric]} on ${ROW_SETS[basis]} rows`;
  const level = (tick) => [
    svg("line.grid", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
    svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, wording(tick)),
  ];
  return svg(
    "g.axes",
    { "aria-hidden": "true" },
    y.ticks(5).map(level),
    leafTicks.map((n) => svg("text", { x: x(n), y: HEIGHT - 24, "text-anchor": "middle" }, n)),
    svg("text.title", { x: 0, y: 13 }, title),
    svg("text.title", { x: (left + right) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, "Leaves"),
  );
}

function symbol(kind, crowded) {
  const [shape, area] = {
    plain: [d3.symbolCircle, crowded ? 22 : 64],
    best: [d3.symbolStar, 150],
    baseline: [d3.symbolDiamond2, 200],
  }[kind];
  return svg(`path.mark.${kind}`, { d: d3.symbol(shape, area)() });
}

function legend(entries) {
  const icon = (kind) =>
    svg("svg", { viewBox: "-12 -12 24 24", width: 20, height: 20 }, symbol(kind));
  const entry = ([kind, text]) => el("span", {}, icon(kind), text);
  return el("p.legend", { "aria-hidden": "true" }, entries.filter(([, text]) => text).map(entry));
}

/** The points from left to right, each with the words that describe it. */
function pointsOf({ items, basis, metric, best, baseline }) {
  const point = (tree, kind, name) => {
    const value = metric === "score" ? tree.score : tree.metrics[basis]?.[metric];
    const text = [name, `${leaves(tree.n_leaves)}, ${figure(metric, value)}`]
      .filter(Boolean)
      .join(": ");
    return { id: tree.id, leaves: tree.n_leaves, value, kind, text };
  };
  const points = items.map((tree) =>
    tree.id === best?.id ? point(tree, "best", best.name) : point(tree, "plain"),
  );
  if (baseline) points.push(point(baseline, "baseline", "Greedy baseline"));
  return points.filter(({ value }) => Number.isFinite(value)).sort((a, b) => a.leaves - b.leaves);
}

function scales(points, width) {
  const [low, high] = d3.extent(points, (point) => point.value);
  const room = (high - low || 0.2) * 0.05;
  return {
    // A square root gives room to the small trees, where each leaf matters most.
    x: d3.scaleSqrt(
      d3.extent(points, (point) => point.leaves),
      [MARGIN.left + 16, width - MARGIN.right],
    ),
    y: d3.scaleLinear([low - room, high + room], [HEIGHT - MARGIN.bottom, MARGIN.top]),
  };
}

/**
 * `show({items, basis, metric, best, baseline})` draws a frontier, and `select(id)` rings a tree.
 * Without `onPick` the chart is only to look at.
 */
export function frontierChart(onPick) {
  const element = el("div.chart");
  let shown = null;
  let points = [];
  let selectedId = null;

  function select(id) {
    selectedId = id;
    const tabStop = points.find((point) => point.id === id) ?? points[0];
    for (const point of points) {
      point.mark.ariaChecked = String(point.id === id);
      point.mark.tabIndex = point === tabStop ? 0 : -1;
    }
  }

  function pick(point) {
    point.mark.focus({ preventScroll: true });
    onPick(point.id);
  }

  function makePickable(plot, width) {
    const tip = el("div.tip", { hidden: true, "aria-hidden": "true" });
    // Points can be 3 px apart, so the pointer means the nearest one, chiefly by its leaf count.
    const nearest = (event) => {
      const [x, y] = d3.pointer(event, plot);
      return d3.least(points, (point) => Math.hypot(point.x - x, (point.y - y) / 4));
    };
    const showTip = (point) => {
      Object.assign(tip, { hidden: false, textContent: point.text });
      tip.style.left = `${Math.max(0, Math.min(point.x - tip.offsetWidth / 2, width - tip.offsetWidth))}px`;
      tip.style.top = `${point.y + 18}px`;
    };
    const hideTip = () => (tip.hidden = true);
    points.forEach((point, index) => {
      point.mark.role = "radio";
      point.mark.addEventListener("focus", () => showTip(point));
      point.mark.addEventListener("keydown", (event) => {
        const step = event.key === " " || event.key === "Enter" ? 0 : STEPS[event.key];
        if (step === undefined || event.altKey || event.metaKey) return;
        event.preventDefault();
        pick(points[Math.max(0, Math.min(index + step, points.length - 1))]);
      });
    });
    plot.role = "radiogroup";
    plot.addEventListener("click", (event) => pick(nearest(event)));
    plot.addEventListener("pointermove", (event) => showTip(nearest(event)));
    plot.addEventListener("pointerleave", hideTip);
    element.append(tip);
    for (const { mark } of points) mark.addEventListener("blur", hideTip);
    select(selectedId);
  }

  function draw() {
    const width = element.clientWidth;
    if (!shown || !width) return;
    const hadFocus = element.contains(document.activeElement);
    points = pointsOf(shown);
    if (!points.length) return void fill(element);
    const { x, y } = scales(points, width);
    for (const point of points) {
      Object.assign(point, { x: x(point.leaves), y: y(point.value) });
      const attributes = {
        transform: `translate(${point.x} ${point.y})`,
        "aria-label": point.text,
      };
      const crowded = x(point.leaves + 1) - point.x < 11;
      point.mark = svg(
        "g.point",
        attributes,
        svg("circle.ring", { r: 14 }),
        symbol(point.kind, crowded),
      );
    }
    const curve = points.filter(({ kind }) => kind !== "baseline");
    const plot = svg(
      "svg.plot",
      { width, height: HEIGHT, role: "img", "aria-label": "Best tree of each size" },
      axes(x, y, shown.metric, shown.basis),
      svg("path.curve", {
        d: d3.line(
          (point) => point.x,
          (point) => point.y,
        )(curve),
      }),
      d3.sort(points, ({ kind }) => kind !== "plain").map(({ mark }) => mark),
    );
    const key = legend([
      ["plain", "Best of its size"],
      ["best", shown.best?.name],
      ["baseline", curve.length < points.length && "Greedy baseline"],
    ]);
    fill(element, plot, key);
    if (onPick) makePickable(plot, width);
    if (hadFocus) plot.querySelector("[tabindex='0']").focus({ preventScroll: true });
  }

  function show(frontier) {
    shown = frontier;
    draw();
  }

  onWidth(element, draw);
  return { element, show, select };
}
