"""Excel workbooks (xlsx)."""

import copy
import itertools
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from typing import IO, Any, BinaryIO

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mctree.errors import Invalid, Malformed, MctreeError, Notice, UnsupportedFormat, suggest
from mctree.tables.formats.text import CHUNK_BYTES
from mctree.tables.messages import notice, quote, quote_all
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, spell
from mctree.tables.sheet.header import HEAD_ROWS, Row, find_header
from mctree.tables.sheet.margins import lay_out
from mctree.tables.sheet.sheet import Places, Sheet, SizeGuard

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]+)([0-9]+)["'][^<>]*(?<!/)>(?!</)"""
)
_BATCH_CELLS = 100_000


def read_workbook(
    file: BinaryIO, options: ReadOptions, guard: SizeGuard, known: Collection[str]
) -> Sheet:
    _inspect_archive(file, guard)
    file.seek(0)
    try:
        worksheet, warnings = _choose(CalamineWorkbook.from_filelike(file), options.sheet)
    except (MctreeError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic of the parser's is no Exception
        raise _damaged() from None
    guard.check(worksheet.height, worksheet.width, with_margins=True)
    rows = _rows(worksheet)
    head = list(itertools.islice(rows, HEAD_ROWS + (options.header_row or 0)))
    spelled = [Row(number, [spell(value)[0] for value in values]) for number, values in head]
    header = find_header(spelled, options, "row", known)
    body = (row for row in itertools.chain(head, rows) if row[0] > header.number)
    parts: list[list[Cells]] = [[] for _ in header.names]
    numbers: list[int] = []
    while batch := list(itertools.islice(body, max(1, _BATCH_CELLS // len(parts)))):
        numbers += [number for number, _ in batch]
        for part, values in zip(parts, zip(*(row for _, row in batch), strict=True), strict=True):
            part.append(Cells.of_values(values))
    columns = [Cells.joined(part or [Cells.of_values([])]) for part in parts]
    sheet = lay_out(header, columns, Places("row", np.array(numbers, dtype=np.int64)), options)
    sheet.warnings[:0] = warnings
    return sheet


def _inspect_archive(file: BinaryIO, guard: SizeGuard) -> None:
    """Refuse what the parser would exhaust memory on: it unpacks whole sheets as dense grids."""
    budget = guard.limits.max_decompressed_bytes
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > budget:
                raise guard.unpacks_too_far()
            if "xl/workbook.xml" not in archive.namelist():
                raise UnsupportedFormat(
                    "The file is a zip archive, but not an xlsx workbook. Send the table itself, "
                    "as xlsx or CSV; gzip is the one compression that is read."
                )
            for member in archive.infolist():
                # One byte more than is declared fails the checksum if the declaration is false.
                generous = copy.copy(member)
                generous.file_size += 1
                with archive.open(generous) as stream:
                    if _inspect_member(stream, guard) != member.file_size:
                        raise _damaged()
    except MctreeError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise _damaged() from None


def _inspect_member(stream: IO[bytes], guard: SizeGuard) -> int:
    size = n_rows = n_columns = untagged = 0
    tail = b""
    while chunk := stream.read(CHUNK_BYTES // 4):
        is_xml = (size > 0 and bool(tail)) or chunk.lstrip(b"\xef\xbb\xbf").startswith(b"<")
        size += len(chunk)
        if not is_xml:
            continue
        untagged = 0 if b"<" in chunk else untagged + len(chunk)
        if untagged > 10 * guard.limits.max_cell_length:
            raise guard.long_cell("of the workbook")
        if cells := _FILLED_CELL.findall(tail + chunk):
            letters, digits = (set(part) for part in zip(*cells, strict=True))
            n_rows = max(n_rows, *(int(number[:12]) for number in digits))
            n_columns = max(n_columns, *map(_column_number, letters))
            guard.check(n_rows, n_columns, with_margins=True)
        tail = chunk[-500:]
    return size


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters[:8].upper()[::-1]))


def _choose(
    workbook: CalamineWorkbook, wanted: str | int | None
) -> tuple[CalamineSheet, list[Notice]]:
    names = workbook.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = str(wanted) if str(wanted) in names else by_number.get(str(wanted))
        if name is None:
            advice = suggest(str(wanted), names) or f" The sheets are {quote_all(names, 20)}."
            raise Invalid(f"sheet: There is no sheet {quote(wanted)}.{advice}", field="sheet")
        return workbook.get_sheet_by_name(name), []
    largest, filled = None, []
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            if sheet.height:
                filled.append(about.name)
                if largest is None or sheet.height * sheet.width > largest.height * largest.width:
                    largest = sheet
    if largest is None:
        raise Invalid("The workbook is empty. It needs column names and at least one row.")
    message = (
        f"Of the sheets {quote_all(filled)}, the largest was read: {quote(largest.name)}. "
        "For another, set sheet."
    )
    return largest, [notice("chosen_sheet", message)] if len(filled) > 1 else []


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """The rows that hold anything, numbered as Excel numbers them."""
    for number, values in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        if values.count("") < len(values):
            yield number, [_as_saved(value) for value in values]


def _as_saved(value: Any) -> Any:
    """A cell as Excel would save it in a CSV file, where that differs in more than style."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return None if value == "" else value


def _damaged() -> Malformed:
    return Malformed("The workbook is damaged, cut short or encrypted. Save it again as xlsx.")
