"""The report's charts as plain geometry, which the template chart.html draws."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from mctree.model.explain.appearance import PLAIN_COLOUR
from mctree.model.outcomes.classes.risk_table import Curves
from mctree.model.quality.metrics import METRICS

FAINT_COLOUR = "#9aa5b1"

_TICKS = 5
_ROUND_STEPS = (1, 2, 5, 10)

Point = tuple[float, float]


class Axis(NamedTuple):
    title: str
    ticks: Sequence[float]  # the first and the last are its ends
    spec: str  # formats a tick

    def place(self, value: float) -> float:
        """From 0 to 1."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


class Mark(NamedTuple):
    shape: Literal["line", "dashes", "dots", "band"]
    points: Sequence[Point]
    colour: str
    name: str | None = None  # in the legend


class Series(NamedTuple):
    name: str | None
    curves: Curves
    colour: str
    has_intervals: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)


def roc_chart(series: Sequence[Series]) -> Chart:
    x, y = (_axis(title, [0, 1], percent=True) for title in ("1 − specificity", "Recall"))
    chart = Chart("ROC curve", x, y, [Mark("dashes", [(0, 0), (1, 1)], FAINT_COLOUR)])
    for name, curves, colour, _ in series:
        points = [(1 - point["specificity"], point["recall"]) for point in curves["roc"]]
        if points:
            chart.marks.append(Mark("line", points, colour, name))
    return chart


def calibration_chart(series: Sequence[Series]) -> Chart:
    marks = []
    for name, curves, colour, has_intervals in series:
        bins = curves["calibration"]
        if has_intervals:
            whiskers = ([(b["expected"], b["low"]), (b["expected"], b["high"])] for b in bins)
            marks += [Mark("line", whisker, colour) for whisker in whiskers]
        marks.append(Mark("dots", [(b["expected"], b["observed"]) for b in bins], colour, name))
    values = [0, *(value for mark in marks for point in mark.points for value in point)]
    x, y = (_axis(title, values, percent=True) for title in ("Probability", "Observed rate"))
    diagonal = Mark("dashes", [(0, 0), (x.ticks[-1], x.ticks[-1])], FAINT_COLOUR)
    return Chart("Calibration", x, y, [diagonal, *marks])


def size_chart(cross_validation: Mapping[str, Any], metric: str) -> Chart:
    """The held-out metric by the number of leaves, with its band, beside the baseline."""

    def curve(sizes: Iterable[Any], figure: str) -> list[Point]:
        scored = (size for size in sizes if size and size["metrics"].get(metric))
        return [(size["n_leaves"], size["metrics"][metric][figure]) for size in scored]

    sizes = cross_validation["by_leaves"]
    marks = [
        Mark("band", curve(sizes, "low") + curve(sizes, "high")[::-1], PLAIN_COLOUR, "95% band"),
        Mark("line", curve(sizes, "mean"), PLAIN_COLOUR, "Best of each size"),
        Mark("dots", curve([cross_validation["recommended"]], "mean"), "#d55e00", "Recommended"),
    ]
    leaves = [0, _TICKS, *(x for mark in marks for x, _ in mark.points)]
    x = _axis("Leaves", leaves, percent=False)
    for _, level in curve([cross_validation["baseline"]], "mean"):
        marks.append(Mark("dashes", [(0, level), (x.ticks[-1], level)], "#52606d", "Baseline"))
    about = METRICS[metric]
    y = _axis(about.title, [y for mark in marks for _, y in mark.points], percent=about.percent)
    return Chart(f"{about.title} on held-out rows, by size", x, y, marks)


def _axis(title: str, values: Sequence[float], *, percent: bool) -> Axis:
    """With round ticks that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    rough = (high - low or 1) / _TICKS
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in _ROUND_STEPS if unit * factor >= rough * (1 - 1e-9))
    first = math.floor(round(low / step, 9))
    last = max(math.ceil(round(high / step, 9)), first + 1)
    places = max(-math.floor(round(math.log10(step), 9)) - 2 * percent, 0)
    ticks = [step * number for number in range(first, last + 1)]
    return Axis(title, ticks, f".{places}{'%' if percent else 'f'}")
