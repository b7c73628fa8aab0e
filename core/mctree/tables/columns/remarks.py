"""What a column's owner should be told about the way it was read."""

import re
from collections.abc import Iterator

import numpy as np

from mctree.messages import listing, quote, quote_all
from mctree.model.arrays import Floats
from mctree.model.explain.wording import counted, json_number
from mctree.tables.sheet.cells import Cells
from mctree.tables.values.dates import has_short_year
from mctree.tables.values.numbers import scale_of
from mctree.tables.values.reading import GAP, Categorised, Measured, Reading
from mctree.tables.values.spelling import LIKELY_GAPS, outline

Remark = tuple[str, str]  # a code, and what follows the column's name

_MANY_CATEGORIES = 200
_GAP_CODE = re.compile(r"-?(9+[789]|8{3,}|7{3,})(\.9+)?|-9")
_ENDS = 4  # how many of the lowest and highest values may be such codes


def on_measurements(cells: Cells, reading: Reading, measured: Measured) -> Iterator[Remark]:
    values = measured.values
    if len(ends := measured.ends):
        pairs = dict(zip(cells.texts_of(ends[:1000]), values[ends[:1000]].tolist(), strict=True))
        read_as = listing(
            [f"{quote(text)} as {json_number(value)}" for text, value in pairs.items()]
        )
        yield (
            "bounded_values",
            f"has values that give only a bound. To keep their order, they were read as numbers "
            f"beyond it: {read_as}. To read them as gaps, add them to missing_values.",
        )
    if cells.is_numbers:
        return
    read = np.flatnonzero(~np.isnan(values) & (values != 0))
    sample = cells.texts_of(read[:: len(read) // 200 + 1])
    by_scale = {scale_of(text): text for text in sample}
    if reading.kind == "date":
        for text in list(filter(has_short_year, sample))[:1]:
            yield (
                "short_years",
                f"has two-digit years, as in {quote(text)}. They were read as "
                f"{reading.latest_year - 99} to {reading.latest_year}. "
                "If that is wrong, set latest_year.",
            )
    elif len(by_scale.keys() - {""}) > 1 or by_scale.keys() == {"", "%"}:
        yield (
            "mixed_units",
            f"mixes {quote_all(list(by_scale.values()))}. Currencies are not converted, "
            "and 5% is 0.05. Write them all one way.",
        )
    elif reading.unit and not any(by_scale):
        yield (
            "unit_in_cells",
            f"was read as numbers, without the {quote(reading.unit)} after each. "
            "If these are names, set its kind to categorical in kinds.",
        )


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
            f"({json_number(low)} to {json_number(high)}). If that marks a gap, add it to "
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
            "If it marks a gap, add it to missing_values.",
        )
    if len(column.keys) >= _MANY_CATEGORIES:
        yield (
            "many_categories",
            f"has {counted(len(column.keys), 'distinct value')}. Tests on it will be hard to "
            "read and may fit noise. Group its values, or name it in ignore.",
        )
