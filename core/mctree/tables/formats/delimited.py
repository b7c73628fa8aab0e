"""CSV and its kin."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mctree.errors import Invalid, Malformed
from mctree.messages import notice, quote
from mctree.model.arrays import Indexes
from mctree.tables.formats.blocks import TextBlock, blocks_of, count_rows, parse_blocks, past_lines
from mctree.tables.formats.dialect import DECLARATION, find_dialect
from mctree.tables.formats.text import Text
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import TEXT, Cells, as_mask
from mctree.tables.sheet.header import HEAD_ROWS, Row, find_header
from mctree.tables.sheet.sheet import Places, Sheet, SizeGuard, column_name
from mctree.tables.sheet.titles_and_notes import lay_out
from mctree.tables.threads import map_ahead

_LARGE_ROWS = 20_000
_LINE = re.compile(rb"[^\r\n]*[\r\n]+")
_LONG_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]{4,}(?:[eE][-+]?[0-9]+)?")


class Delimited:
    """A text file whose dialect and header have been found."""

    def __init__(
        self, text: Text, options: ReadOptions, guard: SizeGuard, known: Collection[str]
    ) -> None:
        self._text, self._options, self._guard = text, options, guard
        self.dialect = find_dialect(text, options)
        self._head = list(itertools.islice(self._rows(), HEAD_ROWS + (options.header_row or 0)))
        self.header = header = find_header(self._head, options, "line", known)
        below = [row.cells for row in self._head if row.number > header.number and row.filled()]
        # R gives each row a name, and their column none. Unquoted, it may be a decimal comma.
        if (
            {len(cells) for cells in below} == {len(header.names) + 1}
            and len({cells[0] for cells in below}) == len(below)
            and any(cells[-1].strip() for cells in below)
            and (self.dialect.delimiter != "," or text.head().startswith(b'"'))
        ):
            self.header = header._replace(names=["", *header.names])

    def count_rows(self) -> int:
        width, n_rows = len(self.header.names), 0
        self._guard.check(0, width)
        for n_more in count_rows(self._below_header(), self.dialect, self._guard, self._n_above):
            self._guard.check(n_rows := n_rows + n_more, width, with_titles=True)
        return n_rows

    def read(self) -> Sheet:
        width, n_rows = len(self.header.names), self.count_rows()
        types = [pa.string()] * width
        if n_rows >= _LARGE_ROWS and not self.header.to_predict and self._options.decimal != ",":
            types = [self._storage(column) for column in range(width)]
        return self.sheet(self.body(types), self._options)

    def body(self, types: list[pa.DataType]) -> Iterator[TextBlock]:
        blocks = self._below_header()
        return parse_blocks(blocks, self.dialect, types, self._guard, self._n_above + 1)

    def sheet(self, blocks: Iterable[TextBlock], options: ReadOptions) -> Sheet:
        names, delimiter = self.header.names, self.dialect.delimiter
        width, n_rows = len(names), 0
        n_named = max((i for i, name in enumerate(names, 1) if name.strip()), default=0)
        pieces: list[list[pa.Array]] = [[] for _ in names]
        lines: list[Indexes] = [np.zeros(0, np.int64)]
        short: list[int] = []
        long: dict[int, int] = {}
        for block in blocks:
            self._guard.check(n_rows := n_rows + len(block.lines), width, with_titles=True)
            for column, piece in zip(pieces, block.columns, strict=False):
                column.append(piece)
            lines.append(block.lines)
            short += block.lines[block.widths < n_named].tolist()
            for extra in block.columns[width:]:
                filled = as_mask(pc.not_equal(pc.utf8_trim_whitespace(extra), ""))
                long |= zip(block.lines[filled].tolist(), block.widths[filled], strict=True)
            for line, row in block.spanning.items():
                if options.quote is None:
                    self._refuse_joined_rows(line, row.splitlines())
        join = map_ahead if len(lines) > 2 else map
        # Each column's pieces are freed as soon as they are joined.
        columns = list(join(_joined, (pieces.pop(0) for _ in names)))
        places = Places("line", np.concatenate(lines))
        sheet = lay_out(self.header, columns, places, options, filled_beyond=list(long))
        sheet.warnings[:0] = self._text.warnings
        sheet.delimiter, sheet.encoding = delimiter if width > 1 else None, self._text.encoding
        kept = sheet.places.numbers
        assert kept is not None
        for line in kept[np.isin(kept, list(long))][:1]:  # a note at the foot may be that long
            raise Invalid(
                f"There are {long[line]} cells at line {line}, but {width} column names. Put "
                f"quotes around a cell that holds {quote(delimiter)}, or set delimiter or "
                "header_row."
            )
        if len(rows := np.flatnonzero(np.isin(kept, short))):
            message = f"The last cells are read as missing at {sheet.places.names(rows)}."
            sheet.warnings.append(notice("short_rows", message))
        return sheet

    def _refuse_joined_rows(self, first: int, lines: list[bytes]) -> None:
        """The lines of one cell are prose, whose commas are few or are followed by spaces."""
        delimiter, n_between = self.dialect.delimiter.encode(), len(self.header.names) - 1
        counts = [
            line.count(delimiter) - (0 if self.dialect.padded else line.count(delimiter + b" "))
            for line in filter(None, lines)
        ]
        if n_between and sum(count >= n_between for count in counts) >= max(2, 0.8 * len(counts)):
            kind = "double" if self.dialect.quote == '"' else "single"
            raise Malformed(
                f"Quotes join lines {first} to {first + len(lines) - 1}, which each look like a "
                f"whole row. Remove the stray quotes or, if that is one row, set quote to {kind}.",
                field="quote",
            )

    @property
    def _n_above(self) -> int:
        """The lines up to the end of the header, whose own cells may have line ends."""
        return self.header.number + len(re.findall(r"\r\n?|\n", " ".join(self.header.names)))

    def _below_header(self) -> Iterator[bytes]:
        return past_lines(self._blocks(), self._n_above)

    def _blocks(self) -> Iterator[bytes]:
        return blocks_of(self._text.chunks(), self.dialect.delimiter, self._guard)

    def _rows(self) -> Iterator[Row]:
        """Row by row, in small blocks, since only the first few are wanted."""
        n_above = int(DECLARATION.match(self._text.head()) is not None)
        rest = past_lines(self._blocks(), n_above)
        lines = (line[0] for block in rest for line in _LINE.finditer(block))
        small = iter(lambda: b"".join(itertools.islice(lines, HEAD_ROWS)), b"")
        parsed = parse_blocks(small, self.dialect, [pa.string()], self._guard, n_above + 1, map)
        for block in parsed:
            cells = zip(*(column.to_pylist() for column in block.columns), strict=True)
            for line, width, row in zip(block.lines.tolist(), block.widths, cells, strict=True):
                yield Row(line, list(row[:width]))

    def _storage(self, column: int) -> pa.DataType:
        """Long decimals that never repeat are measurements, so their text need not be kept."""
        below = (row.cells for row in self._head if row.number > self.header.number)
        sample = {cells[column].strip() for cells in below if column < len(cells)}
        n_long = sum(_LONG_DECIMAL.fullmatch(text) is not None for text in sample)
        told = self._options.kinds.get(column_name(self.header.names[column]), "numeric")
        return pa.float64() if n_long > 0.7 * HEAD_ROWS and told == "numeric" else pa.string()


def _joined(pieces: list[pa.Array]) -> Cells:
    if any(piece.type == pa.float64() for piece in pieces):
        with suppress(pa.ArrowInvalid):
            return Cells.of_numbers(pa.chunked_array(map(_as_numbers, pieces)).to_numpy(), TEXT)
    return Cells.of_texts(pa.chunked_array([p.cast(pa.string()) for p in pieces], pa.string()))


def _as_numbers(piece: pa.Array) -> pa.Array:
    if piece.type == pa.string():
        return pc.if_else(pc.equal(piece, ""), None, piece).cast(pa.float64())
    return piece
