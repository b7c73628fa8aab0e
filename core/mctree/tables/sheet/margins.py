"""The rows and columns below a header that are not data."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from mctree.tables.messages import notice
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, Indexes, Mask, as_mask
from mctree.tables.sheet.header import HEAD_ROWS, Header, is_value, mostly_values
from mctree.tables.sheet.sheet import Places, Sheet, name_columns
from mctree.tables.values.spelling import GAPS_AMONG_NUMBERS, fold

FOOTER_ROWS = 12
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|average|mean|合計|合计)\b"
)
_RULE = re.compile(r"(:?[-=]{3,}:?)?")
_NOTE = re.compile(r"[#*©]|```|\(?\d+ (rows?|records?)\b|(sources?|notes?|generated|exported)\b")


def lay_out(
    header: Header,
    columns: list[Cells],
    places: Places,
    options: ReadOptions,
    filled_beyond: Sequence[int] = (),
) -> Sheet:
    """The sheet that is left without empty rows and columns, repeated headers and footers.

    `filled_beyond` is the lines that have cells to the right of `columns`.
    """
    assert places.numbers is not None
    names = header.names + [""] * (len(columns) - len(header.names))
    keep = np.isin(places.numbers, filled_beyond)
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
        what = "units or a ruled line, it seems. If it is data, set header_row."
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
    fewest = len(columns[0])
    for name, cells in zip(names, columns, strict=True):
        if len(rows):
            same = cells.spread(
                as_mask(pc.equal(pc.utf8_trim(cells.texts, " \ufeff"), name.strip()))
            )
            rows, fewest = rows[same[rows]], min(fewest, int(same.sum()))
    # Where every name is also an ordinary value of its column, these rows are data.
    return rows if fewest == len(rows) else rows[:0]


def _units_row(columns: list[Cells], rows: Indexes, units_needed: int) -> Indexes:
    """The first row, if it is a ruled line, or has only words over columns of numbers."""
    if len(rows) < 4:
        return rows[:0]
    if all(_RULE.fullmatch(_texts(cells, rows[:1])[0]) for cells in columns):
        return rows[:1]
    n_units = 0
    for cells in columns:
        first, *rest = _texts(cells, rows[:HEAD_ROWS])
        if first in GAPS_AMONG_NUMBERS:
            continue
        if is_value(first) or first in rest:
            return rows[:0]
        if mostly_values([text for text in rest if text]):
            n_units += 1
        elif first[0] not in "([":
            return rows[:0]
    return rows[: int(n_units >= units_needed)]


def _footer(columns: list[Cells], rows: Indexes, numbers: Indexes, to_predict: bool) -> Indexes:
    tail = rows[1:][-FOOTER_ROWS:]
    if len(columns) < 2 or not len(tail):
        return rows[:0]
    texts = list(zip(*(_texts(cells, tail) for cells in columns), strict=True))
    usual_step = np.diff(numbers[rows[:HEAD_ROWS]]).min()  # some files are double-spaced
    after_a_break = np.cumsum(np.diff(numbers[rows[-len(tail) - 1 :]]) > usual_step) > 0
    start = len(tail)
    while start:
        row = texts[start - 1]
        column = next((i for i, text in enumerate(row) if text and not is_value(text)), None)
        if column is None:
            break
        above = _texts(columns[column], rows[: len(rows) - len(tail) + start - 1][-1000:])
        if not _is_total_or_note(row, column, above, after_a_break[start - 1], to_predict):
            break
        start -= 1
    return tail[start:]


def _is_total_or_note(
    row: tuple[str, ...], column: int, above: list[str], set_apart: bool, to_predict: bool
) -> bool:
    """Judged by the row's first word, which is in `column`, under the cells `above`."""
    word = row[column]
    if word in GAPS_AMONG_NUMBERS or word in above:
        return False
    rest = [text for index, text in enumerate(row) if text and index != column]
    leads, sparse = not any(row[:column]), len(rest) + 1 < len(row)
    among_values = mostly_values([text for text in above if text])
    out_of_place = set_apart or among_values
    if _TOTAL.match(word) and all(is_value(text) or text in GAPS_AMONG_NUMBERS for text in rest):
        bare = _TOTAL.fullmatch(word.rstrip(":")) is not None
        return out_of_place or (not to_predict and (bare or (leads and sparse)))
    if not leads:
        return False
    if (_NOTE.match(word) or word.endswith(":")) and not _NOTE.match(above[0]):
        return out_of_place or sparse
    if rest:
        return sparse and set_apart and among_values
    return set_apart or (not to_predict and (among_values or len(word.split()) > 2))
