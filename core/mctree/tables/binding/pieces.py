"""A file to predict, cut into pieces that a service reads as it would read the whole."""

import io
import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.csv

from mctree.errors import Notice
from mctree.limits import Limits
from mctree.model.rows import Label
from mctree.model.schema import Kind
from mctree.tables.binding.columns import match_columns
from mctree.tables.formats.delimited import Delimited
from mctree.tables.formats.files import open_content, unpacked
from mctree.tables.formats.frames import NO_LIMITS
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import as_given
from mctree.tables.sheet.sheet import Sheet, SizeGuard, name_columns
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import STYLE_OPTIONS, survey_column

# A quote that is never closed must still be refused before it has swallowed the file.
_ANY_LENGTH = SizeGuard(NO_LIMITS.model_copy(update={"max_cell_length": Limits().max_cell_length}))
_ABOUT_VALUES = {"decimal", "date_order", "latest_year", "missing_values", "utc_offset"}
_LAYOUT = {
    "encoding": "utf-8",
    "quote": "double",
    "header_row": 1,
    "skip_rows": 0,
    "footer_rows": 0,
}


class Piece(NamedTuple):
    content: bytes
    options: dict[str, Any]  # the read options to send it with
    warnings: list[Notice]  # about the file's layout, which the service no longer sees
    n_before: int  # rows in earlier pieces
    share_done: float  # of the file, with this piece


def file_pieces(
    file: BinaryIO, options: ReadOptions, kinds: Mapping[str, Kind], n_rows: int
) -> Iterator[Piece]:
    """`kinds` is the tree's columns. Only delimited text is cut without being loaded whole."""
    with unpacked(file, _ANY_LENGTH) as content:
        opened = open_content(content, options, _ANY_LENGTH, known=set(map(fold, kinds)))
        n_all = opened.count_rows() if isinstance(opened, Delimited) else opened.n_rows
        if n_all <= n_rows:
            file.seek(0)
            yield Piece(file.read(), options.model_dump(exclude_defaults=True), [], 0, 1.0)
            return
        if isinstance(opened, Delimited):
            # Every piece has every column, even one that is empty there.
            names = name_columns(opened.header.names, options)[0]
            opened.header = opened.header._replace(names=names)
            delimiter = opened.dialect.delimiter.replace(" ", "\t")
            sheets = partial(_sheets, opened, options, n_rows)
            write: Callable[[Sheet], bytes] = partial(_as_csv, delimiter=delimiter)
            layout = _LAYOUT | {"delimiter": delimiter}
        else:
            for name, at in match_columns(opened.names, kinds).items():
                cells = opened.columns[at]
                opened.columns[at] = (
                    cells.as_codes() if kinds[name] == "numeric" else cells.as_words()
                )
            sheets, write, layout = partial(_sliced, opened, n_rows), _as_json_lines, {}
        given = options.model_dump(exclude_defaults=True, include=_ABOUT_VALUES)
        sent, n_done, warned = _styles(sheets(), kinds) | given | layout, 0, list[Notice]()
        for sheet in sheets():
            new = [w for w in sheet.warnings if w not in warned and w["code"] != "guessed_encoding"]
            warned += new
            piece, how = write(sheet), sent
            if sheet.encoding and not options.encoding:  # the service knows training's encoding
                piece = piece.decode().encode(sheet.encoding, "backslashreplace")
                how = {name: value for name, value in sent.items() if name != "encoding"}
            yield Piece(piece, how, new, n_done, min(1.0, (n_done + sheet.n_rows) / n_all))
            n_done += sheet.n_rows


def _as_csv(sheet: Sheet, delimiter: str) -> bytes:
    written = io.BytesIO()
    table = pa.table([cells.row_texts() for cells in sheet.columns], sheet.names)
    pyarrow.csv.write_csv(table, written, pyarrow.csv.WriteOptions(delimiter=delimiter))
    return written.getvalue()


def _as_json_lines(sheet: Sheet) -> bytes:
    """Numbers stay numbers, so that no decimal mark is in doubt."""
    columns = [
        map(_value, cells.row_texts().to_pylist(), cells.spread(cells.tags).tolist())
        for cells in sheet.columns
    ]
    records = (dict(zip(sheet.names, row, strict=True)) for row in zip(*columns, strict=True))
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode()


def _value(text: str, tag: int) -> Label | None:
    return as_given(text, tag) if text else None


def _sheets(text: Delimited, options: ReadOptions, n_rows: int) -> Iterator[Sheet]:
    blocks = text.body([pa.string()] * len(text.header.names))
    ahead = list(itertools.islice(blocks, 2))
    while ahead:
        ahead += itertools.islice(blocks, 1)
        # The last two blocks go together, so that a footer is judged beside the rows above it.
        if len(ahead) > 2:
            sheet = text.sheet([ahead.pop(0)], options.model_copy(update={"footer_rows": 0}))
        else:
            sheet, ahead = text.sheet(ahead, options), []
        options = options.model_copy(update={"skip_rows": 0})
        yield from _sliced(sheet, n_rows)


def _sliced(sheet: Sheet, n_rows: int) -> Iterator[Sheet]:
    for start in range(0, sheet.n_rows, n_rows):
        columns = [cells.take(slice(start, start + n_rows)) for cells in sheet.columns]
        yield Sheet(sheet.names, columns, warnings=sheet.warnings, encoding=sheet.encoding)


def _styles(sheets: Iterator[Sheet], kinds: Mapping[str, Kind]) -> dict[str, str]:
    """The options that carry a style from the pieces that show it to those that leave it open."""
    firm, open_kinds = set[tuple[Kind, str | None]](), set[Kind]()
    for sheet in sheets:
        for name, index in match_columns(sheet.names, kinds).items():
            if kinds[name] != "categorical":
                survey = survey_column(sheet.columns[index], kinds[name])
                if survey.firm:
                    firm.add((survey.kind, survey.style))
                elif survey.doubt:
                    open_kinds.add(survey.kind)
    shown = {kind: [str(style) for of, style in firm if of == kind] for kind in open_kinds}
    return {STYLE_OPTIONS[kind]: styles[0] for kind, styles in shown.items() if len(styles) == 1}
