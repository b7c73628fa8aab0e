"""Counting rows in the nodes of a given tree, exactly as the learner counts them in its own."""

import math
from typing import Any

import numpy as np

from mctree.model.arrays import Floats
from mctree.model.routing import route, values_at_tests
from mctree.model.schema import Rows
from mctree.model.tree import Tree, TreeNode

_SUM_BITS = 52


def summable_weights(weights: Floats) -> tuple[Floats, Floats]:
    """The weights and their squares, rounded up so that any sum of them is exact in any order."""
    return _on_grid(weights), _on_grid(weights * weights)


def count_rows(
    tree: Tree, train: Rows, validation: Rows | None, test: Rows | None, n_classes: int
) -> Tree:
    """The tree's tests and labels, with the counts of these labelled rows."""
    sums = {
        **_sums(tree, train, n_classes, ""),
        **_sums(tree, validation, n_classes, "validation_"),
        **_sums(tree, test, n_classes, "test_"),
    }
    fields: list[dict[str, Any]] = [
        {name: tuple(by_node[node_id]) for name, by_node in sums.items()}
        for node_id in range(len(tree.nodes))
    ]
    for node_id, asked, column in values_at_tests(tree, train.values):
        if asked.op == "in":
            present = np.unique(column[~np.isnan(column)])
            fields[node_id]["seen"] = frozenset(present.astype(int).tolist())
    return Tree(
        tuple(
            TreeNode(node.label, test=node.test, yes=node.yes, no=node.no, **counts)
            for node, counts in zip(tree.nodes, fields, strict=True)
        )
    )


def _sums(tree: Tree, rows: Rows | None, n_classes: int, prefix: str) -> dict[str, Any]:
    """[node][class], by the name of the field that holds it."""
    if rows is None or rows.labels is None or not len(rows):
        return {}
    cells = route(tree, rows.values) * n_classes + rows.labels

    def add_up(amounts: Floats | None) -> Any:
        sums = np.bincount(cells, amounts, len(tree.nodes) * n_classes).reshape(-1, n_classes)
        for node_id, node in reversed(list(enumerate(tree.nodes))):
            if node.test is not None:
                sums[node_id] = sums[node.yes] + sums[node.no]
        return sums.tolist()

    amounts: dict[str, Floats | None] = {"counts": None}
    if rows.weights is not None:
        amounts["weighted_counts"], amounts["squared_weights"] = summable_weights(rows.weights)
    return {prefix + name: add_up(amount) for name, amount in amounts.items()}


def _on_grid(amounts: Floats) -> Floats:
    step = math.ldexp(1.0, math.frexp(amounts.sum())[1] - _SUM_BITS)
    return np.asarray(np.ceil(amounts / step) * step)
