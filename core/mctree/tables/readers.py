"""The ways to make a table."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, BinaryIO

from mctree.errors import Invalid
from mctree.limits import Limits
from mctree.messages import notice, quote
from mctree.model.arrays import Floats
from mctree.tables.columns.inference import infer_table
from mctree.tables.columns.table import Table
from mctree.tables.formats.files import read_sheet, unpacked
from mctree.tables.formats.frames import (
    NO_LIMITS,
    cells_of,
    has_names,
    repeating_index,
    sheet_of_frame,
)
from mctree.tables.formats.json_text import JsonFile
from mctree.tables.formats.records import sheet_of_records
from mctree.tables.formats.text import Text
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import TEXT
from mctree.tables.sheet.sheet import Sheet, SizeGuard

Infer = Callable[[Sheet, ReadOptions], Table]


def read_file(
    file: BinaryIO,
    options: ReadOptions,
    limits: Limits,
    *,
    name: str | None = None,
    media_type: str | None = None,
    infer: Infer = infer_table,
) -> Table:
    """Read a seekable file of any supported format."""
    sheet = read_sheet(file, options, SizeGuard(limits), name, media_type)
    if len(sheet.names) == 1:
        message = (
            f"The file has one column, {quote(sheet.names[0])}, and a tree needs two. Check that "
            "it is a table, or set delimiter."
        )
        sheet.warnings.append(notice("one_column", message))
    return infer(sheet, options)


def read_json_upload(
    file: BinaryIO,
    limits: Limits,
    options_of: Callable[[dict[str, Any]], ReadOptions],
    infer: Infer = infer_table,
) -> Table:
    """Read JSON of any size, with the options that the members beside its records give."""
    guard = SizeGuard(limits)
    with unpacked(file, guard) as content:
        document = JsonFile(text := Text(content, None), guard)
        sheet = sheet_of_records(document.records(), guard)
    options = options_of(document.members)
    sheet.warnings[:0], sheet.encoding = text.warnings, text.encoding
    sheet.check(guard)
    return infer(sheet, options)


def read_records(
    records: list[dict[str, Any]], options: ReadOptions, limits: Limits, infer: Infer = infer_table
) -> Table:
    guard = SizeGuard(limits)
    guard.check(len(records), 0)
    sheet = sheet_of_records(records, guard)
    sheet.check(guard)
    return infer(sheet, options)


def read_frame(
    X: Any,
    y: Any = None,
    *,
    target: str = "target",
    options: ReadOptions | None = None,
    extra: Mapping[str, Floats] | None = None,
) -> Table:
    """Read a data frame, array or list of rows, with `y` as the column `target`.

    `extra` has further columns of numbers, such as weights, by name. An index that repeats becomes
    a column too, which can group the rows but is never a feature.
    """
    options = options or ReadOptions()
    sheet = sheet_of_frame(X)
    if not has_names(X):  # a bare matrix has been prepared already, so no column is left out
        pairs = zip(sheet.names, sheet.columns, strict=True)
        numeric = {name: "numeric" for name, cells in pairs if cells.is_numbers}
        options = options.model_copy(update={"kinds": numeric | options.kinds})
    for name, values in (extra or {}).items():
        sheet.names.append(name)
        sheet.columns.append(cells_of(name, values))
        options = options.model_copy(update={"kinds": options.kinds | {name: "numeric"}})
    verbatim = None
    if y is not None:
        labels = cells_of(target, y)
        if target in sheet.names:
            raise Invalid(f"X has a column {quote(target)}, the name of the target. Drop it.")
        if len(labels) != sheet.n_rows:
            raise Invalid(
                f"X and y have inconsistent numbers of samples: {sheet.n_rows} and {len(labels)}."
            )
        if (labels.tags == TEXT).all():  # scikit-learn expects the very classes of y
            labels, verbatim = replace(labels, declared="categorical"), target
        sheet.names.append(target)
        sheet.columns.append(labels)
    index = {name: cells for name, cells in repeating_index(X).items() if name not in sheet.names}
    sheet.names += index
    sheet.columns += index.values()
    sheet.check(SizeGuard(NO_LIMITS))
    table = infer_table(sheet, options, verbatim)
    return replace(
        table,
        columns=[
            replace(c, left_out="is the index") if c.name in index else c for c in table.columns
        ],
        warnings=[
            w for w in table.warnings if w.get("column") not in index or w["code"] == "identifier"
        ],
    )
