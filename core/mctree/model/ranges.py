"""A column's range, rounded outward so that neither end is one person's value."""

import sys
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np

from mctree.model.schema import Feature

_SECONDS_A_YEAR = 365 * 86_400
_LAST_DAY = float(np.datetime64(date.max, "s").astype(np.int64))


def rounded_range(feature: Feature) -> tuple[float | None, float | None]:
    if feature.low is None or feature.high is None:
        return None, None
    widen = _to_periods if feature.kind == "date" else _to_round_numbers
    ends = feature.low, feature.high
    while (wider := widen(*ends)) != ends:  # so that rounding it again changes nothing
        ends = wider
    return ends


def _to_round_numbers(low: float, high: float) -> tuple[float, float]:
    """To one digit, or to the first digit of the span where that is finer: 1990 to 2030."""
    least, greatest = Decimal(repr(low)), Decimal(repr(high))

    def rounded(end: Decimal, direction: str) -> float:
        place = min(end.adjusted(), (greatest - least or end).adjusted())
        number = float(end.quantize(Decimal(1).scaleb(place), direction))
        return min(max(number, -sys.float_info.max), sys.float_info.max)

    return rounded(least, ROUND_FLOOR), rounded(greatest, ROUND_CEILING)


def _to_periods(low: float, high: float) -> tuple[float, float]:
    """To the first day of a year, or of a month where the span is under a year."""
    period = "datetime64[Y]" if high - low >= _SECONDS_A_YEAR else "datetime64[M]"
    moments = np.array([np.floor(low), np.ceil(high) - 1]).astype("datetime64[s]")
    starts = moments.astype(period) + np.array([0, 1])
    first, last = starts.astype("datetime64[s]").astype(np.int64).tolist()
    return float(first), min(float(last), _LAST_DAY)
