"""Finding the table in a page of cells: its header, and the rows that are not data."""

import math
import re
import statistics
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mctree.errors import Invalid, Notice
from mctree.tables.cells import Cells, Indexes, Mask, as_mask
from mctree.tables.dates import parse_date
from mctree.tables.messages import counted, notice, quote
from mctree.tables.numbers import DECIMAL_MARKS, parse_number
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet import Places, Sheet, column_name, name_columns
from mctree.tables.spelling import GAPS_AMONG_NUMBERS, fold

HEAD_ROWS = 120  # how many rows `find_header` needs, unless it is told where to look
SPARE_ROWS = 2000  # more than titles and footers can take up

_TITLE_ROWS = 40
_FOOTER_ROWS = 12
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|average|mean|合計|合计)\b"
)
_NOTE = re.compile(r"[#*©]|\(?\d+ (rows?|records?)\b|(sources?|notes?|generated|exported)\b")


class Row(NamedTuple):
    number: int  # its line in a text file, or row in a workbook
    cells: list[str]

    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]


class Header(NamedTuple):
    names: list[str]
    number: int  # data starts after this row
    warnings: list[Notice]
    to_predict: bool = False  # then a row that may be a case is never skipped


def find_header(
    head: Sequence[Row], options: ReadOptions, word: str, known: Collection[str] = ()
) -> Header:
    """`known` is folded column names that the table is expected to have."""
    rows = [row for row in head if row.filled()]
    if not rows:
        raise Invalid("The file is empty. It needs column names and at least one row.")
    if options.header_row == 0:
        width = max(len(row.cells) for row in rows)
        return Header([f"column_{index + 1}" for index in range(width)], 0, [], bool(known))
    if options.header_row is not None:
        for row in rows:
            if row.number == options.header_row:
                return Header(row.cells, row.number, [], bool(known))
        detail = f"header_row: There are no column names at {word} {options.header_row}."
        raise Invalid(detail, field="header_row")
    matches = [sum(fold(column_name(c)) in known for c in row.cells) for row in rows[:_TITLE_ROWS]]
    index = matches.index(max(matches)) if any(matches) else _likeliest_header(rows)
    header, warnings = rows[index], []
    if not any(matches):
        warnings += _check_is_not_data(header, rows[index + 1 :], word)
    if index:
        message = (
            f"The column names were taken from {word} {header.number}, skipping "
            f"{counted(index, 'row')} from {quote(rows[0].filled()[0])} on. "
            "If that is wrong, set header_row."
        )
        warnings.append(notice("skipped_rows", message))
    return Header(header.cells, header.number, warnings, bool(known))


def lay_out(header: Header, columns: list[Cells], places: Places, options: ReadOptions) -> Sheet:
    """The sheet that is left without empty rows and columns, repeated headers and footers."""
    assert places.numbers is not None
    names = header.names + [""] * (len(columns) - len(header.names))
    keep = np.zeros(len(places.numbers), dtype=np.bool_)
    for cells in columns:
        if not keep.all():
            keep |= _filled(cells)
    warnings = list(header.warnings)

    def skip(rows: Indexes, what: str) -> None:
        if len(rows):
            keep[rows] = False
            warnings.append(notice("skipped_rows", f"Skipped {places.names(rows)}: {what}"))

    skip(_repeated_headers(names, columns, np.flatnonzero(keep)), "the column names again.")
    if options.header_row is None:
        what = "units, it seems. If it is data, set header_row."
        skip(_units_row(columns, np.flatnonzero(keep), 1 + header.to_predict), what)
    rows = np.flatnonzero(keep)
    if options.footer_rows is None:
        what = "totals or notes, it seems. If that is wrong, set footer_rows."
        skip(_footer(columns, rows, places.numbers, header.to_predict), what)
    else:
        keep[rows[max(0, len(rows) - options.footer_rows) :]] = False
    if not keep.all():
        for index, cells in enumerate(columns):
            columns[index] = _only(cells, keep)
    used = [i for i, name in enumerate(names) if name.strip() or _filled(columns[i]).any()]
    unique_names, unnamed = name_columns([names[index] for index in used])
    return Sheet(
        unique_names,
        [columns[index] for index in used],
        Places(places.word, places.numbers[keep]),
        warnings=warnings + unnamed,
    )


def is_value(text: str) -> bool:
    """Whether a cell is a number or a date, in any style."""
    if not any(map(str.isdigit, text[:60])):
        return False
    numbers = (parse_number(text, mark) for mark in DECIMAL_MARKS)
    dates = (parse_date(text, order) for order in ("dmy", "mdy"))
    return not (all(map(math.isnan, numbers)) and all(map(math.isnan, dates)))


