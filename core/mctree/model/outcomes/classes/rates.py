"""A leaf's class probabilities. Stored trees depend on this formula, so it never changes."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from mctree.model.arrays import Floats
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import Tree, TreeNode

T = TypeVar("T")


def smoothed_rates(tree: Tree, node_id: int) -> list[float]:
    """The node's rates after adding one row, shared out as the classes are at the root."""
    counts = _effective_counts(tree.nodes[node_id])
    n_rows = sum(counts) + 1
    return [(n + added) / n_rows for n, added in zip(counts, added_row(tree), strict=True)]


def node_rates(tree: Tree) -> Floats:
    """[node, class]: `smoothed_rates` of every node."""
    counts = [_effective_counts(node) for node in tree.nodes]
    n_rows = np.array([sum(of_node) + 1 for of_node in counts])
    return np.asarray(np.add(counts, added_row(tree)) / n_rows[:, None])


def by_class(schema: Schema, figures: Sequence[T]) -> dict[str, T]:
    return dict(zip(map(label_key, classes_of(schema).labels), figures, strict=True))


def added_row(tree: Tree) -> list[float]:
    """The root's own rates, given a row per class so that no probability is ever zero."""
    overall = _effective_counts(tree.nodes[0])
    n_overall = sum(overall) + len(overall)
    return [(count + 1) / n_overall for count in overall]


def _effective_counts(node: TreeNode) -> Sequence[float]:
    """The node's effective rows, shared among the classes by weight."""
    if node.train.squares is None or not (squares := sum(node.train.squares)):
        return node.train.by_weight
    rows_per_weight = node.train.weight / squares
    return [weight * rows_per_weight for weight in node.train.by_weight]
