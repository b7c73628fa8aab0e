"""Which decimal mark or date order a column uses: from evidence, or else by asking."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.errors import Invalid, Notice
from mctree.model.schema import Kind
from mctree.tables.messages import notice, quote
from mctree.tables.sheet.cells import TEXT, Cells, Indexes, Mask, as_mask
from mctree.tables.values.dates import DATE_ORDERS
from mctree.tables.values.numbers import DECIMAL_MARKS, unit_of
from mctree.tables.values.reading import Reading

NEARLY_ALL = 0.95
_SAMPLE_ROWS = 120
_DISTINCT_FOR_A_PATTERN = 5
_DISTINCT_FOR_A_UNIT = 10  # 3G, 4G and 5G are not measurements
_DEPENDS_ON_STYLE = {"numeric": "[.,]", "date": r"^\D*\d\d?[-/.] ?\d\d?[-/.]"}


class Survey(NamedTuple):
    """What a column's own cells say about reading it as one kind."""

    kind: Kind
    share: float  # of a sample of the cells with digits, those that can be read so
    unit: str = ""
    style: str | None = None  # the only style that fits
    doubt: str | None = None  # a cell that the fitting styles read differently
    fitting: tuple[str, ...] = ()
    like_thousands: bool = False  # 916 beside 1.418 and 4.005, but never 1.4 or 1.41


@dataclass(frozen=True)
class Conventions:
    """What a file as a whole says about styles. Stored with a dataset."""

    delimiter: str | None
    told: dict[str, str]  # kind to style, from the user's overrides
    shown: dict[str, str]  # kind to style, where the columns that show one agree


def styles_shown(surveys: Iterable[Survey]) -> dict[str, str]:
    found = {(survey.kind, survey.style) for survey in surveys if survey.style}
    kinds = Counter(kind for kind, _ in found)
    return {kind: style for kind, style in found if style and kinds[kind] == 1}


def survey_column(cells: Cells, kind: Kind, with_digits: Mask | None = None) -> Survey:
    if cells.is_numbers:
        written_with_points = kind == "numeric" and cells.tags[0] == TEXT
        return Survey(kind, float(kind == "numeric"), style="." if written_with_points else None)
    with_digits = entries_with_digits(cells) if with_digits is None else with_digits
    weights = cells.weights
    rows = np.cumsum(weights * with_digits)
    if not rows[-1]:
        return Survey(kind, 0.0)
    picks = np.linspace(1, rows[-1], min(_SAMPLE_ROWS, rows[-1]))
    entries, counts = np.unique(np.searchsorted(rows, picks), return_counts=True)
    sample = cells.texts.take(entries)
    unit = _shared_unit(sample.to_pylist()) if kind == "numeric" else ""
    readings = [
        Reading(kind, style, unit)
        for style in (DECIMAL_MARKS if kind == "numeric" else DATE_ORDERS)
    ]
    readable = ~np.isnan([reading.parse_all(sample) for reading in readings])
    found = Survey(kind, float(counts[readable.any(axis=0)].sum() / counts.sum()), unit)
    if not found.share:
        return found
    written = cells.tags == TEXT  # a typed number has no style
    found = _compare(found, readings, sample.filter(written[entries]), counts[written[entries]])
    if found.style is None and found.share > 0.5:
        telling = as_mask(pc.match_substring_regex(cells.texts, _DEPENDS_ON_STYLE[kind]))
        marked = telling & written
        found = _compare(found, readings, cells.texts.filter(marked), weights[marked])
        if found.doubt and kind == "numeric" and marked.sum() >= _DISTINCT_FOR_A_PATTERN:
            hundreds = pc.match_substring_regex(cells.texts, r"^\D*[1-9]\d\d\D*$")
            found = found._replace(like_thousands=bool(as_mask(hundreds).any()))
    return found


def entries_with_digits(cells: Cells) -> Mask:
    """Those that may be values: spreadsheet errors such as #DIV/0! are not."""
    if cells.is_numbers:
        return np.asarray(np.isfinite(cells.entries.to_numpy()))
    digits = pc.match_substring_regex(cells.texts, "[0-9０-９]")
    return as_mask(pc.and_not(digits, pc.starts_with(cells.texts, "#")))


def settle_style(
    name: str, survey: Survey, conventions: Conventions, trained: str | None = None
) -> tuple[str | None, list[Notice]]:
    """The style to read a column in. `trained` is that of the same column in a like file."""
    style = conventions.told.get(survey.kind) or survey.style
    if style is not None:
        return style, []
    hints = (conventions.shown.get(survey.kind), trained)
    if survey.doubt is None:
        return next(filter(None, hints), None), []
    example = f"Column {quote(name)} has {quote(survey.doubt)}"
    for hint in hints:
        if hint in survey.fitting:
            return hint, []
    if survey.kind == "date":
        orders = " or ".join(survey.fitting or DATE_ORDERS[:2])
        raise Invalid(
            f"{example}, and its dates do not settle the order of day, month and year. "
            f"Set date_order to {orders}.",
            field="date_order",
        )
    if "," not in survey.doubt:
        if conventions.delimiter != ";" and not survey.like_thousands:
            message = f"{example}; the point was read as a decimal mark. If it is not, set decimal."
            return ".", [notice("assumed_decimal", message, name)]
    elif conventions.delimiter == "," or any(sign in survey.doubt for sign in "$£"):
        message = f"{example}; the comma was read as a thousands separator. If not, set decimal."
        return ".", [notice("assumed_decimal", message, name)]
    raise Invalid(
        f"{example}, whose mark may separate either decimals or thousands. "
        "Set decimal to '.' or ','.",
        field="decimal",
    )


def _compare(survey: Survey, readings: list[Reading], texts: pa.Array, weights: Indexes) -> Survey:
    survey = survey._replace(style=None, doubt=None, fitting=())
    values = np.array([reading.parse_all(texts) for reading in readings])
    readable = ~np.isnan(values)
    counts = readable @ weights
    if not counts.any():
        return survey
    best = int(counts.argmax())
    disputed = readable & readable[best] & (values != values[best])
    if survey.kind == "date" and best < 2 and (odd := readable[1 - best] & ~readable[best]).any():
        return survey._replace(doubt=texts[int(odd.argmax())].as_py())  # both orders occur
    # One mistyped 1,5 must not turn a column of 1.234s into thousands.
    close = counts >= counts[best] * (NEARLY_ALL if survey.kind == "numeric" else 1)
    fitting = tuple(str(r.style) for r, fits in zip(readings, close, strict=True) if fits)
    doubts = disputed[close].any(axis=0)
    if doubts.any():
        return survey._replace(doubt=texts[int(doubts.argmax())].as_py(), fitting=fitting)
    return survey._replace(style=readings[best].style if counts[best] > counts.min() else None)


def _shared_unit(texts: list[str]) -> str:
    unit, count = Counter(map(unit_of, texts)).most_common(1)[0]
    spaced = any(f" {unit}" in text for text in texts)
    if count >= 0.8 * len(texts) and (spaced or count >= _DISTINCT_FOR_A_UNIT):
        return unit
    return ""
