"""Scoring where a leaf predicts a mean: of a number, or of an amount for a unit of exposure."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.quantities.amounts import Amounts
from mctree.model.outcomes.quantities.scoring import Levels, QuantityScorer
from mctree.model.quality.intervals import Z_95
from mctree.model.quality.panels import Panel, Series
from mctree.model.quality.sample import Sample, share, sum_by
from mctree.model.quality.shapes import Assessment
from mctree.model.tree import RowSet

if TYPE_CHECKING:
    from mctree.model.outcomes.quantity import Quantity

# The first of `Sample.sums`, before the loss and an outcome's own. A level is OBSERVED over BASE.
BASE, OBSERVED, EXPECTED = range(3)

_LEAST_DIGITS = 3
# Rows that lack the rare large values understate their variance. So it is raised, if need be, to
# what it would be with so many more cases that vary as the training rows did.
_USUAL_CASES = 50


class MeanScorer(QuantityScorer):
    @property
    @abstractmethod
    def _last_place(self) -> int:
        """The exponent of the last digit that figures in the target's units are given to."""

    def spell(self, value: float, *, unit: bool = True) -> str:
        outcome = cast("Quantity", self.schema.outcome)
        amounts = Amounts(outcome.unit, outcome.percent)
        return amounts.text(value, self._last_place, _LEAST_DIGITS, unit=unit)

    @abstractmethod
    def _of_leaves(self, targets: Floats, weights: Floats, values: Floats) -> list[Floats]:
        """The sums of the same statistics, from `targets[field, leaf]` of `Sums.target`."""

    @abstractmethod
    def _sizes(self, sums: Floats) -> tuple[Floats, Floats]:
        """What the variance of OBSERVED is proportional to: as predicted, and as it turned out."""

    @abstractmethod
    def _training_dispersion(self) -> Floats:
        """By leaf: that variance for a unit of size."""

    @abstractmethod
    def _cases(self, n_rows: Floats, size: Floats, dispersion: Floats) -> Floats:
        """How many cases a variance rests on."""

    @abstractmethod
    def _ends(self, sums: Floats, dispersion: Floats, z: float) -> tuple[Floats, Floats]:
        """Of the interval of OBSERVED."""

    def stored(self, rows: RowSet) -> Sample | None:
        if (sample := Sample.stored(self.tree, rows)) is None:
            return None
        leaves = self.tree.leaf_ids
        own = (self.tree.nodes[leaves[place]].sums(rows) for place in sample.leaf.tolist())
        targets = np.array([sums.target for sums in own if sums]).T
        sums = self._of_leaves(targets, sample.weight, self.values[sample.leaf])
        return replace(sample, sums=np.array(sums))

    def levels_by(self, sample: Sample, key: Indexes, n_keys: int, z: float = Z_95) -> Levels:
        sums, n_rows = sample.sums_by(key, n_keys), sum_by(key, sample.rows, n_keys)
        of_cells, (predicted, size) = self._sizes(sample.sums)[0], self._sizes(sums)
        usual = self._training_dispersion()[sample.leaf] * share(sample.squares, sample.weight)
        dispersion = share(sum_by(key, usual * of_cells, n_keys), predicted)
        if sample.n_groups:
            bias = share(sums[OBSERVED] - sums[EXPECTED], predicted)
            errors = sample.sums[OBSERVED] - sample.sums[EXPECTED] - bias[key] * of_cells
            shown = share(sample.variance_of_sums(share(errors, sample.weight), key, n_keys), size)
            trust = 1 - _USUAL_CASES / (_USUAL_CASES + self._cases(n_rows, size, dispersion))
            dispersion = np.maximum(shown, trust * shown + (1 - trust) * dispersion)
        totals = sums[EXPECTED], sums[OBSERVED], *self._ends(sums, dispersion, z)
        return Levels(n_rows, *(share(total, sums[BASE], math.nan) for total in totals))

    def _charts(self, series: Sequence[Series]) -> list[Panel]:
        drawn = [one for one in series if one.curves["calibration"]]
        return [self._chart(drawn)] if drawn else []

    def assessment_panels(self, assessed: Assessment, scored: Sample | None) -> list[Panel]:
        return self._charts([Series(None, assessed["curves"])] if assessed["curves"] else [])


def explained(loss: Floats, of_one_leaf: Floats, scale: Floats) -> Floats:
    """The share of the loss that is gone. It has no value if the rows are all alike."""
    rounding = 1e-12
    found = 1 - share(loss, np.where(of_one_leaf > rounding * scale, of_one_leaf, 0), math.nan)
    return np.where(np.abs(found) < rounding, 0.0, found)
