"""The rows and columns below a header that are not data."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from mctree.messages import notice
from mctree.model.arrays import Indexes, Mask
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, as_mask, matching
from mctree.tables.sheet.header import HEAD_ROWS, Header, is_value, mostly_values
from mctree.tables.sheet.sheet import Places, Sheet, name_columns
from mctree.tables.values.spelling import GAPS_AMONG_NUMBERS, fold

_FOOTER_ROWS = 30
_MORE_HEADER_ROWS = 3
_ENOUGH_ROWS = 20
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|average|mean|合計|合计)\b"
)
_SURVEY_CODES = '{"importid":'  # the last header row of a Qualtrics export
_LIKE_A_NUMBER = re.compile(r"[<>≤≥]?=? ?\d[^?]*$")  # such as 90+, or 1 - not at all
_RULE = re.compile(r"(:?[-=]+:?)?")
_NOTE = re.compile(
    r"[#*©†‡¹²³]|```|\(?\d+ (rows?|records?)\b|(sources?|notes?|generated|exported)\b"
    r"|(\[\w\]|\(?\w\)) \w+ \w"
)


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
    skip(_comments(columns, np.flatnonzero(keep)), "comments, since they start with #.")
    if options.skip_rows is not None:
        keep[np.flatnonzero(keep)[: options.skip_rows]] = False
    elif options.header_row is None:
        what = "units, questions or a ruled line, it seems. If that is data, set skip_rows to 0."
        skip(_more_header_rows(columns, np.flatnonzero(keep), header.to_predict), what)
    rows = np.flatnonzero(keep)
    if options.footer_rows is None:
        what = "totals or notes, it seems. If that is wrong, set footer_rows."
        skip(_footer(columns, rows, places.numbers, header.to_predict), what)
    else:
        keep[rows[max(0, len(rows) - options.footer_rows) :]] = False
    if not keep.all():
        for index, cells in enumerate(columns):
            columns[index] = cells.take(keep)
    used = [i for i, name in enumerate(names) if name.strip() or _filled(columns[i]).any()]
    unique_names, unnamed = name_columns([names[index] for index in used], options)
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


def _comments(columns: list[Cells], rows: Indexes) -> Indexes:
    """Where most rows start with #, it is the sign of a number."""
    first = columns[0]
    if first.is_numbers or len(columns) < 2:
        return rows[:0]
    marked = rows[first.spread(as_mask(pc.starts_with(first.entries, "#")))[rows]]
    if not 0 < 2 * len(marked) < len(rows):
        return rows[:0]
    texts = first.entries.take(first.entry_of(marked))
    is_alone = ~np.any([_filled(cells.take(marked)) for cells in columns[1:]], axis=0)
    is_gap = np.isin(_texts(first, marked), list(GAPS_AMONG_NUMBERS))
    among_values = mostly_values(_texts(first, np.setdiff1d(rows[:HEAD_ROWS], marked)))
    is_comment = matching(texts, r"^#+(\s|\d)" if among_values else r"^#+\s+\D")
    return marked.compress((is_comment | is_alone) & ~is_gap)


def _more_header_rows(columns: list[Cells], rows: Indexes, to_predict: bool) -> Indexes:
    """The first rows, while each is a ruled line or only words unlike the cells beneath them."""
    top = _texts(columns[0], rows[:_MORE_HEADER_ROWS])
    n_rows = max((n for n, text in enumerate(top, 1) if text.startswith(_SURVEY_CODES)), default=0)
    while n_rows < min(_MORE_HEADER_ROWS, len(rows) - 1):
        if not _is_more_header(columns, rows[n_rows:HEAD_ROWS], to_predict):
            break
        n_rows += 1
    return rows[:n_rows]


