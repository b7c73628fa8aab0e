"""Finding the leaf of each row."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from mctree.model.arrays import Floats, Mask
from mctree.model.tree import SplitTest, Tree

# Below this many rows, a walk in Python beats NumPy's cost per call.
_VECTORISE_FROM = 64


def walk(tree: Tree, row: Sequence[float]) -> int:
    nodes, node_id = tree.nodes, 0
    node = nodes[0]
    while (test := node.test) is not None:
        value = row[test.feature]
        if value != value:
            yes = test.missing_goes_yes
        elif test.op == "<":
            yes = value < test.threshold
        else:
            yes = value in test.categories
        node_id = node.yes if yes else node.no
        node = nodes[node_id]
    return node_id


def route(tree: Tree, values: Floats) -> NDArray[np.intp]:
    """The leaf id of each row of `values[feature, row]`."""
    n_rows = values.shape[1]
    if n_rows < _VECTORISE_FROM:
        return np.array([walk(tree, row) for row in values.T.tolist()], dtype=np.intp)
    leaf_ids = np.empty(n_rows, dtype=np.intp)
    pending = [(0, np.arange(n_rows))]
    while pending:
        node_id, rows = pending.pop()
        node = tree.nodes[node_id]
        if node.test is None:
            leaf_ids[rows] = node_id
        elif len(rows):
            yes = goes_yes(node.test, values[node.test.feature][rows])
            pending += [(node.yes, rows[yes]), (node.no, rows[~yes])]
    return leaf_ids


def values_at_tests(tree: Tree, values: Floats) -> Iterator[tuple[int, SplitTest, Floats]]:
    """Each test, after its node's id, with the values that reach it of the feature that it asks."""
    reaching = {0: np.arange(values.shape[1])}
    for node_id, node in enumerate(tree.nodes):
        rows = reaching.pop(node_id)
        if node.test is not None:
            column = values[node.test.feature][rows]
            yes = goes_yes(node.test, column)
            reaching[node.yes], reaching[node.no] = rows[yes], rows[~yes]
            yield node_id, node.test, column


def goes_yes(test: SplitTest, column: Floats) -> Mask:
    if test.op == "missing":
        return np.isnan(column)
    yes = column < test.threshold if test.op == "<" else np.isin(column, list(test.categories))
    return yes | np.isnan(column) if test.missing_goes_yes else yes
