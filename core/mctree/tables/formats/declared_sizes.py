"""How far a workbook's cells reach, found before its parser lays each sheet out as a dense grid."""

import copy
import re
import struct
import zipfile
from collections import defaultdict
from typing import IO, BinaryIO
from xml.parsers import expat

import olefile

from mctree.errors import UnsupportedFormat
from mctree.tables.formats.isolation import Allowance
from mctree.tables.formats.text import CHUNK_BYTES, chunks_of

Merged = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell: row and column, from 0

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]+)([0-9]+)["'][^<>]*(?<!/)>(?!</)"""
)
_XLS_CELLS = {0x0006, 0x00BD, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E}
_XLS_RUN, _XLS_DIMENSIONS, _XLS_SHEET = 0x00BD, 0x0200, 0x0809


def inspect_workbook(file: BinaryIO, guard: Allowance) -> dict[str, list[Merged]]:
    """Refuse a workbook over a limit. Gives the merged cells that the parser will not report."""
    if next(chunks_of(file, 2)) != b"PK":
        _inspect_xls(file, guard)
        return {}
    with zipfile.ZipFile(file) as archive:
        members, names = archive.infolist(), archive.namelist()
        guard.expect(sum(member.file_size for member in members))
        is_ods = "mimetype" in names and archive.open("mimetype").read(99).endswith(b"spreadsheet")
        if not is_ods and "xl/workbook.xml" not in names:
            raise UnsupportedFormat(
                "The file is a zip archive, but not an xlsx or ods workbook. Send the table "
                "itself; gzip is the one compression that is read."
            )
        for member in members:
            # One byte more than is declared fails the checksum if the declaration is false.
            generous = copy.copy(member)
            generous.file_size += 1
            with archive.open(generous) as stream:
                if _inspect_member(stream, guard) != member.file_size:
                    raise zipfile.BadZipFile
        return _OdsInspector(archive.open("content.xml"), guard).merged if is_ods else {}


def _inspect_member(stream: IO[bytes], guard: Allowance) -> int:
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
            guard.check(n_rows, n_columns, with_titles=True)
        tail = chunk[-500:]
    return size


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters[:8].upper()[::-1]))


def _inspect_xls(file: BinaryIO, guard: Allowance) -> None:
    """All its sheets are loaded at once, so their cells count together."""
    container = olefile.OleFileIO(file)
    name = next(filter(container.exists, ("Workbook", "Book")), None)
    if name is None:
        raise UnsupportedFormat(
            "The file is a password-protected workbook, or an Office document of another kind. "
            "Save the table as xlsx or CSV."
        )
    records, at = container.openstream(name).read(), 0
    sheet_sizes = [(0, 0)]
    while at + 16 <= len(records):
        kind, length, row, column = struct.unpack_from("<4H", records, at)
        if kind == _XLS_SHEET:
            sheet_sizes.append((0, 0))
        elif kind == _XLS_DIMENSIONS and length == 14:  # the parser reserves room for them
            _, rows, _, columns = struct.unpack_from("<2I2H", records, at + 4)
            guard.check_cells(rows * columns)
        elif kind in _XLS_CELLS:
            column += (length - 12) // 6 * (kind == _XLS_RUN)
            sheet_sizes[-1] = max(sheet_sizes[-1][0], row + 1), max(sheet_sizes[-1][1], column + 1)
        at += 4 + length
    for rows, columns in sheet_sizes:
        guard.check(rows, columns, with_titles=True)
    guard.check_cells(sum(rows * columns for rows, columns in sheet_sizes))


class _OdsInspector:
    """A few bytes may repeat a cell, a row or a space any number of times."""

    def __init__(self, content: IO[bytes], guard: Allowance) -> None:
        self.merged: dict[str, list[Merged]] = defaultdict(list)
        self._guard, self._sheet = guard, ""
        self._row = self._next_row = self._column = self._width = self._copies = 0
        self._n_cells = self._n_cells_before = self._n_bytes = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler = lambda text: self._add_text(len(text))
        parser.ParseFile(content)

    def _start(self, tag: str, given: dict[str, str]) -> None:
        def count(name: str) -> int:
            return max(1, int(given.get(f"table:number-{name}", 1)))

        if tag == "table:table":
            self._sheet, self._next_row, self._width = given.get("table:name", ""), 0, 0
            self._n_cells_before = self._n_cells
        elif tag == "table:table-row":
            self._row, self._column = self._next_row, 0
            self._next_row += count("rows-repeated")
        elif tag == "text:s":
            self._add_text(int(given.get("text:c", 1)))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            first, repeats = (self._row, self._column), count("columns-repeated")
            self._column += repeats
            self._copies = repeats * (self._next_row - self._row)
            if any(name.startswith(("office:", "table:formula")) for name in given):
                self._width = max(self._width, self._column)
                self._guard.check(self._next_row, self._width, with_titles=True)
                self._n_cells = self._n_cells_before + self._next_row * self._width
                self._guard.check_cells(self._n_cells)
                self._add_text(len(given.get("office:string-value", "")))
            last = first[0] + count("rows-spanned") - 1, first[1] + count("columns-spanned") - 1
            if last != first:
                self.merged[self._sheet].append((first, last))

    def _add_text(self, length: int) -> None:
        self._n_bytes += length * self._copies
        self._guard.expect(self._n_bytes)
