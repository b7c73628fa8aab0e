"""The tables and charts of a tree of times."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mctree.messages import listing, rough
from mctree.model.arrays import Floats, Indexes
from mctree.model.explain.appearance import PALETTE
from mctree.model.outcomes.scorer import SMALLEST_GROUP, SMALLEST_LEAF
from mctree.model.outcomes.times.curve import Curve, TimeSums
from mctree.model.quality import formats
from mctree.model.quality.formats import ABSENT, count
from mctree.model.quality.panels import (
    FAINT_COLOUR,
    SET_TITLES,
    Axis,
    ChartPanel,
    TablePanel,
    axis,
    chart,
    column,
    interval_column,
    mark,
    row,
    table,
)
from mctree.model.quality.sample import defined
from mctree.model.quality.shapes import Curves
from mctree.model.tree import ROW_SETS, Sums, Tree, TreeNode

if TYPE_CHECKING:
    from mctree.model.outcomes.times.outcome import Time

_COLOURS = [PALETTE[index] for index in (1, 4, 2, 0, 5, 3, 7)] + ["#1f2933"]  # safest first
# In horizons. A stored curve is exact at their multiples.
_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2)
_MOST_TICK_STEPS = 7
_WHOLE_TICKS_FROM = 10
_LONGEST = 10
_MOST_STEPS_DRAWN = 300


class Pool(NamedTuple):
    """Leaves that are shown as one."""

    group: int | None
    places: Indexes
    leaf_ids: list[int]


def pool_name(group: int | None, leaf_ids: Sequence[int]) -> str:
    leaves = listing(list(map(str, leaf_ids)))
    return f"Group {group}" if group else f"{'Leaf' if len(leaf_ids) == 1 else 'Leaves'} {leaves}"


def survival_panels(
    drawn: Sequence[tuple[Pool, Curve]], rows_name: str, time_title: str, horizon: float
) -> tuple[ChartPanel, TablePanel]:
    """The Kaplan-Meier plot, and the numbers at risk at its ticks."""
    ticks = _ticks(max(last_drawn(curve) for _, curve in drawn), horizon)
    texts = [rough(tick, 4) for tick in ticks]
    x: Axis = {
        "title": time_title,
        "ticks": [{"value": v, "text": t} for v, t in zip(ticks.tolist(), texts, strict=True)],
    }
    marks = [mark("dashes", [(horizon, 0), (horizon, 1)], FAINT_COLOUR, "Horizon")]
    rows = []
    spread = np.linspace(0, 4, len(drawn)).round().astype(int) if len(drawn) <= 5 else range(8)
    for (pool, curve), place in zip(drawn, cycle(spread), strict=False):
        name = pool_name(pool.group, pool.leaf_ids)
        marks.append(
            mark(
                "line",
                _steps(curve, horizon, min(last_drawn(curve), ticks[-1])),
                _COLOURS[place],
                name,
            )
        )
        rows.append(row([name, *map(count, curve.rows_at(ticks))]))
    y = axis("Without the event", [0, 1], percent=True)
    note = f"A curve grows rough towards its end, and stops when under {SMALLEST_LEAF} are at risk."
    columns = [column(time_title, "text"), *map(column, texts)]
    return (
        chart("survival", f"Kaplan-Meier curves, on {rows_name}", x, y, marks, note),
        table("at_risk", f"Numbers at risk, on {rows_name}", columns, rows),
    )


def last_drawn(curve: Curve) -> float:
    """One event among the last few would pull a curve down to nothing."""
    return float(curve.times[curve.at_risk >= SMALLEST_LEAF].max(initial=0))


def _ticks(last: float, horizon: float) -> Floats:
    span = min(max(last / horizon, 1), _LONGEST)
    steps = [step for step in _TICK_STEPS if span / step <= _MOST_TICK_STEPS]
    # Half of 1825 days is no round time.
    is_round = (s for s in steps if horizon < _WHOLE_TICKS_FROM or round(s * horizon, 9) % 1 == 0)
    step = next(is_round, steps[0])
    return np.arange(math.ceil(round(span / step, 9)) + 1) * round(10 * step) * horizon / 10


def _steps(curve: Curve, horizon: float, end: float) -> list[tuple[float, float]]:
    points, level = [(0.0, 1.0)], 1.0
    thin = curve.thinned(_MOST_STEPS_DRAWN, horizon)
    for time, survival in zip(thin.times.tolist(), thin.survival.tolist(), strict=True):
        if survival < level and time <= end:
            points += [(time, level), (time, survival)]
            level = survival
    return [*points, (float(end), level)]


def leaves_panel(tree: Tree, outcome: "Time", by: str) -> TablePanel:
    has_test, has_groups = tree.nodes[0].test_rows is not None, bool(outcome.cut_offs)
    columns = [column("Leaf"), *[column("Group")] * has_groups, column("Hazard ratio")]
    for title in ("Training rows", "Test rows")[: 1 + has_test]:
        columns += [column(name, group=title) for name in ("Rows", "Events", "Risk")]
        columns += [interval_column(title), column("Median", group=title)]
    ratios, groups, rows = outcome.levels(tree), outcome.groups(tree), []
    for leaf in sorted(tree.leaf_ids, key=lambda leaf: -ratios[leaf]):
        node = tree.nodes[leaf]
        cells = [
            str(leaf),
            *[str(groups[leaf] or ABSENT)] * has_groups,
            formats.decimal(ratios[leaf], 2),
        ]
        strong = len(cells) + 2
        cells += _cells(node.train, outcome.horizon, 1)
        cells += _cells(node.test_rows, outcome.horizon, SMALLEST_LEAF) * has_test
        rows.append(row(cells, leaf, [strong]))
    note = (
        f"The leaves, highest hazard first. Risk is that of the event {by}, and the median is "
        "the time by which half have had it. A dash means that follow-up does not reach so far"
        f"{f', or that there are under {SMALLEST_LEAF} test rows' * has_test}."
    )
    return table("leaves", "Leaves", columns, rows, note)


def rows_panel(root: TreeNode, horizon: float, by: str) -> TablePanel:
    columns = [column("Set", "text"), *map(column, ("Rows", "Events", f"Risk {by}"))]
    rows = [
        row([SET_TITLES[name], *_cells(own, horizon, SMALLEST_GROUP)])
        for name in ROW_SETS
        if (own := root.sums(name)) and own.n
    ]
    return table("rows", "Rows", [*columns, interval_column(), column("Median")], rows)


def _cells(own: Sums | None, horizon: float, fewest: int) -> list[str]:
    if own is None or own.n < fewest:
        return [count(own.n if own else 0), ABSENT, ABSENT, "", ABSENT]
    sums = TimeSums.of(own)
    risk, high, low = map(defined, 1 - sums.curve.at(horizon))
    median = ABSENT if math.isnan(sums.curve.median) else rough(sums.curve.median, 3)
    return [
        count(own.n),
        count(sums.n_events),
        formats.share(risk),
        formats.interval((low, high)),
        median,
    ]


def calibration_panel(curves: Curves, by: str, rows_name: str) -> TablePanel:
    columns = [
        column("Leaves or group", "text"),
        *map(column, ("Rows", "Predicted", "Observed")),
        interval_column(),
    ]
    rows = [
        row(
            [
                pool_name(point["group"], point["leaf_ids"]),
                count(point["n"]),
                *map(formats.share, (point["expected"], point["observed"])),
                formats.interval((point["low"], point["high"])),
            ]
        )
        for point in curves["calibration"]
    ]
    note = f"Rows are left out if they are under {SMALLEST_GROUP}, or their follow-up ends sooner."
    title = f"Predicted and observed risk {by}, on {rows_name}"
    return table("risks", title, columns, rows, note)
