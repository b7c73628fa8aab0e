"""What a column's owner should be told about the way it was read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.messages import counted, json_number, listing, quote, quote_all
from mctree.model.arrays import Floats
from mctree.tables.sheet.cells import Cells
from mctree.tables.values.numbers import scale_of
from mctree.tables.values.reading import GAP, Categorised, Measured, Reading
from mctree.tables.values.spelling import LIKELY_GAPS, fold_all, outline

Remark = tuple[str, str]  # a code, and what follows the column's name

_MANY_CATEGORIES = 200
_GAP_CODE = re.compile(r"-?(9+[789]|8{3,}|7{3,})(\.9+)?|-9")
_ENDS = 4  # how many of the lowest and highest values may be such codes


def on_measurements(cells: Cells, reading: Reading, measured: Measured) -> Iterator[Remark]:
    if len(ends := measured.ends[:1000]):
        pairs = dict(zip(cells.texts_of(ends), measured.values[ends].tolist(), strict=True))
        read_as = listing(
            [f"{quote(text)} as {json_number(value)}" for text, value in pairs.items()]
        )
        yield (
            "bounded_values",
            f"has bounds or labelled numbers. To keep their order, they were read so: {read_as}. "
            "To read them as missing, add them to missing_values.",
        )
    if reading.unit and not scale_of(reading.unit):
        yield (
            "unit_in_cells",
            f"was read as numbers, without the {quote(reading.unit)} after each. "
            "If these are names, set its kind to categorical in kinds.",
        )


def unmatched_gaps(words: Sequence[str], cells: Cells, reading: Reading) -> list[str]:
    """Those of a user's spellings of a gap that no cell has."""
    if words and (reading.kind == "categorical" or not cells.is_numbers):
        found = pc.is_in(pa.array(words), fold_all(cells.texts)).to_pylist()
        words = [word for word, is_found in zip(words, found, strict=True) if not is_found]
    if words and reading.kind != "categorical":
        plain = replace(reading, gap_words=())
        values = plain.measure(cells).values
        words = [w for w in words if not any(v in values for v in plain.with_gaps([w]).gap_values)]
    return list(words)


def on_gap_codes(distinct: Floats) -> Iterator[Remark]:
    """`distinct` is a column's numbers, in order."""
    ends = np.unique(np.append(distinct[: _ENDS + 1], distinct[-_ENDS - 1 :])).tolist()
    codes = [value for value in ends if _GAP_CODE.fullmatch(str(json_number(value)))]
    others = [value for value in ends if value not in codes]
    if len(others) < 2:
        return
    low, high = others[0], others[-1]
    far = [v for v in codes if max(low - v, v - high) > high - low or v < 0 <= low]
    if far:
        yield (
            "possible_gaps",
            f"has {quote_all(list(map(json_number, far)))}, far from its other values "
            f"({json_number(low)} to {json_number(high)}). If that means missing, add it to "
            "missing_values for this column.",
        )


def on_categories(column: Categorised, reading: Reading) -> Iterator[Remark]:
    spellings: dict[int, set[str]] = {}
    for key, text in zip(column.key_of_entry.tolist(), column.cells.texts.to_pylist(), strict=True):
        spellings.setdefault(key, set()).add(text)
    spellings.pop(GAP, None)
    if merged := [" = ".join(map(quote, sorted(s)[:4])) for s in spellings.values() if len(s) > 1]:
        yield (
            "merged_spellings",
            f"has spellings that were read as one value: {listing(merged)}. "
            "To keep them apart, set merge_spellings to false.",
        )
    by_outline: dict[str, list[str]] = {}
    for index, key in enumerate(column.keys[:_MANY_CATEGORIES] if reading.merge_spellings else ()):
        by_outline.setdefault(outline(key), []).append(quote(min(spellings[index])))
    if alike := [" and ".join(s[:3]) for shape, s in by_outline.items() if shape and len(s) > 1]:
        yield (
            "similar_spellings",
            f"has values that differ only in punctuation or form: {listing(alike)}. "
            "They were kept apart; if they are the same, spell them alike.",
        )
    if gaps := [min(spellings[i]) for i, key in enumerate(column.keys) if key in LIKELY_GAPS]:
        yield (
            "possible_gaps",
            f"holds text, so {quote_all(gaps)} was read as a value. "
            "If it means missing, add it to missing_values.",
        )
    if len(column.keys) >= _MANY_CATEGORIES:
        yield (
            "many_categories",
            f"has {counted(len(column.keys), 'distinct value')}. Tests on it will be hard to "
            "read and may fit noise. Group its values, or name it in ignore.",
        )
