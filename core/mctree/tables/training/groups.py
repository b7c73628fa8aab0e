"""The group column: which rows belong to one person."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mctree.tables.columns.table import Table
from mctree.tables.values.reading import GAP


def group_keys(table: Table, index: int) -> tuple[list[str], NDArray[np.integer]]:
    """The groups' names, comparable between tables, and for each row an index into them or GAP."""
    reading, cells = table.columns[index].reading, table.load_cells(index)
    if reading.kind == "categorical":
        column = reading.categorise(cells)
        return column.keys, column.key_of_row()
    # A stray word among numbers still names somebody.
    column = replace(reading, gap_words=table.missing_values_of(index)).categorise(cells)
    values = reading.measure(column.cells).values
    merged: dict[str, int] = {}
    codes = [
        GAP
        if key == GAP
        else merged.setdefault(
            column.keys[key] if np.isnan(value) else repr(value).removesuffix(".0"), len(merged)
        )
        for key, value in zip(column.key_of_entry.tolist(), values.tolist(), strict=True)
    ]
    return list(merged), column.cells.spread(np.array(codes, dtype=np.int32))


def read_groups(table: Table, index: int) -> NDArray[np.int32]:
    """Groups numbered in order of appearance. A row without a group is a group of its own."""
    keys, codes = group_keys(table, index)
    codes = np.where(codes == GAP, len(keys) + np.arange(len(codes)), codes)
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int32)[inverse]
