"""Which rows of a table are cases, and how many each is."""

import numpy as np

from mctree.limits import Limits, over_limit
from mctree.messages import quote, refused
from mctree.model.arrays import Indexes
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places
from mctree.tables.training.weights import read_amounts


def cases_of(
    table: Table,
    count_column: int | None,
    weight_column: int | None,
    rows: Indexes | None = None,
    limits: Limits | None = None,
) -> Indexes:
    """Each of the rows as often as its count says, without those of weight 0."""
    rows = np.arange(table.n_rows) if rows is None else rows
    if weight_column is not None:
        rows = rows[read_amounts(table, weight_column, rows, "weight") > 0]
    if count_column is None:
        return rows
    counts = read_amounts(table, count_column, rows, "count")
    name = quote(table.columns[count_column].name)
    if (broken := counts != np.floor(counts)).any():
        finding = f"Column {name} is not a whole number in {Places().names(rows[broken])}."
        raise refused("count_column", f"{finding} For weights, set weight_column instead.")
    limits, total = limits or Limits(), float(counts.sum())
    for limit, size in ("max_rows", total), ("max_cells", total * (len(table.columns) - 1)):
        if size > getattr(limits, limit):
            raise over_limit(limits, limit, f"The counts in {name} add up to {total:,.12g} rows")
    return np.repeat(rows, counts.astype(np.intp))
