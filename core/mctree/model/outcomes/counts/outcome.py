"""An outcome that is an amount over an exposure, such as claims in years. A leaf gives a rate."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.outcomes.counts.answers import CountAnswers
from mctree.model.outcomes.counts.intervals import rate_bounds
from mctree.model.outcomes.counts.looks import CountLooks
from mctree.model.outcomes.counts.scoring import CountScorer
from mctree.model.outcomes.counts.sums import CountSums
from mctree.model.outcomes.quantity import Quantity, sum_each, weights_of
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.tree import Sums, Tree


@dataclass(frozen=True)
class Count(Quantity):
    kind: ClassVar[OutcomeKind] = "count"
    scoring = CountScorer

    exposure_column: str | None = None

    @property
    def exposure_name(self) -> str | None:
        return self.exposure_column

    def answers(self, tree: Tree, schema: Schema) -> CountAnswers:
        return CountAnswers(tree, schema)

    def looks(self, tree: Tree, schema: Schema) -> CountLooks:
        return CountLooks(tree, schema)

    def summarise(
        self, rows: Rows, members: Indexes, sizes: Indexes, values: Floats | None
    ) -> Floats:
        assert rows.target is not None
        amounts, weights = rows.target[members], weights_of(rows, members)
        exposure = np.ones(len(members)) if rows.exposure is None else rows.exposure[members]
        rates = np.divide(amounts, exposure, out=np.ones(len(members)), where=amounts > 0)
        has_amount = (amounts > 0).astype(np.float64)
        by_row = [exposure, amounts, amounts * np.log(rates), amounts * rates, has_amount]
        return np.column_stack([sum_each(weights * terms, sizes) for terms in by_row])

    def size(self, sums: Sums) -> float:
        return CountSums(*sums.target).exposure if sums.target else 0.0

    def value(self, own: Sums, root: Sums) -> float:
        """With one event more, at the overall rate, so that no rate is 0."""
        here, overall, prior = CountSums(*own.target), CountSums(*root.target), self.prior(root)
        return (here.amount + prior) / (here.exposure + prior * overall.exposure / overall.amount)

    def bounds(self, tree: Tree) -> Floats:
        """[node, (low, high)]: the rate's 95% interval."""
        return rate_bounds(tree, self.levels(tree), self.prior(tree.nodes[0].train))

    @staticmethod
    def prior(root: Sums) -> float:
        """The amount of that event: 1, unless the unit is so large that amounts are mostly less."""
        overall = CountSums(*root.target)
        return min(overall.amount / overall.rows_with_amount, 1.0)

    def differences(self, served: Self) -> list[str]:
        ours, theirs = (
            repr(c.exposure_column) if c.exposure_column else "row" for c in (self, served)
        )
        changed = [] if ours == theirs else [f"its rate is by {ours}, not by {theirs}"]
        return super().differences(served) + changed
