"""Evaluated rows once they are routed. Their values are then not needed, and never copied."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from mctree.model.arrays import Indexes, Mask
from mctree.model.outcomes.scorer import Scorer
from mctree.model.quality.sample import Sample, leaf_places
from mctree.model.rows import Rows
from mctree.model.tree import Tree


class Landed(NamedTuple):
    """A label is negative for a row without an outcome."""

    leaf: Indexes
    rows: Rows

    @classmethod
    def of(cls, tree: Tree, rows: Rows) -> Self:
        return cls(leaf_places(tree, rows), replace(rows, values=rows.values[:0]))

    def take(self, chosen: Mask) -> Self:
        return self if chosen.all() else type(self)(self.leaf[chosen], self.rows.take(chosen))

    @property
    def has_outcome(self) -> Mask:
        labels = self.rows.labels
        return np.zeros(len(self.leaf), np.bool_) if labels is None else labels >= 0

    def everyone(self, scorer: Scorer) -> Sample:
        """All the rows, as of one class: for what needs no outcome."""
        return Sample.of(
            replace(self.rows, labels=None), self.leaf, scorer.n_labels, scorer.tree.n_leaves
        )

    def scored(self, scorer: Scorer) -> Sample | None:
        """The rows that have an outcome, if there are any."""
        leaf, rows = self.take(self.has_outcome)
        return scorer.sample(rows, leaf) if len(leaf) else None
