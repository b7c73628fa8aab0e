"""Amounts in words: with their unit, and no more digits than their uncertainty allows."""

import math
from decimal import Decimal

from mctree.model.explain.wording import unit_affixes
from mctree.model.schema import Feature

_STEPS_A_RANGE = 20  # the last digit is worth at most one of these
_MOST_DIGITS = 6
_PLAIN_EXPONENTS = range(-7, 15)


def last_place(low: float, high: float) -> int:
    """The exponent of the last digit worth stating, of amounts known to lie in this range."""
    size = Decimal(max(abs(low), abs(high))).adjusted()
    if low == high:
        return size + 1 - _MOST_DIGITS
    return max(Decimal((high - low) / _STEPS_A_RANGE).adjusted(), size - 14)


class Amounts:
    """Spells the amounts of one column."""

    def __init__(self, unit: str | None, percent: bool) -> None:
        column = Feature("", "numeric", unit=unit, reading={"percent": percent})
        self._before, self._after = unit_affixes(column)
        self._shift = 2 if percent else 0

    def text(self, amount: float, place: int, least_digits: int = 0, *, unit: bool = True) -> str:
        """Rounded to `place`, or further if that leaves fewer than `least_digits`."""
        exact = Decimal(amount)
        if least_digits and amount:
            place = min(place, exact.adjusted() + 1 - least_digits)
        place = max(place, exact.adjusted() - 14)
        rounded = abs(exact.quantize(Decimal(1).scaleb(place)))
        if not rounded or math.isclose(rounded, abs(amount)):
            rounded = rounded.normalize()  # an exact 3 needs no ".0"
        rounded = rounded.scaleb(self._shift) if rounded else rounded
        is_plain = not rounded or rounded.adjusted() in _PLAIN_EXPONENTS
        digits = f"{rounded:,f}" if is_plain else f"{rounded:e}"
        sign = "-" if amount < 0 and rounded else ""
        after = self._after if unit or not self._after.startswith(" ") else ""
        return f"{sign}{self._before}{digits}{after}"
