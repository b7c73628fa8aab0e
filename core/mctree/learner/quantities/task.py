"""Tasks whose outcome is a number or a count, as the two slots of a row's statistics.

Each slot has a mean of 1, so that all the mass fits a histogram's cell, and the overall value is 1.
"""

import math
from abc import abstractmethod
from concurrent.futures import Executor
from functools import partial
from typing import ClassVar

import numpy as np

from mctree.learner.kernels.arrays import AMOUNT, SIZE, BinnedTable, Criterion, Floats, Ints
from mctree.learner.kernels.criterion import POISSON, SQUARED
from mctree.learner.quantities.targets import CountTargets, NumberTargets
from mctree.learner.task import Observed, Task
from mctree.learner.teacher.targets import Targets
from mctree.learner.tuning import COUNTS, NUMBERS, SEARCH, QuantityTuning
from mctree.messages import quote, rough
from mctree.model.candidates import Observer
from mctree.model.counting import on_grid
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.counts.sums import CountSums
from mctree.model.schema import Problem
from mctree.options import JobOptions


class QuantityTask(Task):
    loss: ClassVar[int]
    tuning: ClassVar[QuantityTuning]

    def __init__(
        self, problem: Problem, options: JobOptions, observer: Observer, pool: Executor
    ) -> None:
        super().__init__(problem, options, observer, pool)
        assert self.train.target is not None
        weights = np.ones(self.n_rows) if self.weights is None else self.weights
        sizes, amounts = (weights * slot for slot in self._slots(self.train.target))
        self.sizes, self.amounts = sizes / sizes.mean(), amounts / (amounts.mean() or 1.0)
        self.table = self._with_masses(self.table)
        # Of the single leaf.
        self.total_loss = max(
            float(
                self.table.loss_offsets.sum() + self.losses(self.n_rows, self.amounts.sum(), 1.0)
            ),
            0.0,
        )
        # The variance of a row's amount about the overall value, in effective rows.
        spread = float(np.mean(self._squared_residuals(weights)))
        self.dispersion = spread * self.n_rows / self.root.train.effective_rows or 1.0

    def criterion(self, *, is_greedy: bool = False) -> Criterion:
        ones = np.ones(2)
        criterion = Criterion(self.loss, self.loss, np.zeros((2, 2)), ones, ones, ones, AMOUNT)
        return criterion._replace(
            labels_matter=False,
            smoothing=self._smoothing(),
            quarter_best_priority=0.0 if is_greedy else SEARCH.quarter_best_priority,
            other_cut_priority=0.0 if is_greedy else SEARCH.other_cut_priority,
        )

    def influence(self) -> Floats:
        """Its size, or more if its amount is unusually far from the overall value."""
        distances = np.abs(self.amounts - self.sizes)
        return np.asarray(np.maximum(self.sizes, distances / (distances.mean() or 1.0)))

    def with_offsets(self, table: BinnedTable) -> BinnedTable:
        """So that a row has no loss in a leaf of its own value."""
        sizes, amounts = (table.statistics[m].astype(float) for m in ("first_mass", "second_mass"))
        values = np.divide(amounts, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
        return table._replace(loss_offsets=on_grid(-self.losses(sizes, amounts, values)))

    @abstractmethod
    def losses(self, sizes: Floats | float, amounts: Floats, values: Floats | float) -> Floats:
        """As in `kernels.criterion`, without the offsets."""

    @abstractmethod
    def targets(self, noise: float) -> Targets:
        """`noise` is the dispersion that a tree leaves."""

    @abstractmethod
    def values(self, means: Floats) -> Floats:
        """A teacher's, on the scale of the slots."""

    @abstractmethod
    def _slots(self, target: Floats) -> tuple[Floats, Floats]:
        """Each row's size and amount, before its weight."""

    def _smoothing(self) -> float:
        return 0.0

    def _squared_residuals(self, weights: Floats) -> Floats:
        residuals = (self.amounts - self.sizes) ** 2
        return np.asarray(residuals / np.where(weights > 0, weights, np.inf))

    def _target_codes(self) -> Ints:
        assert self.train.target is not None
        return np.unique(self.train.target, return_inverse=True)[1].astype(np.int64)

    def _with_masses(self, table: BinnedTable) -> BinnedTable:
        statistics, step = table.statistics.copy(), table.mass_step
        statistics["first"], statistics["second"] = SIZE, AMOUNT
        statistics["first_mass"] = np.ceil(self.sizes / step) * step  # no amount without a size
        statistics["second_mass"] = np.rint(self.amounts / step) * step
        real = np.column_stack([on_grid(self.sizes), on_grid(self.amounts)])
        return self.with_offsets(table._replace(statistics=statistics, real_masses=real))


class NumberTask(QuantityTask):
    loss, tuning = SQUARED, NUMBERS

    def losses(self, sizes: Floats | float, amounts: Floats, values: Floats | float) -> Floats:
        return np.asarray(values * (sizes * values - 2 * amounts))

    def targets(self, noise: float) -> Targets:
        weights = self.sizes * self.root.train.effective_rows / self.n_rows
        amounts = (self.amounts - self.sizes) * self.root.train.effective_rows / self.n_rows
        return NumberTargets(self._target_codes(), weights, amounts / self._deviation())

    def values(self, means: Floats) -> Floats:
        return np.maximum(1 + means * self._deviation(), 0.0)

    def _slots(self, target: Floats) -> tuple[Floats, Floats]:
        return np.ones(self.n_rows), target - target.min()

    def _deviation(self) -> float:
        return math.sqrt(self.total_loss / self.n_rows) or 1.0


class CountTask(QuantityTask):
    loss, tuning = POISSON, COUNTS

    def losses(self, sizes: Floats | float, amounts: Floats, values: Floats | float) -> Floats:
        return np.asarray(sizes * values - amounts * np.log(np.maximum(values, 1e-300)))

    def targets(self, noise: float) -> Targets:
        return CountTargets(self._target_codes(), self.sizes / noise, self.amounts / noise)

    def values(self, means: Floats) -> Floats:
        return means

    def _slots(self, target: Floats) -> tuple[Floats, Floats]:
        exposure = self.train.exposure
        return np.ones(self.n_rows) if exposure is None else exposure, target

    def _smoothing(self) -> float:
        total = CountSums(*self.root.train.target).amount
        return Count.prior(self.root.train) * self.n_rows / total


def observed_values(problem: Problem) -> Observed:
    rows, name = problem.train, quote(problem.schema.target)
    assert rows.target is not None
    form = partial(rough, digits=3)
    if (exposure := rows.exposure) is None:
        return Observed(rows.target, rows.weights, f"{name} has a mean of", form)
    rates = np.divide(rows.target, exposure, out=np.zeros(len(rows)), where=exposure > 0)
    weights = exposure if rows.weights is None else exposure * rows.weights
    return Observed(rates, weights, f"{name} has a rate of", form)
