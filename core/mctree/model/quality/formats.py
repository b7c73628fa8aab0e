"""How panels and the report spell their figures."""

import math
from collections.abc import Sequence

from mctree.model.quality.metrics import METRICS

ABSENT = "–"

_DIGITS = 4
_MOST_PLACES = 10


def share(value: float | None, places: int = 1) -> str:
    return ABSENT if value is None else f"{value:.{places}%}"


def decimal(value: float | None, places: int = 3) -> str:
    return ABSENT if value is None else f"{value:,.{places}f}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def amount(value: float | None) -> str:
    """To four significant digits, or else to the unit."""
    if not value:
        return decimal(value, 0)
    places = _DIGITS - 1 - math.floor(math.log10(abs(value)))
    return decimal(value, max(places, 0)) if abs(places) < _MOST_PLACES else f"{value:.4g}"


def metric(value: float | None, name: str) -> str:
    spell = {"percent": share, "decimals": decimal, "amount": amount}[METRICS[name].format]
    return spell(value)


def interval(ends: Sequence[float | None] | None, name: str | None = None) -> str:
    """Of a metric, or else of a rate."""
    if not ends or None in ends:
        return ""
    return span(*(metric(end, name) if name else share(end) for end in ends))


def span(low: str, high: str) -> str:
    """A dash beside a minus sign could not be read."""
    return f"{low.removesuffix('%')}{' to ' if '-' in low else '–'}{high}"
