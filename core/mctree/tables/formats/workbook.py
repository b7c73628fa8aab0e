"""Workbooks: xlsx, xls and ods."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mctree.errors import Invalid, Notice, suggest
from mctree.messages import notice, quote, quote_all, refused
from mctree.tables.formats.clocks import with_durations
from mctree.tables.formats.declared_sizes import Merged, inspect_workbook
from mctree.tables.formats.isolation import Allowance
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, spell
from mctree.tables.sheet.header import HEAD_ROWS, Row, find_header
from mctree.tables.sheet.sheet import Places, Sheet, column_name
from mctree.tables.sheet.titles_and_notes import lay_out
from mctree.tables.values.spelling import fold

_BATCH_CELLS = 100_000
_TITLE_ROWS = 20


def read_workbook(
    file: BinaryIO, options: ReadOptions, guard: Allowance, known: Collection[str]
) -> Sheet:
    unreported = inspect_workbook(file, guard)
    file.seek(0)
    worksheet, warnings = _choose(CalamineWorkbook.from_filelike(file), options.sheet, known)
    guard.check(worksheet.height, worksheet.width, with_titles=True)
    merged = sorted(worksheet.merged_cell_ranges or unreported.get(worksheet.name, []))
    head = itertools.islice(_rows(worksheet, merged), HEAD_ROWS + (options.header_row or 0))
    spelled = [Row(number, [spell(value)[0] for value in values]) for number, values in head]
    header = find_header(spelled, options, "row", known)
    body = (row for row in _rows(worksheet, merged, header.number) if row[0] > header.number)
    parts: list[list[Cells]] = [[] for _ in header.names]
    numbers: list[int] = []
    while batch := list(itertools.islice(body, max(1, _BATCH_CELLS // len(parts)))):
        numbers += [number for number, _ in batch]
        for part, values in zip(parts, zip(*(row for _, row in batch), strict=True), strict=True):
            part.append(Cells.of_values(values))
    columns = [Cells.joined(part or [Cells.of_values([])]) for part in parts]
    sheet = lay_out(header, columns, Places("row", np.array(numbers, dtype=np.int64)), options)
    sheet.columns = [with_durations(cells) for cells in sheet.columns]
    sheet.warnings[:0] = warnings
    return sheet


def _choose(
    workbook: CalamineWorkbook, wanted: str | int | None, known: Collection[str]
) -> tuple[CalamineSheet, list[Notice]]:
    """The sheet with most of the `known` columns, and then the largest."""
    names = workbook.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = str(wanted) if str(wanted) in names else by_number.get(str(wanted))
        if name is None:
            advice = suggest(str(wanted), names) or f" The sheets are {quote_all(names, 20)}."
            raise refused("sheet", f"There is no sheet {quote(wanted)}.{advice}")
        return workbook.get_sheet_by_name(name), []
    best, rank, heads = None, (0, 0), dict[str, list[set[str]]]()
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            if not sheet.height:
                continue
            heads[about.name] = head = _words_at_top(sheet)
            n_known = max((len(row.intersection(known)) for row in head), default=0)
            if (n_known, sheet.height * sheet.width) > rank:
                best, rank = sheet, (n_known, sheet.height * sheet.width)
    if best is None:
        raise Invalid("The workbook is empty. It needs column names and at least one row.")
    rows = [row.intersection(known) if known else row for row in heads[best.name]]
    header = max(rows, key=len, default=set())
    alike = [name for name, head in heads.items() if header and any(header <= row for row in head)]
    if len(alike) > 1:
        advice = "Set sheet to one of them, or put all the rows in one."
        raise refused("sheet", f"The sheets {quote_all(alike)} have the same columns. {advice}")
    message = (
        f"Of the sheets {quote_all(list(heads))}, {quote(best.name)} was read. "
        "For another, set sheet."
    )
    return best, [notice("chosen_sheet", message)] if len(heads) > 1 else []


def _words_at_top(sheet: CalamineSheet) -> list[set[str]]:
    rows: list[list[Any]] = []
    with suppress(Invalid):  # a bad cell matters only in the sheet that is read
        rows += (values for _, values in itertools.islice(_rows(sheet, []), _TITLE_ROWS))
    return [{fold(column_name(value)) for value in row if isinstance(value, str)} for row in rows]


def _rows(
    sheet: CalamineSheet, merged: list[Merged], header_row: float = float("inf")
) -> Iterator[tuple[int, list[Any]]]:
    """The rows that hold anything, numbered as Excel numbers them.

    A merged cell's value stands in each row that it covers and, within the data, in each column.
    """
    left = sheet.start[1] if sheet.start else 0  # the parser leaves out the empty columns before
    starting = {row: list(ranges) for row, ranges in itertools.groupby(merged, lambda m: m[0][0])}
    covering: dict[int, tuple[Any, int]] = {}  # by column: a value, and the last row that has it
    row = -1
    try:
        for row, values in enumerate(sheet.iter_rows() if sheet.height else ()):
            n_filled = len(values) - values.count("")
            for (_, first), (last_row, last) in starting.get(row, ()):
                if 0 <= first - left < len(values):
                    # Alone in its row, it is a title or a note.
                    last = last if row >= header_row and n_filled > 1 else first
                    columns = range(first - left, min(last - left + 1, len(values)))
                    covering |= dict.fromkeys(columns, (values[first - left], last_row))
            for column, (value, last_row) in covering.items():
                if row <= last_row:
                    values[column] = value
            if n_filled:
                yield row + 1, [_as_saved(value) for value in values]
    except (OverflowError, ValueError):
        raise Invalid(
            f"A cell in row {row + 2} is formatted as a duration or date, but is too large for "
            "one. Format it as a number."
        ) from None


def _as_saved(value: Any) -> Any:
    """A cell as Excel would save it in a CSV file, where that differs in more than style."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return None if value == "" else value
