"""Thresholds that are short to print and exact to compare."""

import math

import numpy as np

from mctree.learner.kernels.compiler import inner, kernel

_DAY_S = 86_400.0
_CLOCK_STEPS_S = (_DAY_S, 3600.0, 60.0, 1.0)
_YEAR_2_S, _YEAR_9999_S = -62_104_060_800.0, 253_370_764_800.0
_LARGEST_EXPONENT = 308
# Parsed, not computed, so that each is the float nearest to its power of ten.
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(_LARGEST_EXPONENT + 1)])


@kernel
def threshold_between(low: float, high: float, is_date: bool) -> float:
    """The roundest value in the middle half of the gap; always `low < threshold <= high`."""
    middle = low / 2 + high / 2
    reach = high / 4 - low / 4
    if is_date:
        # Databases write "no end" as the year 9999 and "no start" as the year 1.
        last_day, second_day = high - high % _DAY_S, low - low % _DAY_S + _DAY_S
        if low < _YEAR_9999_S <= last_day:
            return last_day
        if low < second_day <= _YEAR_2_S <= high:
            return second_day
        for step in _CLOCK_STEPS_S:
            rounded = np.rint(middle / step) * step + 0.0
            if abs(rounded - middle) <= reach and low < rounded <= high:
                return float(rounded)
            # Two days in a row are parted at the second one's midnight, not at noon.
            if high - low == step and high % step == 0:
                return high
    if 0 < reach < math.inf:
        coarsest = min(math.floor(math.log10(reach)) + 2, _LARGEST_EXPONENT)
        for exponent in range(coarsest, max(coarsest - 3, -_LARGEST_EXPONENT), -1):
            rounded = _round_to_power(middle, exponent)
            if abs(rounded - middle) <= reach and low < rounded <= high:
                return rounded
    return high


@inner
def _round_to_power(value: float, exponent: int) -> float:
    power = _POWERS_OF_TEN[abs(exponent)]
    rounded = np.rint(value / power) * power if exponent >= 0 else np.rint(value * power) / power
    return float(rounded + 0.0)  # never -0.0
