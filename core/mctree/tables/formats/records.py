"""Records, each a mapping of column name to value, as a sheet."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from mctree.errors import Invalid
from mctree.messages import quote
from mctree.tables.read_options import ReadOptions
from mctree.tables.sheet.cells import Cells, NotACell
from mctree.tables.sheet.sheet import Places, Sheet, SizeGuard, name_columns

RECORDS = Places("record")
_BATCH = 4096


def sheet_of_records(records: Iterable[Any], guard: SizeGuard) -> Sheet:
    parts: dict[str, list[Cells]] = {}
    n_rows = 0
    remaining = iter(records)
    while batch := list(itertools.islice(remaining, _BATCH)):
        names: dict[str, Any] = dict.fromkeys(parts)
        for row, record in enumerate(batch, n_rows):
            if not isinstance(record, dict):
                raise not_a_record(row)
            names.update(record)
        guard.check(n_rows + len(batch), len(names))
        for name in names:
            if name not in parts:
                parts[name] = [Cells.of_numbers(np.full(n_rows, np.nan))] if n_rows else []
            try:
                parts[name].append(Cells.of_values([record.get(name) for record in batch]))
            except NotACell as error:
                raise not_a_value(n_rows + error.row, name) from None
        n_rows += len(batch)
    unique_names, warnings = name_columns([str(name) for name in parts], ReadOptions())
    columns = [Cells.joined(parts.pop(name)) for name in list(parts)]
    return Sheet(unique_names, columns, RECORDS, typed=True, warnings=warnings)


def not_a_record(row: int) -> Invalid:
    return Invalid(
        f'Record {row + 1} is not an object. Write each record like {{"age": 31}}.',
        field=f"records.{row}",
    )


def not_a_value(row: int, name: str) -> Invalid:
    return Invalid(
        f"Field {quote(name)} of record {row + 1} is a list or an object. Give each field one "
        "string, number, boolean or null.",
        field=f"records.{row}.{name}",
    )
