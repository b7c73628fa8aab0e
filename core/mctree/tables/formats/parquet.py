"""Parquet files."""

from collections.abc import Collection
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from mctree.errors import Invalid, Malformed, MctreeError
from mctree.tables.messages import quote
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import BOOLEAN, INTEGER, Cells
from mctree.tables.sheet.sheet import Sheet, SizeGuard, name_columns


def read_parquet(
    file: BinaryIO, options: ReadOptions, guard: SizeGuard, known: Collection[str]
) -> Sheet:
    import pyarrow.parquet  # slow to load

    try:
        about = pyarrow.parquet.read_metadata(file)
        guard.check(about.num_rows, about.num_columns)
        groups = (about.row_group(index) for index in range(about.num_row_groups))
        if sum(group.total_byte_size for group in groups) > guard.limits.max_decompressed_bytes:
            raise guard.unpacks_too_far()
        fields = about.schema.to_arrow_schema()
        for name in (field.name for field in fields if pa.types.is_nested(field.type)):
            raise Invalid(f"Column {quote(name)} holds lists or structures. Flatten or drop it.")
        given = [name for name in fields.names if not name.startswith("__index_level_")]
        names, warnings = name_columns(given)
        # As dictionaries, a long text on every row is not written out a million times.
        reader = pyarrow.parquet.ParquetFile(file, read_dictionary=given, pre_buffer=False)
        columns = [_cells(reader.read([name], use_threads=False).column(name)) for name in given]
    except (MctreeError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError):
        raise Malformed("The Parquet file is damaged or cut short. Send it again.") from None
    return Sheet(names, columns, typed=True, warnings=warnings)


def _cells(column: pa.ChunkedArray) -> Cells:
    column.validate(full=True)
    kind = column.type
    if pa.types.is_dictionary(kind):
        whole = column.unify_dictionaries().combine_chunks()
        texts = pa.concat_arrays([whole.dictionary.cast(pa.string()), pa.array([""])])
        codes = whole.indices.cast(pa.int32()).fill_null(len(texts) - 1).dictionary_encode()
        entries = Cells.of_texts(texts.take(codes.dictionary))
        return Cells(entries.entries, entries.tags, entries.entry_of(codes.indices.to_numpy()))
    if pa.types.is_boolean(kind):
        return Cells.of_texts(column.cast(pa.string()), BOOLEAN)
    if pa.types.is_integer(kind) and column.null_count:
        return Cells.of_texts(column.cast(pa.string()), INTEGER)
    if pa.types.is_float32(kind) or pa.types.is_decimal(kind):
        column = column.cast(pa.string()).cast(pa.float64())  # as it would be printed
    elif pa.types.is_duration(kind):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        column = pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    elif pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us"), safe=False)  # in UTC
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return Cells.of_numbers(column.to_numpy())
    return Cells.of_texts(column.cast(pa.string()))
