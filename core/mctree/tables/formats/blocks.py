"""Delimited text in blocks of whole lines, which Arrow parses without the interpreter's lock."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mctree.errors import Malformed
from mctree.model.arrays import Indexes
from mctree.tables.formats.dialect import CsvDialect
from mctree.tables.sheet.sheet import SizeGuard
from mctree.tables.threads import map_ahead

_LF, _CR = b"\n\r"
_BYTES_A_CHARACTER = 4
_MANY_COLUMNS = 40
_GAPS = ["", "?", "NA", "N/A", "NULL", "null"]
_END = "\ufdd0"  # a noncharacter


class TextBlock(NamedTuple):
    columns: list[pa.Array]  # as many as the widest row has cells
    lines: Indexes  # where each row starts
    widths: Indexes
    spanning: dict[int, bytes]  # the rows of several lines, by their first
    n_lines: int
    rest: bytes  # a last row whose quote is still open


def blocks_of(chunks: Iterable[bytes], delimiter: str, guard: SizeGuard) -> Iterator[bytes]:
    cell_bytes = _BYTES_A_CHARACTER * (guard.limits.max_cell_length + 1)
    pending = b""
    for chunk in chunks:
        if cut := (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1):
            yield b"".join([pending, memoryview(chunk)[:cut]])
            pending = b""
        pending += chunk[cut:]
        if len(pending) > cell_bytes:
            guard.check(0, n_delimiters := pending.count(delimiter.encode()))
            if len(pending) > cell_bytes * (n_delimiters + 1):
                raise guard.long_cell("of the file")
    if rest := pending.removesuffix(b"\x1a"):  # DOS's end of file
        yield rest + b"\n"


def count_rows(
    blocks: Iterable[bytes], dialect: CsvDialect, guard: SizeGuard, n_lines: int
) -> Iterator[int]:
    """The rows of each block, unparsed, so that a giant is refused quickly and in little memory."""
    longest = guard.limits.max_cell_length
    n_quotes = 0
    for block, (starts, numbers, n_more) in map_ahead(lambda b: (b, _filled_lines(b)), blocks):
        lengths = np.diff(starts, append=len(block))
        for line in np.flatnonzero(lengths > longest).tolist():
            text = block[starts[line] :][: lengths[line]].decode().replace('"', "")
            if max(map(len, text.strip().split(dialect.delimiter))) > longest:
                raise guard.long_cell(f"at line {n_lines + numbers[line] + 1}")
        n_lines += n_more
        if n_quotes % 2 or dialect.quote.encode() in block:
            quotes = np.flatnonzero(np.frombuffer(block, np.uint8) == ord(dialect.quote))
            starts = starts[(np.searchsorted(quotes, starts) + n_quotes) % 2 == 0]
            n_quotes += len(quotes)
        yield len(starts)


def parse_blocks(
    blocks: Iterable[bytes],
    dialect: CsvDialect,
    types: list[pa.DataType],
    guard: SizeGuard,
    first_line: int,
    each: Callable[..., Iterator[tuple[bytes, TextBlock | None]]] = map_ahead,
) -> Iterator[TextBlock]:
    """A block's columns have the `types` asked for, or else are all text."""

    def parsed(text: bytes) -> tuple[bytes, TextBlock | None]:
        # A block may start within a quoted cell. It is then parsed again, after its start.
        return text, _parse(text, dialect, types, None)

    rest = b""
    for text, ahead in each(parsed, blocks):
        block = _parse(rest + text, dialect, types, guard) if rest or ahead is None else ahead
        assert block is not None
        spanning = {line + first_line: row for line, row in block.spanning.items()}
        for line, row in spanning.items():
            unescaped = re.sub(rb"\\.", b"", row) if dialect.escape else row
            if unescaped.count(dialect.quote.encode()) % 2:
                raise _unclosed_quote(line)  # it swallowed rows until another quote came
        yield block._replace(lines=block.lines + first_line, spanning=spanning)
        first_line, rest = first_line + block.n_lines, block.rest
        if len(rest) > _BYTES_A_CHARACTER * guard.limits.max_cell_length + 2 * len(text):
            break
    if rest:
        raise _unclosed_quote(first_line)


def past_lines(blocks: Iterator[bytes], n_lines: int) -> Iterator[bytes]:
    """What follows the first lines."""
    for block in blocks:
        starts, numbers, n_more = _filled_lines(block)
        if n_more > n_lines:
            first = int(np.searchsorted(numbers, n_lines))
            if first < len(starts):
                yield b"\n" * (numbers[first] - n_lines) + block[starts[first] :]
            else:
                yield b"\n" * (n_more - n_lines)
            yield from blocks
        n_lines -= n_more


def _filled_lines(block: bytes) -> tuple[Indexes, Indexes, int]:
    """Where the lines that are not empty start, their numbers from 0, and the count of all."""
    data = np.frombuffer(block, dtype=np.uint8)
    is_end = data == _LF
    if b"\r" in block:
        is_end |= (data == _CR) & ~np.append(is_end[1:], False)
    starts = np.append(0, np.flatnonzero(is_end)[:-1] + 1)
    numbers = np.flatnonzero((data[starts] != _LF) & (data[starts] != _CR))
    return starts[numbers], numbers, len(starts)


