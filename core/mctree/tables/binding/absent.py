"""Refusing rows whose label would rest on a column that was left out or misspelt."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mctree.errors import Invalid, suggest
from mctree.messages import quote, quote_all
from mctree.model.arrays import Floats, Indexes
from mctree.model.routing import route
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.tables.values.spelling import fold

_COMPARISONS = 2000  # of names, which is slow; past them, any unknown name may be the misspelt one
_NAME_LENGTH = 60


def lacks_columns(absent: Sequence[str], unknown: Sequence[str]) -> Invalid:
    return Invalid(
        f"The table has no column {quote_all(absent)}, which the tree tests."
        f"{suggest(absent[0], unknown)} Add it or mend its name. To take it as missing, "
        "set allow_absent_columns.",
        field="allow_absent_columns",
    )


def refuse_misspelt(
    tree: Tree,
    schema: Schema,
    values: Floats,
    unknown: Mapping[str, Indexes],
    is_meant: Callable[[int, int, str], bool],
) -> None:
    """Refuse a record with a gap on its path, and an unknown field that is named like that column.

    `unknown` has the rows of each such field. `is_meant` takes a row, the feature and the field,
    and says whether the record shows that it means the gap.
    """
    gaps = {i: gap for i in tree.tested_features if (gap := np.isnan(values[i])).any()}
    if not gaps:
        return
    leaf_ids, paths, n_compared = route(tree, values), tree.paths(), 0
    for index, gap in gaps.items():
        below = [leaf for leaf, path in paths.items() if any(s.test.feature == index for s in path)]
        needy, column = gap & np.isin(leaf_ids, below), schema.features[index].name
        for name, rows in unknown.items():
            if not len(rows := rows[needy[rows]]):
                continue
            if (n_compared := n_compared + 1) <= _COMPARISONS and not _are_alike(name, column):
                continue
            for row in (row for row in rows.tolist() if not is_meant(row, index, name)):
                raise Invalid(
                    f"Record {row + 1} has no {quote(column)}, which its path through the tree "
                    f"needs, but has {quote(name)}, which training had not. Mend the name, or give "
                    f"{quote(column)} as null if it is missing, or set allow_absent_columns.",
                    field=f"records.{row}.{name}",
                )


def _are_alike(name: str, column: str) -> bool:
    name, column = fold(name)[:_NAME_LENGTH], fold(column)[:_NAME_LENGTH]
    is_part = min(len(name), len(column)) > 2 and (name in column or column in name)
    return is_part or bool(suggest(name, [column]))
