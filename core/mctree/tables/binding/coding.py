"""Coding values, and whole columns, as a trained feature reads them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mctree.errors import Notice
from mctree.model.schema import Feature, Label
from mctree.tables.messages import notice, quote
from mctree.tables.sheet.cells import (
    INTEGER,
    REAL,
    TEXT,
    Cells,
    Floats,
    Mask,
    as_given,
    as_number,
    spell,
)
from mctree.tables.values.numbers import parse_number
from mctree.tables.values.reading import Reading
from mctree.tables.values.spelling import fold, tidy
from mctree.tables.values.styles import (
    STYLE_OPTIONS,
    STYLE_WORDS,
    STYLES,
    Conventions,
    Survey,
    settle_style,
)

Unseen = dict[str, tuple[int, Label]]  # by key: its code, and its first spelling


class Unreadable(Exception):
    """A value is not of its feature's kind."""


class Coded(NamedTuple):
    """For each entry of a numeric or date column."""

    values: Floats
    unreadable: Mask
    warning: Notice | None = None  # that the column is not written as it was in training
    affected: Mask | None = None  # the entries that the warning bears on


class FeatureCoder:
    """Holds no state of a request, so threads may share it."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self.reading = Reading.from_json({**feature.reading, "kind": feature.kind})
        texts = [spell(category)[0] for category in feature.categories]
        self.by_spelling = {text: float(code) for code, text in enumerate(texts)}
        # Release 0.1.0 kept the single quotes around a cell.
        self._by_key = {
            self.reading.key(t[1:-1]): c for c, t in enumerate(texts) if t[:1] == t[-1:] == "'"
        }
        self._by_key |= {self.reading.key(text): code for code, text in enumerate(texts)}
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
        reading, name = self.reading, self.feature.name
        if reading.kind == "numeric" and tag in (INTEGER, REAL) and text:
            number = float(text) if math.isfinite(float(text)) else reading.parse_end(text)
        elif math.isnan(number := reading.parse(text)):
            if fold(text) in reading.gaps:
                return math.nan
            number = reading.parse_end(text)
            # Whatever the training file's habits, 1.5 and 1,5 can only mean one and a half.
            if math.isnan(number) and reading.kind == "numeric":
                mark = "." if reading.style == "," else ","
                number = parse_number(text, mark, reading.unit)
                if mark == "," and not math.isnan(number):
                    if warnings is None:
                        raise Unreadable
                    message = (
                        f"{quote(name)} is {quote(text)}, which was read as {as_number(number)}."
                    )
                    warnings.append(notice("other_style", message, name))
        if math.isnan(number):
            raise Unreadable
        return math.nan if number in reading.gap_values else number

    def categories(self, cells: Cells, gap_words: Sequence[str], unseen: Unseen) -> Floats:
        """The code of each row."""
        cells = cells.distinct()
        codes = [
            math.nan if fold(text) in gap_words else self._category(text, tag, unseen)
            for text, tag in zip(cells.texts.to_pylist(), cells.tags.tolist(), strict=True)
        ]
        return cells.spread(np.array(codes, dtype=np.float64))

    def measure(
        self,
        cells: Cells,
        gap_words: Sequence[str],
        survey: Survey,
        conventions: Conventions,
        expected: str | None,
        latest_year: int | None = None,
    ) -> Coded:
        """Read in the `expected` style, unless the file firmly shows another."""
        name, kind, trained = self.feature.name, self.feature.kind, self.reading.style
        told = conventions.told.get(kind)
        style = told or (survey.style if survey.firm else expected)
        if style is None and survey.doubt:
            style = settle_style(name, survey, conventions)[0]
        style = style or survey.style or trained
        by_style = {
            s: self._restyled(s, gap_words, latest_year) for s in {*STYLES[kind], style, trained}
        }
        values, unreadable, _ = by_style[style].measure(cells)
        as_trained = style == (trained or style) and (survey.doubt is None or style == expected)
        if cells.is_numbers or (
            as_trained and survey.style in (None, style) and not unreadable.any()
        ):
            return Coded(values, unreadable)
        others = {s: reading.measure(cells).values for s, reading in by_style.items()}
        differ = [~np.isnan(others[s]) & (others[s] != values) for s in STYLES[kind][:2]]
        affected = np.logical_or.reduce(differ) & (unreadable | ~np.isnan(values))
        if told is None:  # an odd cell is read in the one way that it can be
            odd = np.fmax(*(others[s] for s in STYLES[kind][:2]))
            values = np.where(unreadable, odd, values)
            unreadable &= np.isnan(odd)
        affected |= ~np.isnan(values) & (others[trained] != values)
        if style is None or not affected.any() or (told and trained in (None, told)):
            return Coded(values, unreadable)
        how = f"was read with {STYLE_WORDS[style]}"
        if trained == style:
            how += ", as in training, wherever its cells allow, but may be written otherwise"
        else:
            how += f", but training's had {STYLE_WORDS[trained] if trained else 'no such cells'}"
        message = f"Column {quote(name)} {how}. If that is wrong, set {STYLE_OPTIONS[kind]}."
        return Coded(
            values, unreadable, notice("other_style", message, name), None if told else affected
        )

    def _restyled(
        self, style: str | None, gap_words: Sequence[str], latest_year: int | None
    ) -> Reading:
        trained = self.reading
        reading = replace(trained, style=style, latest_year=latest_year or trained.latest_year)
        # A word that was a stray in the training file's style may be a value in this one.
        words = [
            word
            for word in trained.gap_words
            if math.isnan(reading.parse(word)) or not math.isnan(trained.parse(word))
        ]
        return replace(reading, gap_words=(*words, *gap_words))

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
