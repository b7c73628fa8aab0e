"""CSV and its kin.

The text is cut into blocks of whole lines. Arrow parses a regular block, quickly and without the
interpreter's lock; the csv module parses any other, and knows the line of each fault.
"""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mctree.errors import Invalid, Malformed, Notice
from mctree.tables.cells import Cells, Indexes
from mctree.tables.layout import (
    HEAD_ROWS,
    SPARE_ROWS,
    Header,
    Row,
    find_header,
    is_value,
    lay_out,
)
from mctree.tables.messages import notice, quote
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet import Places, Sheet
from mctree.tables.size import SizeGuard
from mctree.tables.text import Text

_DELIMITERS = "\t;|,"  # on a tie the earlier wins, since commas also occur within cells
_HINT = re.compile(r'"?sep=([\t -~])"?[,;]*[\r\n]', re.IGNORECASE)
_END = "\ufdd0"  # a noncharacter, fed after the last line to see whether a quote is still open
_QUOTE, _LF, _CR = b'"\n\r'


def read_delimited(
    text: Text, options: ReadOptions, guard: SizeGuard, known: Collection[str]
) -> Sheet:
    if csv.field_size_limit() <= guard.limits.max_cell_length:
        csv.field_size_limit(min(guard.limits.max_cell_length + 1, 2**31 - 1))
    head = text.head().decode()
    hint = _HINT.match(head)
    delimiter = options.delimiter or (hint[1] if hint else _sniff_delimiter(head))
    _refuse_oversize(text, delimiter, guard)
    parser = _Parser(delimiter, guard)
    rows = itertools.islice(parser.rows(_blocks(text)), HEAD_ROWS + (options.header_row or 0))
    head_rows = list(rows)[1 if hint else 0 :]
    header = find_header(head_rows, options, "line", known)
    guard.check(0, len(header.names))
    body = _Body(header, _Parser(delimiter, guard), guard)
    for block in _blocks(text):
        body.add(block)
    columns, places = body.finish()
    sheet = lay_out(header, columns, places, options)
    sheet.delimiter = delimiter
    sheet.warnings += body.warnings(sheet.places)
    return sheet


def _sniff_delimiter(head: str) -> str:
    lines = list(itertools.islice(filter(str.strip, io.StringIO(head, newline="")), HEAD_ROWS))
    lines = [line[:100_000] for line in lines if not line.startswith("#")] or lines

    def regularity(delimiter: str) -> float:
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        width, count = widths.most_common(1)[0]
        # A decimal comma is as regular as a delimiter, but it does not split the column names.
        first = next(row for row in rows if len(row) == width)
        score = (count + widths.total()) / (2 * len(rows))
        return score * (0.8 if any(re.match(r"\s*[-+]?\d", cell) for cell in first) else 1)

    best = max(_DELIMITERS, key=regularity)
    if regularity(best) > 0.2:
        words = [line.strip() for line in lines]
        one_column = best == "," and "," not in words[0] and all(map(is_value, words[1:]))
        return ";" if one_column else best
    split = [line.split() for line in lines]
    if len(split) > 1 and len(set(map(len, split))) == 1 and any(map(is_value, split[1][1:])):
        return " "
    return ","


def _refuse_oversize(text: Text, delimiter: str, guard: SizeGuard) -> None:
    """A first pass that keeps nothing, so that a giant is refused quickly and in little memory."""
    longest = guard.limits.max_cell_length
    n_rows = n_lines = n_quotes = 0
    n_columns = None
    for block in _blocks(text, guard, delimiter):
        data = np.frombuffer(block, dtype=np.uint8)
        ends = np.flatnonzero(data == (_LF if b"\n" in block else _CR))
        lengths = np.diff(ends, prepend=-1, append=len(data))
        for line in np.flatnonzero(lengths > longest).tolist():
            start = ends[line - 1] + 1 if line else 0
            cells = block[start : start + lengths[line]].decode().split(delimiter)
            if max(map(len, cells)) > longest and any(
                len(c.strip('"\r\n')) - c.count('""') > longest for c in cells
            ):
                raise guard.long_cell(f"at line {n_lines + line + 1}")
        n_lines += len(ends)
        is_row = lengths[:-1] > (2 if b"\r\n" in block[:100_000] else 1)
        if n_quotes % 2 or b'"' in block:
            quotes = np.flatnonzero(data == _QUOTE)
            is_row &= (np.searchsorted(quotes, ends) + n_quotes) % 2 == 0
            n_quotes += len(quotes)
        elif n_columns is None:
            n_columns = block.count(delimiter.encode()) // (len(ends) + 1)
        n_rows += int(is_row.sum())
        guard.check(n_rows, n_columns or 1, spare_rows=SPARE_ROWS)


