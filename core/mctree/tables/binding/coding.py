"""Coding values, and whole columns, as a trained feature reads them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mctree.errors import Notice
from mctree.messages import json_number, notice, quote
from mctree.model.arrays import Floats
from mctree.model.rows import Label
from mctree.model.schema import Feature
from mctree.model.withheld import is_withheld
from mctree.tables.sheet.cells import INTEGER, REAL, TEXT, Cells, as_given, spell
from mctree.tables.values.numbers import parse_number
from mctree.tables.values.reading import Reading
from mctree.tables.values.spelling import fold, tidy

Unseen = dict[str, tuple[int, Label]]  # by key: its code, and its first spelling
SURELY_PERCENT = 3  # times a column's `largest_share`; a number between the two may be either
AS_A_PERCENTAGE = "written like 45% or 0.45, since training had percentages"


class Unreadable(Exception):
    """A value is not of its feature's kind. The message says what it must be."""


class FeatureCoder:
    """Holds no state of a request, so threads may share it."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self.reading = Reading.of_feature(feature)
        self.takes_numbers_as_they_are = feature.kind == "numeric" and not (
            self.reading.gap_values or self.reading.percent
        )
        texts = [spell(category)[0] for category in feature.categories]
        self.by_spelling = {text: float(code) for code, text in enumerate(texts)}
        # Release 0.1.0 kept the single quotes around a cell.
        bare = [
            (code, text[1:-1]) for code, text in enumerate(texts) if text[:1] == "'" == text[-1:]
        ]
        self._by_key = {self.reading.key(text): code for code, text in (*bare, *enumerate(texts))}
        by_number: dict[float, list[int]] = {}
        for code, text in enumerate(texts):
            if not math.isnan(number := _plain_number(text)):
                by_number.setdefault(number, []).append(code)
        self._by_number = {n: codes[0] for n, codes in by_number.items() if len(codes) == 1}

    def value(self, value: Any, unseen: Unseen, warnings: list[Notice] | None = None) -> float:
        """A decimal comma that training lacked is read only given `warnings` to add to."""
        text, tag = spell(value)
        if self.feature.kind == "categorical":
            return self._category(text, tag, unseen)
        reading = self.reading
        is_typed = reading.kind == "numeric" and tag in (INTEGER, REAL) and text
        number = float(text) if is_typed else reading.parse(text)
        if not math.isfinite(number):
            if fold(text) in reading.gaps:
                return math.nan
            if math.isnan(number := reading.parse_end(text)):
                if is_withheld(self.feature, fold(text)):
                    return math.nan
                number = self._in_other_style(text, warnings)
        elif reading.offsets and warnings is not None and reading.assumes_zone(text):
            warnings.append(self.assumed_zone())
        if number in reading.gap_values:
            return math.nan
        if 0 < reading.largest_share < abs(number) and "%" not in text:
            if warnings is None or abs(number) <= SURELY_PERCENT * reading.largest_share:
                raise Unreadable(AS_A_PERCENTAGE)
            warnings.append(self.assumed_percent())
            return parse_number(f"{number}%", ".")
        return number

    def assumed_percent(self) -> Notice:
        name = self.feature.name
        message = f"{quote(name)} lacks the % that training had: 45 is read as 45%."
        return notice("other_style", message, name)

    def assumed_zone(self) -> Notice:
        name, hours = self.feature.name, self.reading.offsets[0]
        message = f"{quote(name)} has a time without a zone, read as in training: UTC{hours:+g}."
        return notice("assumed_zone", message, name)

    def lacks_zone(self, text: str) -> bool:
        """Whether an unreadable cell is a time, whose zone alone is unclear."""
        return self.feature.kind == "date" and not math.isnan(
            replace(self.reading, offsets=()).parse(text)
        )

    def as_trained(self, cells: Cells) -> Cells:
        """Of a column that has both codes and words, the form that training had."""
        if self.feature.kind == "numeric":
            return cells.as_codes()
        return cells.as_words(self._knows if self.feature.kind == "categorical" else None)

    def categories(self, cells: Cells, gap_words: Sequence[str], unseen: Unseen) -> Floats:
        """The code of each row."""
        cells = self.as_trained(cells).distinct()
        codes = [
            math.nan if fold(text) in gap_words else self._category(text, tag, unseen)
            for text, tag in zip(cells.texts.to_pylist(), cells.tags.tolist(), strict=True)
        ]
        return cells.spread(np.array(codes, dtype=np.float64))

    def _knows(self, text: str) -> bool:
        return (key := self.reading.key(text)) is not None and key in self._by_key

    def _in_other_style(self, text: str, warnings: list[Notice] | None) -> float:
        """Whatever the training file's habits, 1.5 and 1,5 can only mean one and a half."""
        name, mark = self.feature.name, "." if self.reading.style == "," else ","
        number = parse_number(text, mark, self.reading.unit)
        if self.lacks_zone(text):
            raise Unreadable("a time with its offset, such as 2024-03-31T09:30+02:00")
        if self.feature.kind == "date":
            raise Unreadable("a date, such as 2024-03-31")
        if math.isnan(number) or (mark == "," and warnings is None):
            raise Unreadable("a number")
        if mark == "," and warnings is not None:
            message = f"{quote(name)} is {quote(text)}, which was read as {json_number(number)}."
            warnings.append(notice("other_style", message, name))
        return number

    def _category(self, text: str, tag: int, unseen: Unseen) -> float:
        key = self.reading.key(text)
        if key is None:
            return math.nan
        code = self._by_key.get(key)
        if code is None and self._by_number:
            code = self._by_number.get(_plain_number(text))
        if code is None:
            spelling = tidy(text) if tag == TEXT and self.reading.merge_spellings else text
            new = len(self.feature.categories) + len(unseen), as_given(spelling, tag)
            code = unseen.setdefault(key, new)[0]
        return float(code)


def unseen_spellings(unseen: Mapping[int, Unseen]) -> dict[int, tuple[Label, ...]]:
    return {i: tuple(label for _, label in new.values()) for i, new in unseen.items() if new}


def _plain_number(text: str) -> float:
    """So that 2, 2.0 and "2.0" find one category, while 007 and 7 stay two."""
    digits = text.strip().removeprefix("-")
    whole, _, fraction = digits.partition(".")
    plain = digits.isascii() and (whole + fraction).isdigit() and len(digits) < 16
    return float(text) if plain and (len(whole) < 2 or whole[0] != "0") else math.nan
