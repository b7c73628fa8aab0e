"""Parquet files."""

from collections.abc import Collection
from dataclasses import replace
from typing import BinaryIO

import pyarrow as pa

from mctree.errors import Malformed
from mctree.tables.formats.arrow import as_printed, cells_of_arrow, refuse_nested
from mctree.tables.formats.isolation import Allowance
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells
from mctree.tables.sheet.sheet import Sheet, name_columns


def read_parquet(
    file: BinaryIO, options: ReadOptions, guard: Allowance, known: Collection[str]
) -> Sheet:
    import pyarrow.parquet  # slow to load

    about = pyarrow.parquet.read_metadata(file)
    guard.check(about.num_rows, about.num_columns)
    groups = (about.row_group(index) for index in range(about.num_row_groups))
    guard.expect(sum(group.total_byte_size for group in groups))
    schema = about.schema.to_arrow_schema()
    fields = [field for field in schema if not field.name.startswith("__index_level_")]
    for field in fields:
        refuse_nested(field)
    names, warnings = name_columns([field.name for field in fields], options)
    # As dictionaries, a long text on every row is not written out a million times.
    leaves = range(about.num_columns)
    reader = pyarrow.parquet.ParquetFile(
        file, read_dictionary=leaves, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )
    # Parquet keeps only text as a dictionary. Of other categories, pandas leaves a note.
    notes = (schema.pandas_metadata or {}).get("columns", ())
    coded = {note["name"] for note in notes if note["pandas_type"] == "categorical"}
    loaded = (reader.read([f.name], use_threads=False).column(f.name) for f in fields)
    columns = [_cells(f, c, f.name in coded) for f, c in zip(fields, loaded, strict=True)]
    if any(len(cells) != about.num_rows for cells in columns):
        raise Malformed("The Parquet file is damaged: a column lacks rows. Save it again.")
    return Sheet(names, columns, typed=True, warnings=warnings)


def _cells(field: pa.Field, column: pa.ChunkedArray, is_coded: bool) -> Cells:
    column.validate(full=True)
    if pa.types.is_dictionary(field.type):
        saved = pa.dictionary(pa.int32(), column.type.value_type, field.type.ordered)
        return cells_of_arrow(field, column.cast(saved))
    cells = cells_of_arrow(field, as_printed(column))
    return replace(cells, declared="categorical" if is_coded else None)