def _blocks(text: Text, guard: SizeGuard | None = None, delimiter: str = ",") -> Iterator[bytes]:
    """Whole lines. With a guard, a line that is too long to be within the limits is refused."""
    pending: list[bytes] = []
    n_delimiters = 0
    for chunk in text.chunks():
        cut = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
        if cut:
            yield b"".join([*pending, memoryview(chunk)[:cut]])
            pending, n_delimiters = [], 0
        pending.append(chunk[cut:])
        if guard is not None and not cut:
            n_delimiters += chunk.count(delimiter.encode())
            if sum(map(len, pending)) > 4 * guard.limits.max_cell_length:
                guard.check(0, n_delimiters)
            if sum(map(len, pending)) > 4 * (guard.limits.max_cell_length + 1) * (n_delimiters + 1):
                raise guard.long_cell("of the file")
    if rest := b"".join(pending).removesuffix(b"\x1a"):
        yield rest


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

    def __init__(self, header: Header, parser: _Parser, guard: SizeGuard) -> None:
        self._header, self._parser, self._guard = header, parser, guard
        self._width = len(header.names)
        self._pieces: list[list[pa.Array]] = [[] for _ in header.names]
        self._lines: list[Indexes] = []
        self._short_lines: list[int] = []
        self._n_rows = 0

    def add(self, block: bytes) -> None:
        parser = self._parser
        while block and parser.n_lines < max(self._header.number, 1):
            end = re.search(rb"\r\n?|\n|$", block)
            assert end is not None
            self._add_rows(parser.feed(block[: end.end()]))
            block = block[end.end() :]
        columns = None if parser.open_lines else self._regular(block)
        if columns is None:
            self._add_rows(parser.feed(block))
        else:
            self._append(columns, parser.n_lines + 1 + np.arange(len(columns[0])))
            parser.n_lines += len(columns[0])

    def finish(self) -> tuple[list[Cells], Places]:
        self._parser.finish()
        columns = []
        while self._pieces:  # each column's pieces are freed as soon as they are joined
            columns.append(Cells.of_texts(pa.chunked_array(self._pieces.pop(0), pa.string())))
        return columns, Places("line", np.concatenate([np.zeros(0, np.int64), *self._lines]))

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

    def _regular(self, block: bytes) -> list[pa.Array] | None:
        """The block's columns, if it has a full row on each line and no space before a cell."""
        delimiter = self._parser.delimiter
        if not block or delimiter == " " or block.startswith((b" ", b"\xef\xbb\xbf")):
            return None
        data = np.frombuffer(block, dtype=np.uint8)
        if b" " in block:
            before = data[np.flatnonzero(data == ord(" ")) - 1]
            padded = np.isin(before, (ord(delimiter), _LF, _CR)).any()
            if padded and (b' "' in block or b'"' not in block):
                return None if b'"' in block else self._unpadded(block)
        columns = self._arrow(block)
        if columns is not None and b'"' in block:
            n_lines = np.count_nonzero(data == _LF) + (data[-1] not in (_LF, _CR))
            if b"\r" in block:
                n_lines += np.count_nonzero(data == _CR) - block.count(b"\r\n")
            last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
            if n_lines != len(columns[0]) or last_line.count(b'"') % 2:
                return None
        return columns

    def _unpadded(self, block: bytes) -> list[pa.Array] | None:
        columns = self._arrow(block)
        return columns and [pc.ascii_ltrim(column, " ") for column in columns]

    def _arrow(self, block: bytes) -> list[pa.Array] | None:
        names = [str(index) for index in range(self._width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._parser.delimiter, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.string())
                ),
            )
        except pa.ArrowInvalid:
            return None
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]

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
                    raise self._too_long(number, len(cells))
            columns = itertools.islice(zip(*(row.cells for row in batch), strict=False), width)
            lines = np.array([row.number for row in batch])
            self._append([pa.array(column, pa.string()) for column in columns], lines)

    def _append(self, columns: list[pa.Array], lines: Indexes) -> None:
        for pieces, column in zip(self._pieces, columns, strict=True):
            pieces.append(column)
        self._lines.append(lines)
        self._n_rows += len(lines)
        self._guard.check(self._n_rows, self._width, spare_rows=SPARE_ROWS)

    def _too_long(self, line: int, n_cells: int) -> Invalid:
        return Invalid(
            f"There are {n_cells} cells at line {line}, but {self._width} column names. Put quotes "
            f"around a cell that holds {quote(self._parser.delimiter)}, or set delimiter or "
            "header_row."
        )
