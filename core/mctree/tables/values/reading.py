"""A settled way of reading a column, and its application to cells."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.schema import Feature, Kind
from mctree.tables.sheet.cells import INTEGER, REAL, Cells, as_list, as_mask
from mctree.tables.values.dates import LATEST_YEAR, lacks_zone, parse_date, parse_dates
from mctree.tables.values.numbers import LABEL, parse_bound, parse_number, parse_numbers
from mctree.tables.values.spelling import ALWAYS_GAPS, GAPS_AMONG_NUMBERS, fold, fold_all, tidy_all

GAP = -1

_INFINITY = re.compile(r"(?:([-−])|\+?)(?:inf|infinity|∞|[1-9]e\+?\d{3})")


class Measured(NamedTuple):
    """For each entry of a numeric or date column."""

    values: Floats
    unreadable: Mask  # neither a value nor a spelling of a gap
    ends: Indexes  # those that give only a bound, such as <0.5 or Inf


class Categorised(NamedTuple):
    """A categorical column, with spellings of one value under one key."""

    cells: Cells  # with distinct entries
    spellings: list[str]  # for each entry
    keys: list[str]
    key_of_entry: Indexes  # or GAP

    def key_of_row(self) -> Indexes:
        return self.cells.spread(self.key_of_entry)


@dataclass(frozen=True)
class Reading:
    """Stored with datasets and models: fields may be added, with defaults, but never changed."""

    kind: Kind
    style: str | None = None  # the decimal mark or the date order, where the column showed one
    unit: str = ""  # a word that follows each number
    gap_words: tuple[str, ...] = ()  # folded; beyond the usual ones
    merge_spellings: bool = True
    latest_year: int = LATEST_YEAR  # that two digits can mean
    infinity: float | None = None  # the number that stands for it, if the column had any
    verbatim: bool = False  # only an empty cell is a gap
    percent: bool = False  # the cells were written as 45%, which is 0.45
    largest_share: int = 0  # then a larger number without its % is no share
    labelled: tuple[float, ...] = ()  # the lowest and highest point like "1 - not at all"
    offsets: tuple[float, ...] = ()  # the hours ahead of UTC that its times had, commonest first

    def to_json(self) -> dict[str, Any]:
        """The fields after the first five are left out where they have their defaults."""
        unset = {f.name for f in fields(self)[5:] if getattr(self, f.name) == f.default}
        stored = {name: value for name, value in asdict(self).items() if name not in unset}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in stored.items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        tuples = {name: tuple(v) for name, v in stored.items() if isinstance(v, list)}
        return cls(**{**stored, **tuples})

    @classmethod
    def of_feature(cls, feature: Feature) -> Self:
        return cls.from_json({**feature.reading, "kind": feature.kind})

    @cached_property
    def gaps(self) -> frozenset[str]:
        usual = ALWAYS_GAPS if self.kind == "categorical" else GAPS_AMONG_NUMBERS
        return frozenset({""}) if self.verbatim else usual.union(self.gap_words)

    @cached_property
    def gap_values(self) -> frozenset[float]:
        """A gap that is written as a value, such as -999, is one however it is spelled."""
        return frozenset(v for v in map(self.parse, self.gap_words) if not math.isnan(v))

    def parse(self, text: str) -> float:
        if self.kind == "date":
            return parse_date(text, self.style, self.latest_year, self.offsets)
        return parse_number(text, self.style or ".", self.unit)

    def parse_all(self, texts: pa.Array) -> Floats:
        if self.kind == "date":
            return parse_dates(texts, self.style, self.latest_year, self.offsets)
        return parse_numbers(texts, self.style or ".", self.unit)

    def with_gaps(self, words: Iterable[str]) -> Self:
        """With a user's gaps, in which -99.9 and -99,9 are one number whatever the style."""
        spelled = list(words)
        for word in spelled[:] if self.kind == "numeric" else ():
            swapped = word.translate(str.maketrans(".,", ",."))
            if math.isnan(self.parse(word)) and not math.isnan(self.parse(swapped)):
                spelled.append(swapped)
        return replace(self, gap_words=tuple(dict.fromkeys([*self.gap_words, *spelled])))

    def assumes_zone(self, text: str) -> bool:
        """Whether a time names no zone that is known, so that it is read in the column's."""
        return any(self.offsets) and lacks_zone(text)

    def parse_end(self, text: str) -> float:
        """A bound or an infinity, as a number that keeps the order it states; else NaN."""
        if self.kind == "date":
            return math.nan
        if self.infinity and (match := _INFINITY.fullmatch(fold(text))):
            return -self.infinity if match[1] else self.infinity
        if self.labelled:
            point = self.parse(LABEL.sub("", text[:200]))
            if self.labelled[0] <= point <= self.labelled[1]:
                return point
        return parse_bound(text, self.style or ".", self.unit)

    def key(self, text: str) -> str | None:
        """What the spellings of one category share; None for a gap."""
        folded = text if self.verbatim else fold(text)
        if folded in self.gaps:
            return None
        return folded if self.merge_spellings else text

    def measure(self, cells: Cells) -> Measured:
        if cells.is_numbers and self.kind == "numeric":
            numbers = cells.entries.to_numpy()
            values, unreadable = np.where(np.isinf(numbers), np.nan, numbers), np.isinf(numbers)
        else:
            values = self.parse_all(cells.texts)
            typed = (cells.tags == INTEGER) | (cells.tags == REAL)
            if self.kind == "numeric" and self.style == "," and typed.any():
                values[typed] = parse_numbers(cells.texts.filter(typed), ".")
            unreadable = np.isnan(values)
        if unreadable.any():
            unreadable[unreadable] = ~self.are_gaps(cells.entries.filter(unreadable))
        ends = np.flatnonzero(unreadable)
        if len(ends):
            texts = cells.entries.take(ends).cast(pa.string()).dictionary_encode()
            parsed = np.array([self.parse_end(text) for text in texts.dictionary.to_pylist()])
            values[ends] = parsed[texts.indices.to_numpy()]
            ends = ends[~np.isnan(values[ends])]
            unreadable[ends] = False
        if self.gap_values:
            values[np.isin(values, list(self.gap_values))] = np.nan
        return Measured(values, unreadable, ends)

    def are_gaps(self, entries: pa.Array) -> Mask:
        encoded = entries.cast(pa.string()).dictionary_encode()
        found: Mask = self._gaps_among(fold_all(encoded.dictionary))[encoded.indices.to_numpy()]
        return found

    def categorise(self, cells: Cells) -> Categorised:
        """`key` of each entry, in bulk."""
        cells = cells.distinct()
        folded = cells.texts if self.verbatim else fold_all(cells.texts)
        present = ~self._gaps_among(folded)
        keys = (folded if self.merge_spellings else cells.texts).filter(present).dictionary_encode()
        codes = np.full(len(present), GAP, dtype=np.int32)
        codes[present] = keys.indices.to_numpy()
        spellings = tidy_all(cells.texts) if self.merge_spellings else cells.texts
        return Categorised(cells, as_list(spellings), as_list(keys.dictionary), codes)

    def _gaps_among(self, folded: pa.Array) -> Mask:
        return as_mask(pc.is_in(folded, pa.array(list(self.gaps))))


def commonest_entries(column: Categorised, weights: Indexes) -> dict[int, int]:
    """For each key with any weight, an entry of its commonest spelling; ties go by the alphabet."""
    tally: dict[tuple[int, str], int] = {}
    best: dict[int, tuple[int, str, int]] = {}
    for entry in np.flatnonzero((weights > 0) & (column.key_of_entry != GAP)).tolist():
        key, spelling = int(column.key_of_entry[entry]), column.spellings[entry]
        count = tally[key, spelling] = tally.get((key, spelling), 0) + int(weights[entry])
        if key not in best or (-count, spelling) < best[key][:2]:
            best[key] = (-count, spelling, entry)
    return {key: entry for key, (_, _, entry) in best.items()}
