"""The templates' filters."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from mctree import messages
from mctree.model.quality.formats import count, decimal, interval, metric, share
from mctree.model.quality.metrics import METRICS
from mctree.model.quality.panels import Axis, Panel, PanelColumn
from mctree.model.rows import label_key


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {plural}" if plural and number != 1 else messages.counted(number, noun)


def some(items: Sequence[Any], most: int) -> str:
    return messages.listing([label_key(item) for item in items[:most]], len(items), most)


def setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def led_by(names: Iterable[str], leading: Sequence[str]) -> list[str]:
    """The metrics among the names, with the `leading` ones first."""
    own = [name for name in names if name in METRICS]
    return [name for name in dict.fromkeys([*leading, *own]) if name in own]


def place(value: float, axis: Axis) -> float:
    """From 0 to 1."""
    first, last = axis["ticks"][0]["value"], axis["ticks"][-1]["value"]
    return (value - first) / (last - first)


def spans(columns: Sequence[PanelColumn]) -> list[tuple[str | None, int]]:
    """Each heading over the columns, and how many it covers."""
    return [(group, len(list(run))) for group, run in groupby(c["group"] for c in columns)]


def runs(panels: Sequence[Panel]) -> list[tuple[str, list[Panel]]]:
    """Neighbours of one kind, so that charts can stand side by side."""
    return [(kind, list(run)) for kind, run in groupby(panels, lambda panel: panel["kind"])]


FILTERS: dict[str, Callable[..., Any]] = {
    f.__name__: f
    for f in (
        *(share, decimal, count, counted, metric, interval),
        *(some, setting, led_by, place, spans, runs),
    )
}
