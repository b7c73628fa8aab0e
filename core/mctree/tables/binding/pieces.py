"""A file to predict, cut into pieces that a service reads as it would read the whole."""

import io
import itertools
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.csv

from mctree.errors import Notice
from mctree.limits import Limits
from mctree.model.schema import Kind
from mctree.tables.binding.columns import match_columns
from mctree.tables.formats.delimited import Delimited
from mctree.tables.formats.files import open_content, unpacked
from mctree.tables.formats.frames import NO_LIMITS
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.sheet import Sheet, SizeGuard, name_columns
from mctree.tables.values.spelling import fold
from mctree.tables.values.styles import STYLE_OPTIONS, survey_column

# A quote that is never closed must still be refused before it has swallowed the file.
_ANY_LENGTH = SizeGuard(NO_LIMITS.model_copy(update={"max_cell_length": Limits().max_cell_length}))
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
    share_done: float  # of the file, with this piece


def file_pieces(
    file: BinaryIO, options: ReadOptions, kinds: Mapping[str, Kind], n_rows: int
) -> Iterator[Piece]:
    """`kinds` is the tree's columns. Only delimited text of more than `n_rows` rows is cut."""
    given = options.model_dump(exclude_defaults=True)
    with unpacked(file, _ANY_LENGTH) as content:
        text = open_content(content, options, _ANY_LENGTH, known=set(map(fold, kinds)))
        if not isinstance(text, Delimited) or (n_all := text.count_rows()) <= n_rows:
            file.seek(0)
            yield Piece(file.read(), given, [], 1.0)
            return
        # Every piece has every column, even one that is empty there.
        text.header = text.header._replace(names=name_columns(text.header.names, options)[0])
        delimiter = text.dialect.delimiter.replace(" ", "\t")
        styles = _styles(_sheets(text, options, n_rows), kinds)
        sent, n_done = styles | given | _LAYOUT | {"delimiter": delimiter}, 0
        for sheet in _sheets(text, options, n_rows):
            written = io.BytesIO()
            table = pa.table([cells.row_texts() for cells in sheet.columns], sheet.names)
            pyarrow.csv.write_csv(table, written, pyarrow.csv.WriteOptions(delimiter=delimiter))
            n_done += sheet.n_rows
            yield Piece(written.getvalue(), sent, sheet.warnings, min(1.0, n_done / n_all))


def _sheets(text: Delimited, options: ReadOptions, n_rows: int) -> Iterator[Sheet]:
    blocks = text.body([pa.string()] * len(text.header.names))
    ahead, warned = list(itertools.islice(blocks, 2)), list[Notice]()
    while ahead:
        ahead += itertools.islice(blocks, 1)
        # The last two blocks go together, so that a footer is judged beside the rows above it.
        if len(ahead) > 2:
            sheet = text.sheet([ahead.pop(0)], options.model_copy(update={"footer_rows": 0}))
        else:
            sheet, ahead = text.sheet(ahead, options), []
        options = options.model_copy(update={"skip_rows": 0})
        for start in range(0, sheet.n_rows, n_rows):
            columns = [cells.take(slice(start, start + n_rows)) for cells in sheet.columns]
            new = [warning for warning in sheet.warnings if warning not in warned]
            warned += new
            yield Sheet(sheet.names, columns, warnings=new)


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