def _likeliest_header(rows: Sequence[Row]) -> int:
    width = statistics.median_high(len(row.filled()) for row in rows[len(rows) // 3 :])
    wide = [i for i, row in enumerate(rows[:_TITLE_ROWS]) if 2 * len(row.filled()) > width]
    if not wide:
        return 0
    if not _may_be_a_title(rows, wide[0], width):
        return wide[0]
    best = wide[0]
    for index in wide[1:]:
        as_wide = len(rows[index].filled()) >= len(rows[best].filled())
        if as_wide and _stands_out(rows[index], rows[index + 1 :]):
            best = index
            if not _may_be_a_title(rows, index, width):
                break
    return best


def _may_be_a_title(rows: Sequence[Row], index: int, width: int) -> bool:
    filled = rows[index].filled()
    return (
        len(set(filled)) < max(width, len(filled), 2)
        or filled[0].startswith("#")
        or filled[0].endswith(":")
        or any(map(is_value, filled))
        or (index + 1 < len(rows) and rows[index + 1].number > rows[index].number + 1)
    )


def _below(rows: Sequence[Row], column: int) -> list[str]:
    cells = (fold(row.cells[column]) for row in rows if column < len(row.cells))
    return [cell for cell in cells if cell not in GAPS_AMONG_NUMBERS]


def _mostly_values(texts: Sequence[str]) -> bool:
    return 2 * sum(map(is_value, texts[:20])) > len(texts[:20])


def _stands_out(row: Row, later: Sequence[Row]) -> bool:
    """Whether a row is words that are unlike the regular columns beneath them."""
    regular = False
    for column, cell in enumerate(map(fold, row.cells)):
        if cell:
            below = _below(later, column)
            if is_value(cell) or cell in GAPS_AMONG_NUMBERS or cell in below:
                return False
            regular = regular or _mostly_values(below) or 4 * len(set(below)) < len(below)
    return regular


def _check_is_not_data(header: Row, later: Sequence[Row], word: str) -> list[Notice]:
    cells = [fold(cell) for cell in header.cells]
    values = [cell for cell in cells if is_value(cell)]
    below = [_below(later, column) for column in range(len(cells))]
    words = [(c, b) for c, b in zip(cells, below, strict=True) if c and not is_value(c)]
    if any(_mostly_values(b) and c not in GAPS_AMONG_NUMBERS for c, b in words):
        return []
    recurring = sum(cell in beneath for cell, beneath in words)
    if not values and 2 * recurring <= len(words):
        return []
    finding = (
        f"The column names at {word} {header.number}, such as {quote(header.filled()[0])}, look "
        "like data. Set header_row to the line of the names, or to 0 if there are none."
    )
    numbered = all(map(str.isdigit, values)) and len(set(values)) == len(values)
    if values and (recurring or not numbered):
        raise Invalid(finding, field="header_row")
    return [notice("doubtful_header", finding)]


def _filled(cells: Cells) -> Mask:
    if cells.is_numbers:
        return np.asarray(~np.isnan(cells.entries.to_numpy()))
    blank = pc.or_(pc.equal(cells.entries, ""), pc.utf8_is_space(cells.entries))
    return cells.spread(~as_mask(blank))


def _only(cells: Cells, keep: Mask) -> Cells:
    if cells.codes is None:
        return Cells(cells.entries.filter(keep), cells.tags[keep])
    codes = cells.codes[keep]
    used = np.bincount(codes, minlength=len(cells.entries)) > 0
    renumbered = (np.cumsum(used) - 1).astype(np.int32)
    return Cells(cells.entries.filter(used), cells.tags[used], renumbered[codes])


def _texts(cells: Cells, rows: Indexes) -> list[str]:
    return [fold(text) for text in cells.texts_of(cells.entry_of(rows))]


def _repeated_headers(names: list[str], columns: list[Cells], rows: Indexes) -> Indexes:
    if len(columns) < 2 or any(map(is_value, names)):
        return rows[:0]
    for name, cells in zip(names, columns, strict=True):
        if len(rows):
            same = pc.equal(pc.utf8_trim(cells.texts, " \ufeff"), name.strip())
            rows = rows[cells.spread(as_mask(same))[rows]]
    return rows


def _units_row(columns: list[Cells], rows: Indexes, units_needed: int) -> Indexes:
    """The first row, if it has words over columns of numbers and nothing else."""
    if len(rows) < 4:
        return rows[:0]
    n_units = 0
    for cells in columns:
        first, *rest = _texts(cells, rows[:HEAD_ROWS])
        if first in GAPS_AMONG_NUMBERS:
            continue
        if is_value(first) or first in rest:
            return rows[:0]
        if _mostly_values([text for text in rest if text]):
            n_units += 1
        elif first[0] not in "([":
            return rows[:0]
    return rows[: int(n_units >= units_needed)]


def _footer(columns: list[Cells], rows: Indexes, numbers: Indexes, to_predict: bool) -> Indexes:
    tail = rows[1:][-_FOOTER_ROWS:]
    if len(columns) < 2 or not len(tail):
        return rows[:0]
    texts = list(zip(*(_texts(cells, tail) for cells in columns), strict=True))
    lines = numbers[rows[-len(tail) - 1 :]]
    start = len(tail)
    for index in reversed(range(len(tail))):
        column, first = next(((i, text) for i, text in enumerate(texts[index]) if text), (0, ""))
        rest = [text for text in texts[index][column + 1 :] if text]
        earlier = rows[: len(rows) - len(tail) + index]
        above = _texts(columns[column], earlier[-1000:])
        if is_value(first) or first in GAPS_AMONG_NUMBERS or first in above:
            break
        sparse = len(rest) + 1 < len(columns)
        set_apart = np.diff(lines[: index + 2]).max() > 1
        among_values = _mostly_values([text for text in above if text])
        is_total = (
            _TOTAL.match(first)
            and (among_values or sparse or _TOTAL.fullmatch(first.rstrip(":")))
            and all(is_value(text) or text in GAPS_AMONG_NUMBERS for text in rest)
        )
        is_note = sparse and (
            _NOTE.match(first)
            or first.endswith(":")
            or (set_apart and among_values)
            or (not rest and set_apart)
            or (not rest and not to_predict and (among_values or len(first.split()) > 2))
        )
        if not (is_total or is_note):
            break
        start = index
    return tail[start:]
