// Risks at which to cut a tree's leaves into groups.

import { d3 } from "../base/libraries.js";
import { asPercent } from "../base/numbers.js";

const MOST_DIGITS = 12;
const NEAR = 1e-4;

/** A round risk that parts `risk` from the next lower one: one that a person would write. */
export function roundCut(risk, lower = 0) {
  for (let digits = 2; digits < MOST_DIGITS; digits++) {
    const cut = Number(((risk + lower) / 2).toFixed(digits));
    if (lower < cut && cut <= risk) return cut;
  }
  return risk;
}

/**
 * The cut that a typed risk means. A leaf that is shown with just that risk reaches it, though its
 * own may have been rounded up. `leaves` are `{risk, shown}`, with each text that gives the risk.
 */
export function cutAtShown(typed, leaves) {
  const isTyped = (text) => Number.parseFloat(text) === Number(asPercent(typed));
  const missed = leaves.filter(({ risk, shown }) => risk < typed && shown.some(isTyped));
  if (!missed.length) return typed;
  const lowest = d3.min(missed, ({ risk }) => risk);
  const lower = d3.max(leaves, ({ risk }) => (risk < lowest ? risk : 0));
  return roundCut(lowest, Math.max(lower, lowest - NEAR));
}

/** The leaves' distinct risks, lowest first, each with its rows. */
export const risksOf = (leaves) =>
  d3
    .rollups(
      leaves.filter(({ risk }) => Number.isFinite(risk)),
      (same) => d3.sum(same, ({ n }) => n || 1),
      ({ risk }) => risk,
    )
    .sort(([a], [b]) => a - b);

/** The cuts that leave the least variance of risk within `nGroups` groups (Fisher, 1958). */
export function poolingCuts(risks, nGroups) {
  const [rows, events] = [([, n]) => n, ([risk, n]) => risk * n].map((of) => [
    0,
    ...d3.cumsum(risks, of),
  ]);
  const gain = (from, to) => (events[to] - events[from]) ** 2 / (rows[to] - rows[from]);
  // `best[to]` pools the first `to` risks, into one group more at each turn.
  let best = rows.map((_, to) => ({ total: gain(0, to), starts: [] }));
  for (let n = 1; n < nGroups; n++) {
    const fewer = best;
    const extended = (from, to) => ({
      total: fewer[from].total + gain(from, to),
      starts: [...fewer[from].starts, from],
    });
    best = rows.map((_, to) =>
      d3.greatest(
        d3.range(n, to).map((from) => extended(from, to)),
        ({ total }) => total,
      ),
    );
  }
  return best.at(-1).starts.map((start) => roundCut(risks[start][0], risks[start - 1][0]));
}
