"""A column's values and how often each occurs, for a form that offers classes or levels."""

import numpy as np
from typing_extensions import TypedDict

from mctree.model.explain.wording import ordered_value
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.rows import Label
from mctree.tables.columns.table import Table
from mctree.tables.training.features import code_alone
from mctree.tables.training.targets.kinds import shown_outcome

MAX_VALUES = 250


class ValueCount(TypedDict):
    value: Label
    n: int


class ColumnValues(TypedDict):
    """The commonest values, commonest first, or a scale's levels in their order.

    There are at most 250. `outcome` is what a job with this target would choose, or null if it
    would ask.
    """

    items: list[ValueCount]
    ordered: bool
    n_distinct: int
    outcome: OutcomeKind | None


def column_values(table: Table, name: str) -> ColumnValues:
    index = table.find(name, "column")
    coded = code_alone(table, index, np.arange(table.n_rows))
    feature = coded.feature
    values, counts = np.unique(coded.values[~np.isnan(coded.values)], return_counts=True)
    shown = np.argsort(-counts, kind="stable")[:MAX_VALUES]
    items: list[ValueCount] = [
        {
            "value": feature.categories[int(values[place])]
            if feature.kind == "categorical"
            else ordered_value(feature, float(values[place])),
            "n": int(counts[place]),
        }
        for place in (np.sort(shown) if feature.ordered else shown)
    ]
    return {
        "items": items,
        "ordered": feature.ordered,
        "n_distinct": len(values),
        "outcome": shown_outcome(table, index),
    }
