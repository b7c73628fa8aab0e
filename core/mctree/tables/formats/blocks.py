"""Delimited text in blocks of whole lines, measured and parsed without the interpreter's lock."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mctree.tables.sheet.size import SPARE_ROWS, SizeGuard

_QUOTE, _SPACE, _LF, _CR = b'" \n\r'
_BYTES_A_CHARACTER = 4
_GAPS = ["", "?", "NA", "N/A", "NULL", "null"]
_DOS_END = b"\x1a"


def blocks_of(chunks: Iterable[bytes]) -> Iterator[bytes]:
    pending: list[bytes] = []
    for chunk in chunks:
        cut = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
        if cut:
            yield b"".join([*pending, memoryview(chunk)[:cut]])
            pending = []
        pending.append(chunk[cut:])
    if rest := b"".join(pending).removesuffix(_DOS_END):
        yield rest


def refuse_oversize(chunks: Iterable[bytes], delimiter: str, guard: SizeGuard) -> int:
    """Count the rows, keeping nothing, so that a giant is refused quickly and in little memory.

    It refuses only what is surely too large. The exact checks come once the table is read.
    """
    n_rows = n_lines = n_quotes = 0
    n_columns = None
    for block in blocks_of(_without_endless_line(chunks, delimiter, guard)):
        data = np.frombuffer(block, dtype=np.uint8)
        ends = np.flatnonzero(data == (_LF if b"\n" in block else _CR))
        lengths = np.diff(ends, prepend=-1, append=len(data))
        for line in np.flatnonzero(lengths > guard.limits.max_cell_length).tolist():
            start = ends[line - 1] + 1 if line else 0
            text = block[start : start + lengths[line]].decode().replace('"', "")
            if any(
                len(cell.strip()) > guard.limits.max_cell_length for cell in text.split(delimiter)
            ):
                raise guard.long_cell(f"at line {n_lines + line + 1}")
        n_lines += len(ends)
        is_row = lengths[:-1] > 1 + (data[ends - 1] == _CR)
        if n_quotes % 2 or b'"' in block:
            quotes = np.flatnonzero(data == _QUOTE)
            is_row &= (np.searchsorted(quotes, ends) + n_quotes) % 2 == 0
            n_quotes += len(quotes)
        elif n_columns is None and delimiter != " ":
            n_columns = block.count(delimiter.encode()) // (len(ends) + 1)
        n_rows += int(is_row.sum())
        guard.check(n_rows, n_columns or 1, spare_rows=SPARE_ROWS)
    return n_rows


def regular_columns(
    block: bytes, delimiter: str, types: list[pa.DataType]
) -> list[pa.Array] | None:
    """The columns of a block that has one full row on each line; None for any other block.

    They have the types asked for, or else are all text.
    """
    if delimiter == " " or block.startswith(b"\xef\xbb\xbf"):
        return None
    data = np.frombuffer(block, dtype=np.uint8)
    quoted, padded = b'"' in block, block.startswith(b" ")
    if b" " in block and not padded:
        before = data[np.flatnonzero(data == _SPACE) - 1]
        padded = bool(np.isin(before, (ord(delimiter), _LF, _CR), kind="table").any())
    if padded and quoted and _pads_a_cell(data, delimiter):
        return None  # Arrow would not see a quote after a space
    columns = _parse(block, delimiter, types)
    if columns is None and pa.float64() in types:
        columns = _parse(block, delimiter, [pa.string()] * len(types))
    if columns is None or not quoted:
        return list(map(_unpadded, columns)) if columns and padded else columns
    n_lines = np.count_nonzero(data == _LF) + (data[-1] not in (_LF, _CR))
    if b"\r" in block:
        n_lines += np.count_nonzero((data == _CR) & (np.append(data[1:], 0) != _LF))
    # A quote that is still open at the end has taken in the last line end, if there is one.
    last_cell = str(columns[-1][-1].as_py())
    closed = data[-1] in (_LF, _CR) and not last_cell.endswith(("\n", "\r"))
    return columns if closed and n_lines == len(columns[0]) else None


def _pads_a_cell(data: np.ndarray, delimiter: str) -> bool:
    """Whether a space follows a delimiter or a line end anywhere outside quotes."""
    spaces = np.flatnonzero(data == _SPACE)
    spaces = spaces[np.isin(data[spaces - 1], (ord(delimiter), _LF, _CR)) | (spaces == 0)]
    quotes = np.flatnonzero(data == _QUOTE)
    opening = data[quotes[::2] - 1][quotes[::2] > 0]
    paired = np.isin(opening, (ord(delimiter), _LF, _CR, _QUOTE)).all()
    return not paired or bool((np.searchsorted(quotes, spaces) % 2 == 0).any())


def _unpadded(column: pa.Array) -> pa.Array:
    return pc.ascii_ltrim(column, " ") if column.type == pa.string() else column


def _parse(block: bytes, delimiter: str, types: list[pa.DataType]) -> list[pa.Array] | None:
    names = [str(index) for index in range(len(types))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, types, strict=True)),
                null_values=_GAPS,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not table.num_rows:
        return None
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _without_endless_line(
    chunks: Iterable[bytes], delimiter: str, guard: SizeGuard
) -> Iterator[bytes]:
    cell_bytes = _BYTES_A_CHARACTER * (guard.limits.max_cell_length + 1)
    n_bytes = n_delimiters = 0
    for chunk in chunks:
        if b"\n" in chunk or b"\r" in chunk:
            n_bytes = n_delimiters = 0
        else:
            n_bytes += len(chunk)
            n_delimiters += chunk.count(delimiter.encode())
            if n_bytes > cell_bytes * (n_delimiters + 1):
                raise guard.long_cell("of the file")
            if n_bytes > cell_bytes:
                guard.check(0, n_delimiters)
        yield chunk
