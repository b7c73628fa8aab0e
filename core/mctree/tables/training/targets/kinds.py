"""Which kind of outcome a target is, and so who reads it."""

import numpy as np

from mctree.messages import quote, quote_all, refused
from mctree.model.outcomes.base import OutcomeKind
from mctree.options import JobOptions
from mctree.tables.columns.table import Table
from mctree.tables.training.targets.base import Target
from mctree.tables.training.targets.classes import ClassTarget
from mctree.tables.training.targets.quantities import CountTarget, NumberTarget
from mctree.tables.training.targets.times import TimeTarget

TARGETS: dict[OutcomeKind, type[Target]] = {
    "class": ClassTarget,
    "number": NumberTarget,
    "count": CountTarget,
    "time": TimeTarget,
}

_MOST_CLASSES = 10  # values of a numeric target
_MOST_IN_DOUBT = 100


def with_outcome(table: Table, options: JobOptions) -> JobOptions:
    """Resolved, and with the outcome that the target shows if they state none."""
    index = table.find(options.target, "target")
    kind = options.stated_outcome() or shown_outcome(table, index)
    if kind is None and not options.class_options():
        column = table.columns[index]
        raise refused(
            "outcome",
            f"The target {quote(column.name)} has {column.n_distinct} different whole numbers, "
            f"such as {quote_all(column.examples[:3])}. Set outcome to number if they are "
            "measurements, to count if they count events, or to class if each is a class.",
        )
    return JobOptions.parse(options.model_dump() | {"outcome": kind or "class"}).resolved()


def shown_outcome(table: Table, index: int) -> OutcomeKind | None:
    """None if the column may as well be classes as numbers."""
    column = table.columns[index]
    if column.n_distinct > _MOST_IN_DOUBT and column.name in table.warned_of("mixed_column"):
        return "number"  # whose refusal names the cells that are text
    if column.reading.kind != "numeric" or column.n_distinct <= _MOST_CLASSES:
        return "class"
    if column.n_distinct > _MOST_IN_DOUBT:
        return "number"
    values = column.reading.measure(table.load_cells(index)).values
    return "number" if (values > np.floor(values)).any() else None
