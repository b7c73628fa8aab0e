"""CSV and its kin.

Arrow parses each regular block of lines. The csv module parses any other, more slowly, and knows
the line of each fault.
"""

import csv
import io
import itertools
import re
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.errors import Invalid, Malformed, Notice
from mctree.tables.formats.blocks import blocks_of, refuse_oversize, regular_columns
from mctree.tables.formats.delimiters import declared_delimiter, sniff_delimiter
from mctree.tables.formats.text import Text
from mctree.tables.messages import notice, quote
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import TEXT, Cells, Floats, Indexes
from mctree.tables.sheet.header import HEAD_ROWS, Header, Row, find_header
from mctree.tables.sheet.margins import FOOTER_ROWS, lay_out
from mctree.tables.sheet.sheet import Places, Sheet, column_name
from mctree.tables.sheet.size import SPARE_ROWS, SizeGuard
from mctree.tables.threads import map_ahead

_LARGE_ROWS = 20_000
_LONG_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]{4,}(?:[eE][-+]?[0-9]+)?")
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_END = "\ufdd0"  # a noncharacter, fed after the last line to see whether a quote is still open


def read_delimited(
    text: Text, options: ReadOptions, guard: SizeGuard, known: Collection[str]
) -> Sheet:
    if csv.field_size_limit() <= guard.limits.max_cell_length:
        csv.field_size_limit(min(guard.limits.max_cell_length + 1, 2**31 - 1))
    head = text.head().decode()
    declared = declared_delimiter(head)
    delimiter = options.delimiter or declared or sniff_delimiter(head)
    n_rows = refuse_oversize(text.chunks(), delimiter, guard)
    rows = (row for row in _Parser(delimiter, guard).rows(blocks_of(text.chunks())) if row.cells)
    first_rows = list(itertools.islice(rows, bool(declared), HEAD_ROWS + (options.header_row or 0)))
    header = find_header(first_rows, options, "line", known)
    guard.check(0, len(header.names))
    types = [pa.string()] * len(header.names)
    if n_rows >= _LARGE_ROWS and not known and options.decimal != ",":
        types = [_storage(i, header, first_rows, options) for i in range(len(header.names))]
    body = _Body(header, types, _Parser(delimiter, guard), guard)
    sheet = lay_out(header, *body.read(blocks_of(text.chunks())), options)
    body.refuse_long_rows(() if sheet.places.numbers is None else sheet.places.numbers)
    sheet.delimiter = delimiter
    sheet.warnings += body.warnings(sheet.places)
    return sheet


def _storage(column: int, header: Header, rows: list[Row], options: ReadOptions) -> pa.DataType:
    """Long decimals that never repeat can only be measurements, so their text need not be kept."""
    below = (row.cells for row in rows if row.number > header.number)
    sample = {cells[column].strip() for cells in below if column < len(cells)}
    n_long = sum(_LONG_DECIMAL.fullmatch(text) is not None for text in sample)
    told = options.kinds.get(column_name(header.names[column]), "numeric")
    return pa.float64() if n_long > 0.7 * HEAD_ROWS and told == "numeric" else pa.string()


def _joined(pieces: list[pa.Array]) -> Cells:
    if any(piece.type == pa.float64() for piece in pieces):
        with suppress(pa.ArrowInvalid):
            numbers = np.concatenate([_as_numbers(piece) for piece in pieces])
            return Cells(pa.array(numbers), np.full(len(numbers), TEXT, dtype=np.uint8))
    return Cells.of_texts(pa.chunked_array([p.cast(pa.string()) for p in pieces], pa.string()))


def _as_numbers(piece: pa.Array) -> Floats:
    if piece.type == pa.string():
        piece = pc.if_else(pc.equal(piece, ""), None, piece)
    return np.asarray(piece.cast(pa.float64()).to_numpy(zero_copy_only=False))


class _Parser:
    """The csv module over blocks, with a quoted cell free to run from one block into the next."""

    def __init__(self, delimiter: str, guard: SizeGuard) -> None:
        self.delimiter, self._guard = delimiter, guard
        self.n_lines = 0  # of the rows that are complete
        self.open_lines: list[str] = []
        self.merged_lines: list[int] = []

    def rows(self, blocks: Iterable[bytes]) -> Iterator[Row]:
        for block in blocks:
            yield from self.feed(block)
        self.finish()

    def feed(self, block: bytes) -> Iterator[Row]:
        lines = self.open_lines + io.StringIO(block.decode(), newline="").readlines()
        source: Iterable[str] = lines
        if self.delimiter == " ":
            source = (line.strip(" \r\n") + "\n" for line in lines)
        reader = csv.reader(
            itertools.chain(source, [_END]), delimiter=self.delimiter, skipinitialspace=True
        )
        done = 0
        try:
            for cells in reader:
                if reader.line_num > len(lines):
                    break
                if reader.line_num > done + 1:
                    self._check_quotes(lines[done : reader.line_num], len(cells))
                row = Row(self.n_lines + 1, cells)
                self.n_lines += reader.line_num - done
                done = reader.line_num
                yield row
        except csv.Error:
            where = f"at line {self.n_lines + 1}, perhaps with a quote that is never closed,"
            raise self._guard.long_cell(where) from None
        self.open_lines = lines[done:]

    def finish(self) -> None:
        if self.open_lines:
            raise self._unclosed_quote()

    def _check_quotes(self, lines: list[str], width: int) -> None:
        """A row of several lines may be a stray quote that swallowed the rows after it."""
        unpadded = (re.sub(r'" +', '"', line) if '" ' in line else line for line in lines)
        try:
            for _ in csv.reader(
                unpadded, delimiter=self.delimiter, skipinitialspace=True, strict=True
            ):
                pass
        except csv.Error:
            raise self._unclosed_quote() from None
        if width > 1 and all(line.count(self.delimiter) == width - 1 for line in lines):
            self.merged_lines.append(self.n_lines + 1)

    def _unclosed_quote(self) -> Malformed:
        return Malformed(
            f"A quote that opens at line {self.n_lines + 1} is not closed. Close it, or write a "
            'quote within a quoted cell twice ("").'
        )


