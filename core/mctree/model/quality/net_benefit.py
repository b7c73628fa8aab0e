"""The decision curve (Vickers and Elkin, 2006): what acting on a tree's risks gains."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mctree.model.arrays import Floats
from mctree.model.explain.appearance import PALETTE, PLAIN_COLOUR
from mctree.model.quality.panels import FAINT_COLOUR, ChartPanel, axis, chart, mark
from mctree.model.quality.shapes import NetBenefit

_STEPS = 100
_ALL_COLOUR = PALETTE[0]


def net_benefit(risks: Floats, treated: Callable[[float], tuple[float, float]]) -> list[NetBenefit]:
    """`treated` gives the events and the others at or above a risk, as shares of all the rows.

    It is asked once for each of the leaves' `risks`. Where it gives NaN, there is no point.
    """
    levels = np.unique(risks)
    shares = np.array([*map(treated, levels.tolist()), (0, 0)])
    # Steps of 1% would pass over the risks of a rare event.
    scale = 10 ** max(-math.ceil(math.log10(levels[-1] or 1)), 0)
    thresholds = np.arange(1, _STEPS) / (_STEPS * scale)
    odds = thresholds / (1 - thresholds)
    events, others = shares[np.searchsorted(levels, thresholds)].T
    points = np.column_stack(
        [thresholds, events - others * odds, shares[0, 0] - shares[0, 1] * odds]
    )
    return [
        {"threshold": threshold, "tree": tree, "treat_all": treat_all}
        for threshold, tree, treat_all in points[~np.isnan(points).any(axis=1)].tolist()
    ]


def decision_chart(points: Sequence[NetBenefit], rows_name: str) -> list[ChartPanel]:
    """Empty if the rows have no event. It ends soon after the tree stops treating anyone."""
    if (top := max((max(p["tree"], p["treat_all"]) for p in points), default=0)) <= 0:
        return []
    last = max((p["threshold"] for p in points if p["tree"]), default=points[-1]["threshold"])
    x = axis("Threshold of risk", [0, last], percent=True)
    y = axis("Net benefit", [-top / 10, top])
    end, floor = x["ticks"][-1]["value"], y["ticks"][0]["value"]
    shown = [p for p in points if p["threshold"] <= end]
    everyone = [(p["threshold"], p["treat_all"]) for p in shown if p["treat_all"] >= floor]
    by_tree = [(p["threshold"], max(p["tree"], floor)) for p in shown]
    marks = [
        mark("dashes", [(0, 0), (end, 0)], FAINT_COLOUR, "Treat none"),
        mark("line", everyone, _ALL_COLOUR, "Treat all"),
        mark("line", by_tree, PLAIN_COLOUR, "This tree"),
    ]
    note = (
        "Net benefit is the share of rows that are rightly treated, less those wrongly treated "
        "times the odds of the threshold. The tree helps where its curve is above the other two."
    )
    return [chart("net_benefit", f"Decision curve, on {rows_name}", x, y, marks, note)]
