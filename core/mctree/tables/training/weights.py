"""The weight column: how much each row matters beside the others. A row is still one case."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from mctree.messages import quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.rows import relative_weights
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places
from mctree.tables.values.spelling import fold

_NAMES_OF_COUNTS = {"n", "count", "counts", "freq", "frequency", "cases", "number"}


def read_weights(table: Table, index: int, rows: Indexes) -> Floats | None:
    """The weights of these rows, as `Rows.weights` holds them."""
    return relative_weights(read_amounts(table, index, rows, "weight"))


def read_amounts(
    table: Table, index: int, rows: Indexes, what: Literal["weight", "count"]
) -> Floats:
    column, cells = table.columns[index], table.load_cells(index)
    name, field = quote(column.name), f"{what}_column"
    if column.reading.kind != "numeric":
        found = f"holds {quote_all(column.examples[:3])}" if column.examples else "is empty"
        finding = f"Column {name} {found}, and was not read as numbers."
        raise refused(field, f"{finding} {what.capitalize()}s must be.")
    amounts = cells.spread(column.reading.measure(cells).values)[rows]
    for faulty, fault in (~np.isfinite(amounts), "has no number"), (amounts < 0, "is negative"):
        if faulty.any():
            finding = f"Column {name} {fault} in {Places().names(rows[faulty])}."
            raise refused(field, f"{finding} Every {what} must be 0 or more.")
    if len(rows) and not amounts.any():
        finding = f"Column {name} is 0 in all of {Places().names(rows)}, so they count for nothing."
        raise refused(field, finding)
    return amounts


def refuse_cross_tabulation(
    name: str, weights: Floats, columns: Iterable[Floats], labels: Indexes
) -> None:
    """Taken as weights, its counts would be a handful of cases, and every rate would be wrong."""
    if weights.max() <= 1 or (weights != np.floor(weights)).any():
        return
    if fold(name) not in _NAMES_OF_COUNTS and not _lists_each_cell_once(columns, labels):
        return
    raise refused(
        "weight_column",
        f"Column {quote(name)} looks like the counts of a cross-tabulation, which add up to "
        f"{weights.sum():,.12g} cases. As weights, they would be only {len(weights):,}. Name "
        "the counts in count_column instead. If they are weights after all, divide them by "
        "their sum.",
    )


def _lists_each_cell_once(columns: Iterable[Floats], labels: Indexes) -> bool:
    """No two rows are alike, but most differ from another in the label alone."""
    cells = np.zeros(len(labels), dtype=np.int64)
    for values in columns:
        codes = np.unique(values, return_inverse=True)[1]
        _, cells, sizes = np.unique(
            cells * len(labels) + codes, return_inverse=True, return_counts=True
        )
        if (sizes[cells] > 1).mean() < 0.5:
            return False
    return len(np.unique(cells * (labels.max() + 1) + labels)) == len(labels)
