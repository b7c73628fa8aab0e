"""The files of SPSS, Stata and SAS. The gaps that they declare are read as gaps."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, BinaryIO

import pyarrow as pa

from mctree.errors import Malformed
from mctree.tables.formats.arrow import as_printed, cells_of_arrow
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, spell
from mctree.tables.sheet.sheet import Sheet, SizeGuard, name_columns


def read_statistical(
    form: str, file: BinaryIO, options: ReadOptions, guard: SizeGuard, known: Collection[str]
) -> Sheet:
    """`form` is pyreadstat's name for the format."""
    _, about = _load(form, file, options, metadataonly=True)
    row_bytes = max(1, sum(about.variable_storage_width.values()))
    # A file that gives no count of its rows has about as many as fit it.
    n_rows = about.number_rows or file.seek(0, 2) // row_bytes
    guard.check(n_rows, about.number_columns, with_margins=not about.number_rows)
    if n_rows * row_bytes > guard.limits.max_decompressed_bytes:
        raise guard.unpacks_too_far()
    most = 0 if about.number_rows else guard.limits.max_cells // max(1, about.number_columns) + 1
    data, about = _load(form, file, options, row_limit=most)
    names, warnings = name_columns([name or "" for name in data], options)
    columns = [_cells(name, data.pop(name), about) for name in list(data)]
    return Sheet(names, columns, warnings=warnings)


def _load(form: str, file: BinaryIO, options: ReadOptions, **how: Any) -> tuple[Any, Any]:
    import pyreadstat  # slow to load

    file.seek(0)
    read = getattr(pyreadstat, f"read_{form}")
    try:
        data, about = read(file, output_format="dict", encoding=options.encoding, **how)
    except MemoryError:
        raise
    except Exception as error:  # damage surfaces as any kind of error
        raise Malformed(
            f"The SPSS, Stata or SAS file cannot be read ({str(error)[:100]}). Save it again, or "
            "set encoding."
        ) from None
    return data, about


def _cells(name: str, values: list[Any], about: Any) -> Cells:
    labels, measure = about.variable_value_labels.get(name), about.variable_measure.get(name)
    present = set(values) - {None, ""} if labels else set()
    # A measurement may label a value or two, and a scale only its ends.
    if present and (present <= labels.keys() or (measure == "nominal" and present & labels.keys())):
        codes = sorted(present | labels.keys())
        codes = codes[codes.index(min(present)) : codes.index(max(present)) + 1]
        texts = {code: labels.get(code) or spell(code)[0] for code in codes}
        cells = Cells.of_values([texts.get(value) for value in values])
        levels = tuple(texts.values()) if measure == "ordinal" else ()
        return replace(cells, declared="categorical", levels=levels)
    is_single = about.readstat_variable_types[name] == "float" and float in map(type, values)
    column = pa.chunked_array([pa.array(values, pa.float32() if is_single else None)])
    return cells_of_arrow(pa.field(name, column.type), as_printed(column))
