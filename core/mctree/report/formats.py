"""How the report spells its figures: the templates' filters."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from mctree import messages
from mctree.model.quality.metrics import METRICS
from mctree.model.rows import label_key

_ABSENT = "–"


def share(value: float | None, places: int = 1) -> str:
    return _ABSENT if value is None else f"{value:.{places}%}"


def decimal(value: float | None, places: int = 3) -> str:
    return _ABSENT if value is None else f"{value:,.{places}f}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def metric(value: float | None, name: str) -> str:
    return share(value) if METRICS[name].percent else decimal(value)


def interval(ends: Sequence[float | None] | None, name: str | None = None) -> str:
    """Of a metric, or else of a rate."""
    if not ends or None in ends:
        return ""
    low, high = (metric(end, name) if name else share(end) for end in ends)
    return f"{low.removesuffix('%')}–{high}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {plural}" if plural and number != 1 else messages.counted(number, noun)


def some(items: Sequence[Any], most: int) -> str:
    shown = [label_key(item) for item in items[:most]]
    return ", ".join(shown) + (f" and {len(items) - most:,} more" if items[most:] else "")


def setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


FILTERS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (share, decimal, count, counted, metric, interval, some, setting)},
    "formatted": format,
    "key": label_key,
}