def _is_more_header(columns: list[Cells], rows: Indexes, to_predict: bool) -> bool:
    """Judges the first of `rows`."""
    n_ruled = n_over_values = n_over_categories = n_words = 0
    for cell, *below in (_texts(cells, rows) for cells in columns):
        n_ruled += bool(_RULE.fullmatch(cell))
        later = set(below[_MORE_HEADER_ROWS - 1 :] or below[-1:])
        # A survey's box has its own name in it wherever it is ticked.
        if cell in GAPS_AMONG_NUMBERS or _RULE.fullmatch(cell) or later == {cell, ""}:
            continue
        if is_value(cell) or cell in later or (to_predict and _LIKE_A_NUMBER.match(cell)):
            return False
        if mostly_values([text for text in below if text not in GAPS_AMONG_NUMBERS]):
            n_over_values += len(below) > 2 or not cell.isalpha()  # over so few, prose or units
        elif cell[0] not in "([":
            n_words += 1
            n_over_categories += 4 * len(set(below)) < len(below)
    if to_predict or len(rows) < _ENOUGH_ROWS:  # one word among numbers may be a case with a gap
        n_over_values, n_over_categories = n_over_values - (to_predict or n_words > 0), 0
    return 1 < n_ruled == len(columns) or n_over_values > 0 or 1 < n_words == n_over_categories


def _footer(columns: list[Cells], rows: Indexes, numbers: Indexes, to_predict: bool) -> Indexes:
    tail = rows[1:][-_FOOTER_ROWS:]
    if len(columns) < 2 or not len(tail):
        return rows[:0]
    texts = list(zip(*(_texts(cells, tail) for cells in columns), strict=True))
    usual_step = np.diff(numbers[rows[:HEAD_ROWS]]).min()  # some files are double-spaced
    after_a_break = np.cumsum(np.diff(numbers[rows[-len(tail) - 1 :]]) > usual_step) > 0
    start = first_note = len(tail)
    while start:
        row = texts[start - 1]
        column = next((i for i, text in enumerate(row) if text and not is_value(text)), None)
        if column is None:  # a date or a count, alone among the notes
            if not after_a_break[start - 1] or sum(map(bool, row)) > 1 or to_predict:
                break
            start -= 1
            continue
        above = rows[: len(rows) - len(tail) + start - 1][-1000:]
        set_apart = after_a_break[start - 1]
        if not (
            _is_total_or_note(row, column, _texts(columns[column], above), set_apart, to_predict)
            or ((set_apart or not to_predict) and _fits_no_column(row, columns, above))
        ):
            break
        start = first_note = start - 1
    return tail[first_note:]


def _fits_no_column(row: tuple[str, ...], columns: list[Cells], above: Indexes) -> bool:
    """Whether a row is a remark typed over several cells, each unlike those above it."""
    n_among_values = 0
    for text, cells in zip(row, columns, strict=True):
        if text:
            seen = [cell for cell in _texts(cells, above) if cell]
            are_values = mostly_values(seen)
            if text in seen or text in GAPS_AMONG_NUMBERS or (are_values and is_value(text)):
                return False
            n_among_values += are_values
    return 2 * len(above) >= _ENOUGH_ROWS and (not all(row) or n_among_values > 1)


def _is_total_or_note(
    row: tuple[str, ...], column: int, above: list[str], set_apart: bool, to_predict: bool
) -> bool:
    """Judged by the row's first word, which is in `column`, under the cells `above`."""
    word = row[column]
    if word in GAPS_AMONG_NUMBERS or word in above:
        return False
    rest = [text for index, text in enumerate(row) if text not in ("", word)]
    leads, sparse = not any(row[:column]), len(rest) + 1 < len(row)
    among_values = mostly_values([text for text in above if text])
    out_of_place = set_apart or among_values
    if _TOTAL.match(word) and all(is_value(text) or text in GAPS_AMONG_NUMBERS for text in rest):
        bare = _TOTAL.fullmatch(word.rstrip(":")) is not None
        return out_of_place or (not to_predict and (bare or (leads and sparse)))
    if not leads:
        return False
    if (_NOTE.match(word) or word.endswith(":")) and not _NOTE.match(above[0]):
        return out_of_place or sparse or ": " in word
    is_prose = len(word.split()) > 2 + max(len(text.split()) for text in above)
    if rest:  # a comma has cut the note into cells
        is_cut = is_prose and not to_predict and not any(map(is_value, rest))
        return is_cut or (sparse and set_apart and (among_values or is_prose))
    return set_apart or (not to_predict and (among_values or len(word.split()) > 2))
