"""Rows with outcomes, reduced to what metrics and their intervals need: sums by leaf."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mctree.model.arrays import Floats, Indexes
from mctree.model.routing import route
from mctree.model.rows import Rows
from mctree.model.tree import RowSet, Tree

# More groups than this are pooled at random. Pools are as independent as groups, and far fewer.
_MAX_POOLS = 1000


def leaf_places(tree: Tree, rows: Rows) -> Indexes:
    """Here a leaf is known by its place in `Tree.leaf_ids`."""
    places: Indexes = np.cumsum([node.test is None for node in tree.nodes]) - 1
    return places[route(tree, rows.values)]


def stored_sums(tree: Tree, rows: RowSet, power: int = 1) -> list[Sequence[float]] | None:
    """[leaf][class]: the sum of the rows' weights to this power. None if there are no such rows."""
    root = tree.nodes[0].sums(rows)
    if root is None or not root.n:
        return None
    leaves = (node.sums(rows) for node in tree.nodes if node.test is None)
    return [(sums.rows, sums.weights, sums.squares)[power] or sums.rows for sums in leaves if sums]


@dataclass(frozen=True)
class Sample:
    """Each array has an item for each *cell*: the rows of one pool of groups, class and leaf.

    An outcome without classes has one class here, and its own statistics in `sums`.
    """

    n_classes: int
    n_leaves: int
    n_groups: int  # 0 where rows are independent, and all in pool 0
    pool: Indexes
    actual: Indexes
    leaf: Indexes
    rows: Floats
    weight: Floats
    squares: Floats
    sums: Floats = field(default_factory=lambda: np.empty((0, 0)))  # [statistic, cell], by weight

    @classmethod
    def stored(cls, tree: Tree, rows: RowSet) -> Self | None:
        """The rows that the tree's nodes count."""
        if stored_sums(tree, rows) is None:
            return None
        sums = np.array([stored_sums(tree, rows, power) for power in range(3)], dtype=np.float64)
        actual, leaf = np.nonzero(sums[0].T)
        _, n_leaves, n_classes = sums.shape
        counts, weight, squares = sums[:, leaf, actual]
        pool = np.zeros_like(leaf)
        return cls(n_classes, n_leaves, 0, pool, actual, leaf, counts, weight, squares)

    @classmethod
    def of(
        cls,
        rows: Rows,
        leaf: Indexes,
        n_classes: int,
        n_leaves: int,
        statistics: Sequence[Floats] = (),
    ) -> Self:
        """`rows` fell in `leaf`. Rows without labels all count as class 0.

        Each of the `statistics` has a number for every row, already weighted.
        """
        keys, n_groups = leaf.astype(np.intp), 0
        if rows.labels is not None:
            keys += rows.labels * np.intp(n_leaves)
        if rows.groups is not None:
            numbers = np.unique(rows.groups)
            n_groups = len(numbers)
            pools = np.random.default_rng(0).permutation(n_groups) % _MAX_POOLS
            keys += (pools * n_classes * n_leaves)[np.searchsorted(numbers, rows.groups)]
        cells, counts = np.unique(keys, return_counts=True)
        weight = squares = real = counts.astype(np.float64)
        cell_of = np.searchsorted(cells, keys)
        sums = np.array([sum_by(cell_of, statistic) for statistic in statistics])
        if rows.weights is not None:
            weight, squares = sum_by(cell_of, rows.weights), sum_by(cell_of, rows.weights**2)
        pool, actual, leaf = np.unravel_index(cells, (_MAX_POOLS, n_classes, n_leaves))
        return cls(n_classes, n_leaves, n_groups, pool, actual, leaf, real, weight, squares, sums)

    def merged(self, into: Indexes, n_leaves: int) -> Self:
        """The same rows, had each leaf been `into[leaf]`. Merge by label for a confusion matrix."""
        shape = (_MAX_POOLS, self.n_classes, n_leaves)
        keys = np.ravel_multi_index((self.pool, self.actual, into[self.leaf]), shape)
        cells, cell_of = np.unique(keys, return_inverse=True)
        pool, actual, leaf = np.unravel_index(cells, shape)
        rows, weight, squares = (
            sum_by(cell_of, amounts) for amounts in (self.rows, self.weight, self.squares)
        )
        return type(self)(
            self.n_classes, n_leaves, self.n_groups, pool, actual, leaf, rows, weight, squares
        )

    @property
    def n_rows(self) -> int:
        return int(self.rows.sum())

    @property
    def is_weighted(self) -> bool:
        return not np.array_equal(self.rows, self.weight)

    def counts(self) -> NDArray[np.int64]:
        """[class, leaf]: real rows."""
        return self._by_class_and_leaf(self.rows).astype(np.int64)

    def table(self) -> Floats:
        """[class, leaf]: weights."""
        return self._by_class_and_leaf(self.weight)

    def sums_by(self, key: Indexes, n_keys: int) -> Floats:
        """[statistic, key], where `key` has an item for each cell."""
        return np.array([sum_by(key, statistic, n_keys) for statistic in self.sums])

    def effective_units(self) -> float:
        """Kish's number of equal rows, or of equal groups if there are any."""
        if not self.n_groups:
            return float(self.weight.sum() ** 2 / self.squares.sum())
        by_pool = sum_by(self.pool, self.weight)
        return float(by_pool.sum() ** 2 / (by_pool @ by_pool) * self.n_groups / len(by_pool))

    def variance_of_sums(self, value: Floats, key: Indexes, n_keys: int) -> Floats:
        """For each key, that of the weighted sum of `value`, which has a mean of 0 there."""
        if not self.n_groups:
            return sum_by(key, self.squares * value**2, n_keys)
        by_pool = sum_by(self.pool * n_keys + key, self.weight * value, _MAX_POOLS * n_keys)
        return np.asarray((by_pool.reshape(-1, n_keys) ** 2).sum(axis=0))

    def _by_class_and_leaf(self, amounts: Floats) -> Floats:
        cells = self.actual * self.n_leaves + self.leaf
        return sum_by(cells, amounts, self.n_classes * self.n_leaves).reshape(-1, self.n_leaves)


def sum_by(key: Indexes, amounts: Floats, n_keys: int = 0) -> Floats:
    return np.bincount(key, amounts, n_keys).astype(np.float64, copy=False)


def defined(figure: Floats | float) -> float | None:
    return None if math.isnan(figure) else float(figure)


def share(part: Any, whole: Any, of_nothing: float = 0.0) -> Floats:
    shares = np.full(np.broadcast(part, whole).shape, of_nothing)
    return np.asarray(np.divide(part, whole, out=shares, where=np.greater(whole, 0)))
