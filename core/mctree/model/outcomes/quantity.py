"""What the outcomes share whose leaves give a value, not a label."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.base import Outcome
from mctree.model.rows import Rows
from mctree.model.tree import Sums, Tree

_STRATA = 10
_LEAST_STRATUM = 10  # rows; a stratum of one row is never held out


@dataclass(frozen=True)
class Quantity(Outcome):
    label: str | None = None  # the target's name in explanations
    unit: str | None = None
    percent: bool = False  # its cells were written as 45%, and are held as 0.45

    @property
    def n_labels(self) -> int:
        return 1

    def strata(self, rows: Rows) -> Indexes:
        assert rows.target is not None
        n_strata = np.clip(len(rows) // _LEAST_STRATUM, 2, _STRATA)
        cuts = np.quantile(rows.target, np.arange(1, n_strata) / n_strata)
        return np.searchsorted(np.unique(cuts), rows.target)

    @abstractmethod
    def value(self, own: Sums, root: Sums) -> float:
        """Of a node that has training rows."""

    @abstractmethod
    def bounds(self, tree: Tree) -> Floats:
        """[node, (low, high)], around each node's value."""

    def levels(self, tree: Tree) -> Floats:
        """A node without training rows has the value of the nearest one above it that has some."""
        values, root = np.empty(len(tree.nodes)), tree.nodes[0].train
        for node_id, node in enumerate(tree.nodes):
            if node.train.target:
                values[node_id] = self.value(node.train, root)
            if node.test is not None:
                values[[node.yes, node.no]] = values[node_id]
        return values

    def differences(self, served: Self) -> list[str]:
        if None in (self.unit, served.unit) or self.unit == served.unit:
            return []
        return [f"its unit is {self.unit!r}, not {served.unit!r}"]


def weights_of(rows: Rows, members: Indexes) -> Floats:
    return np.ones(len(members)) if rows.weights is None else rows.weights[members]


def by_target(rows: Rows) -> Indexes:
    """The rows' indexes, least target first."""
    assert rows.target is not None
    return np.argsort(rows.target, kind="stable")


def sum_each(by_member: Floats, sizes: Indexes) -> Floats:
    """Over each node's members, along the last axis."""
    return np.add.reduceat(by_member, np.cumsum(sizes) - sizes, axis=-1)
