"""Test rows that come after all the training rows, by the job's `order_column`."""

import numpy as np

from mctree.errors import Notice
from mctree.messages import counted, notice, percent, quote, quote_all, refused
from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.explain.wording import ordered_value
from mctree.model.schema import Feature
from mctree.settled import Settled
from mctree.tables.columns.table import Table
from mctree.tables.sheet.sheet import Places

_UNEVEN = 1.5  # times more, or fewer, test rows than were asked for


class Timeline:
    def __init__(self, table: Table, index: int) -> None:
        column, cells = table.columns[index], table.load_cells(index)
        self._name, self._reading = column.name, column.reading
        if column.reading.kind == "categorical":
            found = f"holds {quote_all(column.examples[:3])}" if column.examples else "is empty"
            finding = f"Column {quote(column.name)} {found}, and was not read as dates or numbers."
            raise refused("order_column", f"{finding} Write it as 2024-03-31, or as 202403.")
        self._moments: Floats = cells.spread(column.reading.measure(cells).values)

    def dated(self, cases: Indexes) -> tuple[Indexes, list[Notice]]:
        """A row of unknown time could be later than the test rows, so no tree learns from it."""
        is_dated = np.isfinite(self._moments[cases])
        if len(np.unique(self._moments[cases[is_dated]])) < 2:
            finding = f"Column {quote(self._name)} has fewer than two values, so no row is later."
            raise refused("order_column", finding)
        if is_dated.all():
            return cases, []
        rows = np.unique(cases[~is_dated])
        which = f"{counted(len(rows), 'row')} with no value in {quote(self._name)}"
        message = f"Left out {which}, which cannot be put in order: {Places().names(rows)}."
        return cases[is_dated], [notice("rows_without_order", message, self._name)]

    def sides(
        self, cases: Indexes, groups: Indexes | None, fraction: float
    ) -> tuple[Mask, Mask, list[Notice]]:
        """Which cases are training rows, and which test rows. Equal values stay together."""
        moments = self._moments[cases]
        values, sizes = np.unique(moments, return_counts=True)
        n_later = len(cases) - np.cumsum(sizes)[:-1]
        is_late = moments > values[np.argmin(np.abs(n_later - fraction * len(cases)))]
        warnings, n_late = [], int(is_late.sum())
        if not 1 / _UNEVEN <= n_late / max(fraction * len(cases), 1) <= _UNEVEN:
            message = (
                f"Rows with the same {quote(self._name)} stay together, so the latest "
                f"{percent(n_late / len(cases))} of rows are held out, not {percent(fraction)}."
            )
            warnings.append(notice("uneven_test_rows", message, self._name))
        if groups is None:
            return ~is_late, is_late, warnings
        # Leaving out their earlier rows instead would train only on those who never came back.
        returning = is_late & np.isin(groups, groups[~is_late])
        finding = (
            f"{returning.sum():,} of the latest {counted(n_late, 'row')} belong to a person or "
            "group that has earlier rows too, or are copies of such rows"
        )
        advice = "To test on those who return too, set group_column to false."
        if returning.sum() == n_late:
            raise refused("order_column", f"{finding}, so none is left to test on. {advice}")
        if returning.any():
            message = f"{finding}. They would flatter the trees, so they were left out. {advice}"
            warnings.append(notice("returning_groups", message, self._name))
        return ~is_late, is_late & ~returning, warnings

    def start(self, rows: Indexes) -> float | str:
        """The earliest value of these rows, as JSON holds it."""
        as_feature = Feature(self._name, self._reading.kind, reading=self._reading.to_json())
        return ordered_value(as_feature, float(self._moments[rows].min()))


def start_of_test_rows(table: Table, settled: Settled) -> float | str | None:
    name, rows = settled.options.order_column, settled.split.test
    if name is None or not len(rows):
        return None
    return Timeline(table, table.find(name, "order_column")).start(rows)
