"""The weight column: how much each row counts."""

import numpy as np

from mctree.messages import quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.schema import relative_weights
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places


def read_weights(table: Table, index: int, rows: Indexes) -> Floats | None:
    """The weights of these rows, as `Rows.weights` holds them."""
    column, cells = table.columns[index], table.load_cells(index)
    name = quote(column.name)
    if column.reading.kind != "numeric":
        found = f"holds {quote_all(column.examples[:3])}" if column.examples else "is empty"
        finding = f"Column {name} {found}, and was not read as numbers. Weights must be."
        raise refused("weight_column", finding)
    weights = cells.spread(column.reading.measure(cells).values)[rows]
    for faulty, fault in (~np.isfinite(weights), "has no number"), (weights < 0, "is negative"):
        if faulty.any():
            finding = f"Column {name} {fault} in {Places().names(rows[faulty])}."
            raise refused("weight_column", f"{finding} Every weight must be 0 or more.")
    if len(rows) and not weights.any():
        finding = f"Column {name} is 0 in all of {Places().names(rows)}, so they count for nothing."
        raise refused("weight_column", finding)
    return relative_weights(weights)
