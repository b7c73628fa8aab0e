"""Finding the column names among the first rows of a file."""

import itertools
import math
import statistics
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mctree.errors import Invalid, Notice
from mctree.messages import counted, notice, quote, refused
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.sheet import column_name
from mctree.tables.values.dates import parse_date
from mctree.tables.values.numbers import DECIMAL_MARKS, parse_number
from mctree.tables.values.spelling import GAPS_AMONG_NUMBERS, fold

HEAD_ROWS = 120  # how many rows `find_header` needs, unless it is told where to look

_TITLE_ROWS = 40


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
        finding = f"There are no column names at {word} {options.header_row}."
        raise refused("header_row", finding)
    top = rows[:_TITLE_ROWS] if known else []
    matches = [sum(fold(column_name(cell)) in known for cell in row.cells) for row in top]
    index = matches.index(max(matches)) if any(matches) else _likeliest_header(rows)
    header, warnings = rows[index], []
    if not any(matches):
        _check_is_not_data(header, rows[index + 1 :], word)
    if index:
        message = (
            f"The column names were taken from {word} {header.number}, skipping "
            f"{counted(index, 'row')} from {quote(rows[0].filled()[0])} on. "
            "If that is wrong, set header_row."
        )
        warnings.append(notice("skipped_rows", message))
    return Header(header.cells, header.number, warnings, bool(known))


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
        # A title with a comma in it can be as wide as a narrow table.
        first, *following = rows[wide[0] :]
        if len(following) <= 5 or len(following[0].filled()) < len(first.filled()):
            return wide[0]
        is_title = _stands_out(following[0], following[1:], of_values=True)
        return wide[0] + (is_title and not _explains(first, following))
    best = wide[0]
    for index in wide[1:]:
        as_wide = len(rows[index].filled()) >= len(rows[best].filled())
        if as_wide and _stands_out(rows[index], rows[index + 1 :]):
            best = index
            if not _may_be_a_title(rows, index, width):
                break
    return best


def _explains(names: Row, following: Sequence[Row]) -> bool:
    """Whether the next row is questions or units, rather than the names under a title."""
    cells = following[0].filled()
    both = names.filled() + cells
    return (
        len(set(both)) < len(both)
        or any(cell[-1] == "?" or cell[0] in "([" for cell in cells)
        or (" " not in "".join(names.cells) and 2 * sum(" " in c for c in cells) > len(cells))
        or _stands_out(following[1], following[2:], of_values=True)
    )


def _may_be_a_title(rows: Sequence[Row], index: int, width: int) -> bool:
    filled = rows[index].filled()
    return (
        len(set(filled)) < max(width, len(filled), 2)
        or len(rows[index].cells) < statistics.median_low(len(row.cells) for row in rows) - 1
        or filled[0].startswith("#")
        or filled[0].endswith(":")
        or any(map(is_value, filled))
        or (index + 1 < len(rows) and rows[index + 1].number > rows[index].number + 1)
    )


def _below(rows: Sequence[Row], column: int) -> list[str]:
    cells = (fold(row.cells[column]) for row in rows if column < len(row.cells))
    return [cell for cell in cells if cell not in GAPS_AMONG_NUMBERS]


def mostly_values(texts: Sequence[str]) -> bool:
    return 2 * sum(map(is_value, texts[:20])) > len(texts[:20])


def _stands_out(row: Row, later: Sequence[Row], *, of_values: bool = False) -> bool:
    """Whether a row is words that are unlike the regular columns, or values, beneath them."""
    regular = False
    for column, cell in enumerate(map(fold, row.cells)):
        if cell:
            below = _below(later, column)
            if is_value(cell) or cell in GAPS_AMONG_NUMBERS or cell in below:
                return False
            repetitive = not of_values and 4 * len(set(below)) < len(below)
            regular = regular or repetitive or mostly_values(below)
    return regular


def _check_is_not_data(header: Row, later: Sequence[Row], word: str) -> None:
    cells = [fold(cell) for cell in header.cells]
    values = [cell for cell in cells if is_value(cell)]
    words = {column: cell for column, cell in enumerate(cells) if cell and not is_value(cell)}
    if any(
        c not in GAPS_AMONG_NUMBERS and mostly_values(_below(later, i)) for i, c in words.items()
    ):
        return
    recurring = sum(cell in _below(later, column) for column, cell in words.items())
    # Columns may be named by years, or numbered in order.
    numbers = [int(value) for value in values if value.isdecimal()]
    in_order = len({b - a for a, b in itertools.pairwise(numbers)}) == 1 and numbers[1] > numbers[0]
    are_names = len(numbers) == len(values) and (in_order or all(1900 < n < 2100 for n in numbers))
    if not are_names or (recurring if values else 2 * recurring > len(words)):
        raise Invalid(
            f"The column names at {word} {header.number}, such as {quote(header.filled()[0])}, "
            "look like data. Set header_row to the line of the names, or to 0 if there are none.",
            field="header_row",
        )
