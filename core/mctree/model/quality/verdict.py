"""Which of two trees is better, in a field and in words."""

from typing import Literal

import numpy as np
from typing_extensions import TypedDict

from mctree.model.quality.bootstrap import Draws, central_intervals
from mctree.model.quality.formats import amount
from mctree.model.quality.metrics import METRICS, Format

Side = Literal["this", "that"]
Winner = Side | None
Resampled = tuple[Draws, Draws]  # a tree's metrics on the rows, and on their resamples

ROUNDING = 1e-12
SIDES: tuple[Side, Side] = ("this", "that")
FINDINGS: dict[Winner, str] = {
    "this": "This tree is better, beyond chance",
    "that": "The other tree is better, beyond chance",
    None: "These rows cannot tell which tree is better",
}


class MetricDifference(TypedDict):
    value: float
    low: float
    high: float


class Verdict(TypedDict):
    """A tree is `better` where the interval of the difference excludes zero.

    One that `misses_floor` never is. Its recall is under `min_recall`, and either beyond chance or
    under the other tree's too.
    """

    metric: str
    better: Winner
    text: str
    by_metric: dict[str, Winner]
    min_recall: float | None
    misses_floor: list[Side]


Differences = dict[str, MetricDifference | None]


def verdict(found: Differences, name: str) -> Verdict:
    by_metric = {key: _winner(key, difference) for key, difference in found.items()}
    return {
        "metric": name,
        "better": by_metric[name],
        "text": f"{FINDINGS[by_metric[name]]}. {difference_text(name, found[name])}",
        "by_metric": by_metric,
        "min_recall": None,
        "misses_floor": [],
    }


def differences(ours: Resampled, theirs: Resampled) -> Differences:
    """Each unit had the same weights in the draws of both."""
    values, draws = map(_less, ours, theirs)
    intervals = central_intervals(draws, values)
    return {
        name: MetricDifference(value=float(values[name]), low=ends[0], high=ends[1])
        if (ends := intervals[name])
        else None
        for name in METRICS
        if name in intervals
    }


def difference_text(name: str, difference: MetricDifference | None) -> str:
    metric = METRICS[name]
    if difference is None:
        return f"{metric.title} has no value on them."
    value, low, high = (
        _signed(x, metric.format)
        for x in (difference["value"], difference["low"], difference["high"])
    )
    return (
        f"{metric.title}, this tree less the other: {value}"
        f"{' points' if metric.percent else ''} (95% interval {low} to {high})."
    )


def _winner(name: str, difference: MetricDifference | None) -> Winner:
    higher_is_better = METRICS[name].higher_is_better
    if not difference or higher_is_better is None or difference["low"] <= 0 <= difference["high"]:
        return None
    return "this" if (difference["low"] > 0) == higher_is_better else "that"


def _signed(gap: float, format: Format) -> str:
    if format == "amount":
        return f"{'+' * (gap >= 0)}{amount(gap)}"
    return f"{100 * gap:+.1f}" if format == "percent" else f"{gap:+.4f}"


def _less(ours: Draws, theirs: Draws) -> Draws:
    gaps = {name: ours[name] - theirs[name] for name in ours}
    # An amount may be tiny in its units.
    scales = {name: ours[name] if METRICS[name].format == "amount" else 1 for name in ours}
    return {
        name: np.where(np.abs(gap) < ROUNDING * scales[name], 0.0, gap)
        for name, gap in gaps.items()
    }
