"""Where 80% of a node's new rows should fall. Stored trees depend on this, so it never changes."""

from collections.abc import Sequence

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.quantity import sum_each
from mctree.model.tree import Tree

_TAIL = 0.1
# A decile is the mean of a window of the sorted rows, so that it is no one person's value.
_WINDOW_SHARE = 0.04
_WINDOW_ROWS = 3
_WINDOW_HEAVIEST_ROWS = 2
# A search picks leaves that look narrow, and few rows show little of their spread.
_PARENT_ROWS = 3.0  # a node's spread moves toward its parent's wider one, as by so many rows
_WIDENING_ROWS = 1.0  # and grows by this over its number of rows
# In a few rows, a window lies well inside the decile. The cube of this over the rows makes up for
# it, as it would take for normal rows.
_WINDOW_SHORTFALL_ROWS = 5.8
_CONSTANT_ROWS = 10  # so many equal rows show that a node has no spread


def deciles(target: Floats, weights: Floats, sizes: Indexes, means: Floats) -> Floats:
    """[(first, last), node], from each node's rows in turn, sorted by target."""
    ends = np.cumsum(sizes)
    starts, totals = ends - sizes, sum_each(weights, sizes)
    # Each node takes up a length of 1, so that none is lost beside a heavier one.
    shares = weights / np.repeat(totals, sizes)
    reached = np.concatenate([[0.0], np.cumsum(shares)])
    area = np.concatenate([[0.0], np.cumsum(shares * (target - np.repeat(means, sizes)))])
    heaviest = np.maximum.reduceat(shares, starts)
    width = np.maximum(_WINDOW_ROWS / sizes, _WINDOW_HEAVIEST_ROWS * heaviest)
    width = np.clip(width, _WINDOW_SHARE, 1.0)
    # A new row falls under the k-th of n with a chance of k / (n + 1).
    outer = np.clip((_TAIL * (sizes + 1) - 0.5) / sizes - width / 2, 0.0, 1 - width)
    opens = reached[starts] + np.array([outer, 1 - outer - width])
    closes = opens + width
    found = means + (np.interp(closes, reached, area) - np.interp(opens, reached, area)) / width
    # A window of equal values gives that value exactly.
    first, last = (
        target[np.clip(np.searchsorted(reached, edge) - 1, starts, ends - 1)]
        for edge in (opens + 1e-9, closes - 1e-9)
    )
    return np.asarray(np.clip(found, first, last))


def widened(tree: Tree, own: Sequence[tuple[float, float, float] | None]) -> Floats:
    """[node, (low, high)], from the deciles around the mean of each node that has training rows."""
    bounds, above = np.empty((len(own), 2)), np.zeros((len(own), 2))
    is_never_negative = own[0] is not None and own[0][0] >= 0
    for node_id, (node, of_node) in enumerate(zip(tree.nodes, own, strict=True)):
        spread = above[node_id]
        if of_node is not None:
            low, mean, high = min(of_node[:2]), of_node[1], max(of_node[1:])
            spread, n_rows = np.array([mean - low, high - mean]), node.train.effective_rows
            lacking = np.maximum(above[node_id] - spread, 0.0)
            extra = (_PARENT_ROWS * lacking + _WIDENING_ROWS * spread) / (n_rows + _PARENT_ROWS)
            extra += spread * min(_WINDOW_SHORTFALL_ROWS / n_rows, 1.5) ** 3
            if low == high and n_rows >= _CONSTANT_ROWS:
                extra[:] = 0.0
            floor = 0.0 if is_never_negative and low >= 0 else -np.inf
            bounds[node_id] = max(low - extra[0], floor), high + extra[1]
        if node.test is not None:
            bounds[[node.yes, node.no]], above[[node.yes, node.no]] = bounds[node_id], spread
    return bounds
