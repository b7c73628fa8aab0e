"""A column's range and quantiles, rounded so that none is one person's value."""

import sys
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

import numpy as np

from mctree.model.arrays import Floats
from mctree.model.schema import Feature

_QUARTILES = (0.25, 0.75)
_SECONDS_A_YEAR = 365 * 86_400
# A date is rounded to the first of these periods that is short beside its spread, in seconds.
_PERIODS = (("M", _SECONDS_A_YEAR), ("D", 10 * 86_400), ("h", 36_000), ("m", 600), ("s", -1))
_LAST_DAY = float(np.datetime64(date.max, "s").astype(np.int64))


def rounded_range(feature: Feature) -> tuple[float | None, float | None]:
    if feature.low is None or feature.high is None:
        return None, None
    widen = _to_periods if feature.kind == "date" else _to_round_numbers
    ends = feature.low, feature.high
    while (wider := widen(*ends)) != ends:  # so that rounding it again changes nothing
        ends = wider
    return ends


def round_cuts(feature: Feature, distinct: Floats, above: Floats) -> list[float]:
    """Round cuts just under the values `above`, which are among the sorted `distinct` ones."""
    places = np.unique(np.searchsorted(distinct, above).clip(1))
    between = distinct[places - 1] / 2 + distinct[places] / 2
    under = rounded_like(feature, distinct, distinct[places], ROUND_FLOOR)
    # Rounding down must not pass the value before, which may fill most rows, as zero often does.
    return sorted(set(map(max, under, rounded_like(feature, distinct, between, ROUND_CEILING))))


def rounded_like(
    feature: Feature, distinct: Floats, values: Floats, direction: str = ROUND_HALF_EVEN
) -> list[float]:
    """To two digits of the spread of the column's `distinct` values, or to a period's start."""
    low, high = map(Decimal, np.quantile(distinct, _QUARTILES, method="nearest").tolist())
    if feature.kind == "date":
        unit = next(unit for unit, least in _PERIODS if high - low > least)
        periods = np.floor(values).astype("datetime64[s]").astype(f"datetime64[{unit}]")
        periods += np.array(int(direction == ROUND_CEILING), f"timedelta64[{unit}]")
        seconds = periods.astype("datetime64[s]").astype(np.float64)
        return list(np.minimum(seconds, _LAST_DAY).tolist())
    rounded = []
    for value in map(Decimal, map(repr, values.tolist())):
        place = (high - low or high).adjusted()
        if direction == ROUND_HALF_EVEN:  # a quartile of 4 is not 0, however long the tail
            place = min(place, value.adjusted())
        step = Decimal(1).scaleb(place - 1)
        rounded.append(_finite(float((value / step).to_integral_value(direction) * step)) + 0.0)
    return rounded


def _finite(number: float) -> float:
    return min(max(number, -sys.float_info.max), sys.float_info.max)


def _to_round_numbers(low: float, high: float) -> tuple[float, float]:
    """To one digit, or to the first digit of the span where that is finer: 1990 to 2030."""
    least, greatest = Decimal(repr(low)), Decimal(repr(high))

    def rounded(end: Decimal, direction: str) -> float:
        place = min(end.adjusted(), (greatest - least or end).adjusted())
        return _finite(float(end.quantize(Decimal(1).scaleb(place), direction)))

    return rounded(least, ROUND_FLOOR), rounded(greatest, ROUND_CEILING)


def _to_periods(low: float, high: float) -> tuple[float, float]:
    """To the first day of a year, or of a month where the span is under a year."""
    period = "datetime64[Y]" if high - low >= _SECONDS_A_YEAR else "datetime64[M]"
    moments = np.array([np.floor(low), np.ceil(high) - 1]).astype("datetime64[s]")
    starts = moments.astype(period) + np.array([0, 1])
    first, last = starts.astype("datetime64[s]").astype(np.int64).tolist()
    return float(first), min(float(last), _LAST_DAY)
