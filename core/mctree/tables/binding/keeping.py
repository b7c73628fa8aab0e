"""What a log keeps of bound rows: each record as it was sent, and its case id.

A file's cell can mean what it would not in a record, by its options or its other rows: 1,250 or
03/04/2025. Such a cell is also kept *exact*, in a form that can be read in only one way.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from mctree.errors import Invalid
from mctree.messages import LARGEST_EXACT_INTEGER, json_number, quote
from mctree.model.arrays import Mask
from mctree.model.rows import Label
from mctree.tables.binding.binder import Binder, Bound
from mctree.tables.binding.coding import FeatureCoder, Unreadable
from mctree.tables.binding.columns import match_columns
from mctree.tables.sheet.cells import TEXT, Cells, as_given, as_list
from mctree.tables.sheet.sheet import Sheet
from mctree.tables.values.dates import iso_date
from mctree.tables.values.reading import Reading
from mctree.tables.values.spelling import fold

Record = dict[str, Any]

LONGEST_CASE_ID = 200

_CELLS_A_PIECE = 50_000
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,20})?")
_WHOLE_AS_FLOAT = re.compile(r"-?[0-9]+\.0")  # as pandas writes a column of ids that has a gap


class Kept(NamedTuple):
    case_id: str | None
    record: Record  # without its unknown fields
    exact: Record  # by the record's names


class RecordKeeper:
    """Built once for a binder; safe to share between threads."""

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._names = binder.names

    def kept(self, bound: Bound) -> Iterator[Kept]:
        if isinstance(bound.source, Sheet):
            yield from self._of_sheet(bound, bound.source)
            return
        names, case_column = self._names, self._binder.case_column
        for row, record in enumerate(bound.source):
            field = case_column
            if not record.keys() <= names:
                known = {name: self._binder.known_name(name, record) for name in record}
                record = {name: value for name, value in record.items() if known[name]}
                field = next((name for name in record if known[name] == case_column), None)
            case_id = case_id_of(record.get(field), field, row) if field else None
            yield Kept(case_id, record, {})

    def _of_sheet(self, bound: Bound, sheet: Sheet) -> Iterator[Kept]:
        found = match_columns(sheet.names, self._names)
        columns = {at: sheet.columns[at] for at in sorted(found.values())}
        exact: dict[int, Record] = defaultdict(dict)
        for name, at in found.items():
            for row, value in self._exact_cells(bound, name, at, columns):
                exact[row][sheet.names[at]] = value
        names = [sheet.names[at] for at in columns]
        case_at = found.get(self._binder.case_column or "")
        field = None if case_at is None else sheet.names[case_at]
        step = max(_CELLS_A_PIECE // len(names), 1)
        for start in range(0, sheet.n_rows, step):
            piece = np.arange(start, min(start + step, sheet.n_rows))
            rows = zip(*(values_of(cells, piece) for cells in columns.values()), strict=True)
            for row, values in enumerate(rows, start):
                record = dict(zip(names, values, strict=True))
                case_id = case_id_of(record[field], field, row) if field else None
                yield Kept(case_id, record, exact.get(row, {}))

    def _exact_cells(
        self, bound: Bound, name: str, at: int, columns: dict[int, Cells]
    ) -> Iterator[tuple[int, Label | None]]:
        """The rows where a column was read otherwise than in a record, each with its value."""
        index, coder = self._binder.coder_of(name) or (-1, None)
        if coder is None or coder.feature.kind == "categorical":
            if coder is not None and not coder.feature.categories:  # so it was not bound
                columns[at] = columns[at].as_words()
            if name != self._binder.case_column:
                gaps = _user_gaps(columns[at], bound.gap_words[at])
                yield from ((row, None) for row in np.flatnonzero(gaps).tolist())
            return
        cells, rows = columns[at], bound.rows
        if index < len(rows.values):
            read = rows.values[index]
        else:
            read = np.full(len(rows), np.nan) if rows.exposure is None else rows.exposure
        alone = coder.reading.measure(cells)
        usual = cells.spread(alone.values)
        agree = (usual == read) | (np.isnan(usual) & np.isnan(read))
        for row in np.flatnonzero(~agree | cells.spread(alone.unreadable)).tolist():
            yield row, exact_value(coder.reading, float(read[row]))


class RecordReader:
    """Gives kept records the schema's names, and the exact values that its tree was given."""

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._coders = {name: found[1] for name in binder.names if (found := binder.coder_of(name))}

    def read(self, record: Record, exact: Record) -> Record:
        names, read = self._binder.names, {}
        for sent, value in (record | exact if exact else record).items():
            name = sent if sent in names else self._binder.known_name(sent, record)
            if coder := self._coders.get(name or ""):
                is_plain = type(value) in (int, float) and coder.takes_numbers_as_they_are
                value = value if is_plain or value is None else _exact_of(coder, value)
            if name is not None:
                read[name] = value
        return read


def case_id_of(value: Any, field: str, row: int) -> str | None:
    """17, 17.0 and "17" are one case, but "017" is another."""
    if type(value) is float and value.is_integer() and abs(value) < LARGEST_EXACT_INTEGER:
        value = int(value)
    if value is None:
        return None
    if type(value) in (str, int) and len(text := plain_case_id(str(value))) <= LONGEST_CASE_ID:
        return text or None
    raise Invalid(
        f"Field {quote(field)} of record {row + 1} is the case id, so it must be a whole number "
        f"or a string of up to {LONGEST_CASE_ID} characters.",
        field=f"records.{row}.{field}",
    )


def plain_case_id(text: str) -> str:
    text = text.strip()
    return text[:-2] if _WHOLE_AS_FLOAT.fullmatch(text) else text


def exact_value(reading: Reading, number: float) -> Label | None:
    """A cell that `reading` takes for this number or moment, whatever its style."""
    if math.isnan(number):
        return None
    if reading.kind == "date":
        text = iso_date(number)
        return f"{text}T00:00:00Z" if any(reading.offsets) and "T" not in text else text
    if 0 < reading.largest_share < abs(number):
        return f"{Decimal(repr(number)).scaleb(2):f}%".replace(".", reading.style or ".")
    return json_number(number)


def values_of(cells: Cells, rows: np.ndarray[Any, Any]) -> list[Label | None]:
    """As JSON would hold them. The cells of delimited text stay text."""
    entries = cells.entry_of(rows)
    if cells.is_numbers:
        numbers = cells.entries.take(entries).to_pylist()
        return [json_number(n) if math.isfinite(n) else None if n != n else str(n) for n in numbers]
    texts, tags = as_list(cells.entries.take(entries)), cells.tags[entries]
    if (tags == TEXT).all():
        return [text or None for text in texts]
    pairs = zip(texts, tags.tolist(), strict=True)
    return [as_given(text, tag) if text else None for text, tag in pairs]


def _user_gaps(cells: Cells, gap_words: tuple[str, ...]) -> Mask:
    if not gap_words:
        return np.zeros(0, np.bool_)
    return cells.spread(np.array([fold(text) in gap_words for text in as_list(cells.texts)]))


def _exact_of(coder: FeatureCoder, value: Label) -> Label | None:
    if value in coder.by_spelling:
        return value
    is_plain = coder.takes_numbers_as_they_are and coder.reading.style != ","
    if is_plain and type(value) is str and _PLAIN_NUMBER.fullmatch(value):
        return float(value)  # most of a file's cells, and several times as fast
    try:
        number = coder.value(value, {}, [])
    except Unreadable:  # it was read once, by a release with other rules
        return None
    if coder.feature.kind == "categorical":
        return None if math.isnan(number) else value
    return exact_value(coder.reading, number)
