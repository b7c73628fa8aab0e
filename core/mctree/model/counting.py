"""Counting rows in the nodes of a given tree, exactly as the learner counts them in its own."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.base import Outcome
from mctree.model.outcomes.quantity import by_target
from mctree.model.routing import route, values_at_tests
from mctree.model.rows import Rows
from mctree.model.tree import Sums, Tree

_SUM_BITS = 52


def summable_weights(weights: Floats) -> tuple[Floats, Floats]:
    """The weights and their squares."""
    return on_grid(weights), on_grid(weights * weights)


def count_rows(
    tree: Tree, train: Rows, validation: Rows | None, test: Rows | None, outcome: Outcome
) -> Tree:
    """The tree's tests and labels, with the counts of these labelled rows."""
    on_train = _sums(tree, train, outcome, None)
    fitted = Tree(tuple(replace(node, train=on_train[i]) for i, node in enumerate(tree.nodes)))
    values = None if train.target is None else outcome.levels(fitted)
    on_validation, on_test = (_sums(tree, rows, outcome, values) for rows in (validation, test))
    seen = {
        node_id: frozenset(np.unique(column[~np.isnan(column)]).astype(int).tolist())
        for node_id, asked, column in values_at_tests(tree, train.values)
        if asked.op == "in"
    }
    counted = Tree(
        tuple(
            replace(
                node,
                train=on_train[node_id],
                validation=on_validation.get(node_id),
                test_rows=on_test.get(node_id),
                seen=seen.get(node_id),
            )
            for node_id, node in enumerate(tree.nodes)
        )
    )
    return outcome.measured(counted, train, test)


def completed(tree: Tree, train: Rows, test: Rows | None, outcome: Outcome) -> Tree:
    """A tree of the learner, with all that its outcome keeps in a node."""
    return count_rows(tree, train, None, test, outcome) if outcome.needs_recount else tree


def _sums(
    tree: Tree, rows: Rows | None, outcome: Outcome, values: Floats | None
) -> dict[int, Sums]:
    """By node id."""
    if rows is None or rows.labels is None or not len(rows):
        return {}
    labels, rows = rows.labels, outcome.prepared(rows)
    leaf_ids, n_labels = route(tree, rows.values), outcome.n_labels
    cells = leaf_ids * n_labels + labels

    def add_up(amounts: Floats | None) -> Iterator[tuple[Any, ...]]:
        sums = np.bincount(cells, amounts, len(tree.nodes) * n_labels).reshape(-1, n_labels)
        for node_id, node in reversed(list(enumerate(tree.nodes))):
            if node.test is not None:
                sums[node_id] = sums[node.yes] + sums[node.no]
        return map(tuple, sums.tolist())

    weights = () if rows.weights is None else summable_weights(rows.weights)
    sums = dict(enumerate(map(Sums, add_up(None), *map(add_up, weights))))
    for node_id, members in () if rows.target is None else _members(tree, rows, leaf_ids):
        value = None if values is None else values[[node_id]]
        [target] = outcome.summarise(rows, members, np.array([len(members)]), value).tolist()
        sums[node_id] = sums[node_id]._replace(target=tuple(target))
    return sums


def _members(tree: Tree, rows: Rows, leaf_ids: Indexes) -> Iterator[tuple[int, Indexes]]:
    """The rows of each node that has any, in order of their target."""
    reaching: dict[int, Indexes] = {0: by_target(rows)}
    for node_id, node in enumerate(tree.nodes):
        if len(members := reaching.pop(node_id)):
            yield node_id, members
        if node.test is not None:
            is_yes = leaf_ids[members] < node.no  # nodes are in preorder
            reaching[node.yes], reaching[node.no] = members[is_yes], members[~is_yes]


def on_grid(amounts: Floats) -> Floats:
    """Rounded up, so that any sum of them is exact in any order."""
    step = math.ldexp(1.0, math.frexp(np.abs(amounts).sum())[1] - _SUM_BITS)
    return np.asarray(np.ceil(amounts / step) * step)
