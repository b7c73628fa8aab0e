"""An outcome that is a number, such as a price. A leaf predicts its mean."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.outcomes.numbers.answers import NumberAnswers
from mctree.model.outcomes.numbers.looks import NumberLooks
from mctree.model.outcomes.numbers.scoring import NumberScorer
from mctree.model.outcomes.numbers.spread import deciles, widened
from mctree.model.outcomes.quantity import Quantity, sum_each, weights_of
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.tree import Sums, Tree


class NumberSums(NamedTuple):
    """`Sums.target`, all by weight."""

    mean: float
    squared_deviations: float  # from that mean
    absolute_errors: float  # of the node's value
    low: float  # see `deciles`; users are given `Number.bounds`
    high: float


@dataclass(frozen=True)
class Number(Quantity):
    kind: ClassVar[OutcomeKind] = "number"
    scoring = NumberScorer

    def answers(self, tree: Tree, schema: Schema) -> NumberAnswers:
        return NumberAnswers(tree, schema)

    def looks(self, tree: Tree, schema: Schema) -> NumberLooks:
        return NumberLooks(tree, schema)

    def summarise(
        self, rows: Rows, members: Indexes, sizes: Indexes, values: Floats | None
    ) -> Floats:
        assert rows.target is not None
        target, weights = rows.target[members], weights_of(rows, members)
        lasts = np.cumsum(sizes) - 1
        means = sum_each(weights * target, sizes) / sum_each(weights, sizes)
        means = np.clip(means, target[lasts - sizes + 1], target[lasts])  # exact, of equal rows
        deviations = target - np.repeat(means, sizes)
        errors = deviations if values is None else target - np.repeat(values, sizes)
        sums = (sum_each(weights * terms, sizes) for terms in (deviations**2, np.abs(errors)))
        return np.column_stack([means, *sums, *deciles(target, weights, sizes, means)])

    def value(self, own: Sums, root: Sums) -> float:
        return NumberSums(*own.target).mean

    def bounds(self, tree: Tree) -> Floats:
        """[node, (low, high)], between which 80% of new rows should fall."""
        sums = [
            NumberSums(*node.train.target) if node.train.target else None for node in tree.nodes
        ]
        return widened(tree, [None if s is None else (s.low, s.mean, s.high) for s in sums])
