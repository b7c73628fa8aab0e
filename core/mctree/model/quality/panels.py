"""Tables and charts as data, which the page, the commands and the report draw as they come."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from typing_extensions import TypedDict

from mctree.model.explain.appearance import PLAIN_COLOUR
from mctree.model.quality import formats
from mctree.model.quality.metrics import METRICS
from mctree.model.quality.shapes import Curves, CurveSets, Group
from mctree.model.rows import label_key

FAINT_COLOUR = "#9aa5b1"
SET_TITLES = {"train": "Training", "validation": "Validation", "test": "Test"}

_MOST_STEPS = 6
_ROUND_STEPS = (1, 2, 5, 10)
_ABBREVIATIONS = ((1e9, "bn"), (1e6, "m"), (1e3, "k"))
_LONGEST_TICK = 6  # characters

Point = tuple[float, float]
Style = Literal["text", "number", "interval"]
Shape = Literal["line", "dashes", "dots", "band"]


class PanelColumn(TypedDict):
    """Neighbours of one `group` share that heading. An `interval` is of the column before it."""

    title: str
    group: str | None
    style: Style


class PanelRow(TypedDict):
    cells: list[str]
    leaf_id: int | None
    strong: list[int]  # the cells that stand out


class TablePanel(TypedDict):
    """A table for people. Cells are text, and a row's `strong` lists those that stand out."""

    kind: Literal["table"]
    name: str
    title: str
    note: str | None
    columns: list[PanelColumn]
    rows: list[PanelRow]


class Tick(TypedDict):
    value: float
    text: str


class Axis(TypedDict):
    """It is linear, and ends at its first and last ticks."""

    title: str
    ticks: list[Tick]


class Mark(TypedDict):
    shape: Shape
    points: list[list[float]]
    colour: str
    name: str | None  # in the legend


class ChartPanel(TypedDict):
    """A chart for people. Each of its `marks` draws [x, y] points in one shape."""

    kind: Literal["chart"]
    name: str
    title: str
    note: str | None
    x: Axis
    y: Axis
    marks: list[Mark]


Panel = TablePanel | ChartPanel


class Series(NamedTuple):
    name: str | None
    curves: Curves
    colour: str = PLAIN_COLOUR
    has_intervals: bool = True


def column(title: str, style: Style = "number", group: str | None = None) -> PanelColumn:
    return {"title": title, "group": group, "style": style}


def interval_column(group: str | None = None) -> PanelColumn:
    return column("95% interval", "interval", group)


def row(cells: Iterable[str], leaf_id: int | None = None, strong: Iterable[int] = ()) -> PanelRow:
    return {"cells": list(cells), "leaf_id": leaf_id, "strong": list(strong)}


def table(
    name: str, title: str, columns: list[PanelColumn], rows: list[PanelRow], note: str | None = None
) -> TablePanel:
    return {
        "kind": "table",
        "name": name,
        "title": title,
        "note": note,
        "columns": columns,
        "rows": rows,
    }


def mark(shape: Shape, points: Iterable[Point], colour: str, name: str | None = None) -> Mark:
    return {"shape": shape, "points": list(map(list, points)), "colour": colour, "name": name}


def chart(
    name: str, title: str, x: Axis, y: Axis, marks: list[Mark], note: str | None = None
) -> ChartPanel:
    return {
        "kind": "chart",
        "name": name,
        "title": title,
        "note": note,
        "x": x,
        "y": y,
        "marks": marks,
    }


def axis(title: str, values: Sequence[float], *, percent: bool = False) -> Axis:
    """With round ticks that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    rough = (high - low or abs(high) or 1) / _MOST_STEPS
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in _ROUND_STEPS if unit * factor >= rough * (1 - 1e-9))
    first = math.floor(round(low / step, 9))
    last = max(math.ceil(round(high / step, 9)), first + 1)
    ticks = [step * number for number in range(first, last + 1)]
    scale, suffix = (0.01, "%") if percent else (1.0, "")
    if max(len(f"{tick:,.0f}") for tick in ticks) > _LONGEST_TICK:
        scale, suffix = next((pair for pair in _ABBREVIATIONS if step * 10 >= pair[0]), (1.0, ""))
    places = max(-math.floor(round(math.log10(step / scale), 9)), 0)
    texts = (f"{tick / scale:,.{places}f}{suffix}" for tick in ticks)
    return {
        "title": title,
        "ticks": [{"value": v, "text": t} for v, t in zip(ticks, texts, strict=True)],
    }


def set_series(curves: CurveSets) -> list[Series]:
    """Test rows stand out, if there are any."""
    train, test = curves["train"], curves["test"]
    found = [Series("Test rows", test)] if test else []
    if train:
        found.insert(
            0, Series("Training rows", train, FAINT_COLOUR if test else PLAIN_COLOUR, not test)
        )
    return found


def calibration_chart(
    series: Sequence[Series],
    titles: tuple[str, str, str],
    note: str,
    *,
    percent: bool = False,
    from_zero: bool = True,
) -> ChartPanel:
    """`titles` are those of the chart, the predictions and the observations."""
    marks = []
    for name, curves, colour, has_intervals in series:
        bins = curves["calibration"]
        if has_intervals:
            whiskers = ([(b["expected"], b["low"]), (b["expected"], b["high"])] for b in bins)
            marks += [mark("line", whisker, colour) for whisker in whiskers]
        marks.append(mark("dots", [(b["expected"], b["observed"]) for b in bins], colour, name))
    values = [value for drawn in marks for point in drawn["points"] for value in point]
    x, y = (axis(title, values + [0.0] * from_zero, percent=percent) for title in titles[1:])
    ends = [(x["ticks"][end]["value"],) * 2 for end in (0, -1)]
    return chart("calibration", titles[0], x, y, [mark("dashes", ends, FAINT_COLOUR), *marks], note)


def groups_table(
    by: str,
    groups: Sequence[Group],
    columns: Sequence[PanelColumn],
    cells: Iterable[list[str]],
    metrics: Sequence[str],
    note: str,
) -> TablePanel:
    """Each group's rows, its `cells` under the outcome's own `columns`, and some metrics."""
    metrics = metrics if any(group["metrics"] for group in groups) else ()
    headings = [column("Group", "text"), column("Rows"), *columns]
    for name in metrics:
        headings += [column(METRICS[name].title), interval_column()]
    rows = []
    for group, own in zip(groups, cells, strict=True):
        value = "missing" if group["value"] is None else label_key(group["value"])
        found: dict[str, Any] = dict(group["metrics"] or {})
        for name in metrics:
            ends = found.get("intervals", {}).get(name)
            own += [formats.metric(found.get(name), name), formats.interval(ends, name)]
        rows.append(row([value, formats.count(group["n"]), *own]))
    if any(group["pooled"] for group in groups):
        note += " Small groups are pooled in the last row, so that none shows a person."
    return table("groups", f"Breakdown by {by}", headings, rows, note.strip() or None)
