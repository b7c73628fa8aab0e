"""The ways to make a table."""

from typing import Any, BinaryIO

from mctree.errors import Invalid
from mctree.limits import Limits
from mctree.tables.columns.inference import infer_table
from mctree.tables.columns.table import Table
from mctree.tables.formats.files import read_sheet
from mctree.tables.formats.frames import NO_LIMITS, cells_of, has_names, sheet_of_frame
from mctree.tables.formats.records import sheet_of_records
from mctree.tables.messages import quote
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.sheet import SizeGuard


def read_file(
    file: BinaryIO,
    options: ReadOptions,
    limits: Limits,
    *,
    name: str | None = None,
    media_type: str | None = None,
) -> Table:
    """Read a seekable file of any supported format."""
    return infer_table(read_sheet(file, options, SizeGuard(limits), (name, media_type)), options)


def read_records(records: list[dict[str, Any]], options: ReadOptions, limits: Limits) -> Table:
    guard = SizeGuard(limits)
    guard.check(len(records), 0)
    sheet = sheet_of_records(records, guard)
    sheet.check(guard)
    return infer_table(sheet, options)


def read_frame(
    X: Any,
    y: Any = None,
    *,
    target: str = "target",
    options: ReadOptions | None = None,
    limits: Limits | None = None,
) -> Table:
    """Read a data frame, array or list of rows, with `y` as the column `target`."""
    options = options or ReadOptions()
    sheet = sheet_of_frame(X)
    if not has_names(X):  # a bare matrix has been prepared already, so no column is left out
        pairs = zip(sheet.names, sheet.columns, strict=True)
        numeric = {name: "numeric" for name, cells in pairs if cells.is_numbers}
        options = options.model_copy(update={"kinds": numeric | options.kinds})
    if y is not None:
        labels = cells_of(target, y)
        if target in sheet.names:
            raise Invalid(f"X has a column {quote(target)}, the name of the target. Drop it.")
        if len(labels) != sheet.n_rows:
            raise Invalid(
                f"X and y have inconsistent numbers of samples: {sheet.n_rows} and {len(labels)}."
            )
        sheet.names.append(target)
        sheet.columns.append(labels)
    sheet.check(SizeGuard(limits or NO_LIMITS))
    return infer_table(sheet, options)