class _Body:
    """The rows below the header, gathered by column."""

    def __init__(
        self, header: Header, types: list[pa.DataType], parser: _Parser, guard: SizeGuard
    ) -> None:
        self._header, self._parser, self._guard = header, parser, guard
        self._types, self._width = types, len(types)
        self._pieces: list[list[pa.Array]] = [[] for _ in header.names]
        self._lines: list[Indexes] = []
        self._short_lines: list[int] = []
        self._long_lines: dict[int, int] = {}
        self._n_rows = 0

    def read(self, blocks: Iterator[bytes]) -> tuple[list[Cells], Places]:
        parser = self._parser

        def parsed(block: bytes) -> tuple[bytes, list[pa.Array] | None]:
            return block, regular_columns(block, parser.delimiter, self._types)

        for block, columns in map_ahead(parsed, self._past_header(blocks)):
            if columns is None or parser.open_lines:
                self._add_rows(parser.feed(block))
            else:
                self._append(columns, parser.n_lines + 1 + np.arange(len(columns[0])))
                parser.n_lines += len(columns[0])
        parser.finish()
        # Each column's pieces are freed as soon as they are joined.
        pieces = (self._pieces.pop(0) for _ in range(self._width))
        join = map_ahead if len(self._lines) > 1 else map
        lines = np.concatenate([np.zeros(0, np.int64), *self._lines])
        return list(join(_joined, pieces)), Places("line", lines)

    def refuse_long_rows(self, kept: Container[int]) -> None:
        for line, n_cells in self._long_lines.items():
            if line in kept:
                raise Invalid(
                    f"There are {n_cells} cells at line {line}, but {self._width} column names. "
                    f"Put quotes around a cell that holds {quote(self._parser.delimiter)}, or set "
                    "delimiter or header_row."
                )

    def warnings(self, kept: Places) -> list[Notice]:
        assert kept.numbers is not None
        findings = {
            "short_rows": (self._short_lines, "Cells at the end are absent, and read as gaps, at"),
            "joined_lines": (
                self._parser.merged_lines,
                "Quotes join lines that each look like a whole row. Check for a stray quote at",
            ),
        }
        return [
            notice(code, f"{message} {kept.names(rows)}.")
            for code, (lines, message) in findings.items()
            if lines and len(rows := np.flatnonzero(np.isin(kept.numbers, lines)))
        ]

    def _past_header(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        for block in blocks:
            start = 0
            for line in _LINE.finditer(block):
                if self._parser.n_lines >= self._header.number and not self._parser.open_lines:
                    yield block[start:]
                    yield from blocks
                    return
                self._add_rows(self._parser.feed(line[0]))
                start = line.end()

    def _add_rows(self, rows: Iterable[Row]) -> None:
        width = self._width
        data = (row for row in rows if row.number > self._header.number and any(row.cells))
        while batch := list(itertools.islice(data, max(1, 100_000 // width))):
            for number, cells in batch:
                if len(cells) < width:
                    if any(map(str.strip, self._header.names[len(cells) :])):
                        self._short_lines.append(number)
                    cells.extend([""] * (width - len(cells)))
                elif len(cells) > width and any(map(str.strip, cells[width:])):
                    self._long_lines[number] = len(cells)  # a note at the foot may be that long
                    if len(self._long_lines) > FOOTER_ROWS or not "".join(cells[:width]).strip():
                        self.refuse_long_rows(self._long_lines)
            columns = itertools.islice(zip(*(row.cells for row in batch), strict=False), width)
            lines = np.array([row.number for row in batch])
            self._append([pa.array(column, pa.string()) for column in columns], lines)

    def _append(self, columns: list[pa.Array], lines: Indexes) -> None:
        for pieces, column in zip(self._pieces, columns, strict=True):
            pieces.append(column)
        self._lines.append(lines)
        self._n_rows += len(lines)
        self._guard.check(self._n_rows, self._width, spare_rows=SPARE_ROWS)
