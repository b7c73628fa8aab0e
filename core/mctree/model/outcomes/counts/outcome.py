"""An outcome that is an amount over an exposure, such as claims in years. A leaf gives a rate."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from mctree.model.arrays import Indexes
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.outcomes.quantity import Quantity, weights_of
from mctree.model.rows import Rows
from mctree.model.tree import Sums


class CountSums(NamedTuple):
    """`Sums.target`, all by weight. The last two give the deviance and the dispersion."""

    exposure: float
    amount: float
    amount_log_rate: float  # each row's amount, times the log of its own rate
    amount_rate: float  # and times that rate


@dataclass(frozen=True)
class Count(Quantity):
    kind: ClassVar[OutcomeKind] = "count"

    exposure_column: str | None = None

    @property
    def exposure_name(self) -> str | None:
        return self.exposure_column

    def summarise(self, rows: Rows, members: Indexes, value: float | None) -> tuple[float, ...]:
        assert rows.target is not None
        amounts, weights = rows.target[members], weights_of(rows, members)
        exposure = np.ones(len(members)) if rows.exposure is None else rows.exposure[members]
        rates = np.divide(amounts, exposure, out=np.ones(len(members)), where=amounts > 0)
        by_row = np.array([exposure, amounts, amounts * np.log(rates), amounts * rates])
        return tuple((by_row @ weights).tolist())

    def value(self, own: Sums, root: Sums) -> float:
        """With one event more, at the overall rate, so that no rate is 0."""
        here, overall = CountSums(*own.target), CountSums(*root.target)
        return (here.amount + 1) / (here.exposure + overall.exposure / overall.amount)

    def differences(self, served: Self) -> list[str]:
        ours, theirs = (
            repr(c.exposure_column) if c.exposure_column else "row" for c in (self, served)
        )
        changed = [] if ours == theirs else [f"its rate is by {ours}, not by {theirs}"]
        return super().differences(served) + changed