def _parse(
    text: bytes, dialect: CsvDialect, types: list[pa.DataType], guard: SizeGuard | None
) -> TextBlock | None:
    """Without a guard, None for a block with rows of other widths, which may be costly to pad."""
    text = _as_arrow_reads(text, dialect)
    # A last row of a width of its own: it is set aside whole, unless a quote has swallowed it.
    end = _END + dialect.delimiter * len(types)
    try:
        table, ragged = _arrow(text + end.encode(), dialect, types)
    except pa.ArrowInvalid:
        table, ragged = _arrow(text + end.encode(), dialect, [pa.string()] * len(types))
    n_rows = table.num_rows + len(ragged) - 1
    if ragged and ragged[-1].text.endswith(end):
        ragged.pop()
    else:
        table = table.slice(0, table.num_rows - 1)
    columns, widths = table.columns, np.full(n_rows, len(types))
    if ragged:
        if guard is None:
            return None
        at = np.array([row.number - 1 for row in ragged])
        widths[at] = [row.actual_columns for row in ragged]
        width = max(len(types), int(widths.max()))
        guard.check(n_rows, width - 1, with_titles=True)  # a last cell may be empty
        padded = "".join(
            f"{r.text}{dialect.delimiter * (width - r.actual_columns)}\n" for r in ragged
        )
        others = _arrow(padded.encode(), dialect, [pa.string()] * width)[0].columns
        columns = [column.cast(pa.string()).fill_null("") for column in columns]
        columns += [pa.chunked_array([pa.repeat("", table.num_rows)])] * (width - len(types))
        order = np.argsort(np.append(np.delete(np.arange(n_rows), at), at))
        columns = [
            pa.chunked_array(a.chunks + b.chunks).take(order)
            for a, b in zip(columns, others, strict=True)
        ]
    is_quoted = dialect.quote.encode() in text
    if dialect.padded and not is_quoted:
        columns = [pc.ascii_ltrim(c, " ") if c.type == pa.string() else c for c in columns]
    arrays = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in columns]
    n_feeds = np.count_nonzero(np.frombuffer(text, np.uint8) == _LF)
    if is_quoted or dialect.escape or n_feeds != n_rows or b"\r" in text:
        return _located(text, arrays, widths)
    return TextBlock(arrays, np.arange(n_rows), widths, {}, n_rows, b"")


def _located(text: bytes, columns: list[pa.Array], widths: Indexes) -> TextBlock:
    """Arrow counts rows. Their lines follow from the empty ones, and the line ends in cells."""
    starts, numbers, n_lines = _filled_lines(text)
    spans = np.ones(len(widths), dtype=np.int64)
    if len(starts) > len(spans):
        for column in (column for column in columns if column.type == pa.string()):
            spans += pc.count_substring_regex(column, r"[\r\n]+").to_numpy()
    firsts = np.append(0, np.cumsum(spans)).clip(max=len(starts))
    starts, numbers = np.append(starts, len(text))[firsts], np.append(numbers, n_lines)[firsts]
    spanning = {numbers[r]: text[starts[r] : starts[r + 1]] for r in np.flatnonzero(spans > 1)}
    return TextBlock(columns, numbers[:-1], widths, spanning, numbers[-1], text[starts[-1] :])


def _as_arrow_reads(text: bytes, dialect: CsvDialect) -> bytes:
    """Arrow drops every backslash, even that of \\N, and sees no quote after a space."""
    delimiter, quote = dialect.delimiter, dialect.quote
    if dialect.escape:
        escaped = f"\\\r\n'\"{delimiter}".encode()
        text = re.sub(rb"(?s)\\.", lambda m: m[0] if m[0][1] in escaped else b"\\" + m[0], text)
    padded_quote = f"{delimiter} {quote}".encode()
    if delimiter == " " or (
        quote.encode() in text
        and (dialect.padded or text.count(padded_quote) > text.count(padded_quote + quote.encode()))
    ):
        inner = rf"[^{quote}\\]|(?s:\\.)" if dialect.escape else f"[^{quote}]"
        cell = f"(?:{quote}(?:{inner})*(?:{quote}|\\z))*"
        pattern = rf"(?m)(^|\x{ord(delimiter):02x}) *({cell})"
        whole = pa.array([text], pa.binary())
        text = pc.replace_substring_regex(whole, pattern, r"\1\2")[0].as_py()
    return text


def _arrow(
    text: bytes, dialect: CsvDialect, types: list[pa.DataType]
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    ragged = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    names = [str(index) for index in range(len(types))]
    schema = pa.schema(zip(names, types, strict=True))
    # For each column of plain text, Arrow first reserves as much memory as the whole block has.
    text_type = (
        pa.dictionary(pa.int32(), pa.string()) if len(types) > _MANY_COLUMNS else pa.string()
    )
    asked = {field.name: text_type if field.type == pa.string() else field.type for field in schema}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char=dialect.quote,
            escape_char=dialect.escape or False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=asked, null_values=_GAPS),
    )
    return table.cast(schema), ragged


def _unclosed_quote(line: int) -> Malformed:
    return Malformed(
        f"A quote that opens at line {line} is not closed. Close it, or write a quote within a "
        'quoted cell twice ("").'
    )
