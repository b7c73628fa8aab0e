"""An outcome that is a number, such as a price. A leaf predicts its mean."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from mctree.model.arrays import Indexes
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.outcomes.quantity import Quantity, weights_of
from mctree.model.rows import Rows
from mctree.model.tree import Sums, Tree

_ENDS = (0.1, 0.9)


class NumberSums(NamedTuple):
    """`Sums.target`, all by weight."""

    mean: float
    squared_deviations: float  # from that mean
    absolute_errors: float  # of the node's value
    low: float
    high: float


@dataclass(frozen=True)
class Number(Quantity):
    kind: ClassVar[OutcomeKind] = "number"

    def summarise(self, rows: Rows, members: Indexes, value: float | None) -> tuple[float, ...]:
        assert rows.target is not None
        target, weights = rows.target[members], weights_of(rows, members)
        mean = float(np.average(target, weights=weights))
        errors = np.abs(target - (mean if value is None else value))
        low, high = np.quantile(target, _ENDS, weights=weights, method="inverted_cdf").tolist()
        return mean, float(weights @ (target - mean) ** 2), float(weights @ errors), low, high

    def value(self, own: Sums, root: Sums) -> float:
        return NumberSums(*own.target).mean

    def bounds(self, tree: Tree, node_id: int) -> tuple[float, float]:
        """Between which 80% of new rows should fall."""
        own = NumberSums(*(tree.nodes[node_id].train.target or tree.nodes[0].train.target))
        return own.low, own.high
