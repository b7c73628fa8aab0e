"""How `frontier` learns numbers, counts and times."""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from mctree.learner.kernels.arrays import (
    AMOUNT,
    SIZE,
    STATISTICS,
    BinnedTable,
    Criterion,
    Floats,
    Ints,
)
from mctree.learner.quantities import cart
from mctree.learner.quantities.publishing import QuantityPublisher
from mctree.learner.quantities.sizing import NO_LEAF_PAYS, LeafPrice, judge
from mctree.learner.quantities.task import QuantityTask
from mctree.learner.sizing import search_folds
from mctree.learner.teacher import Course, teach, with_made_rows
from mctree.learner.teacher.targets import Targets
from mctree.learner.tuning import QUANTITY_SEARCH


class QuantityPlan:
    tuning = QUANTITY_SEARCH

    def __init__(self, task: QuantityTask) -> None:
        self.task = task

    def publish_baseline(self) -> int:
        return cart.publish_as_baseline(self.task, self._cart.price)

    def taught_table(self) -> BinnedTable | None:
        task, tuning = self.task, self.task.tuning
        if not task.total_loss or self._cart.error <= tuning.teacher.clean_error:
            return None
        # Where CART found nothing, it takes more to believe that there is something.
        least_gain = tuning.teacher.convincing_nats * (2 if self._cart.price == NO_LEAF_PAYS else 1)
        targets = task.targets(self._noise())
        course = Course(targets, tuning.teacher, least_gain, partial(self._is_outdone, targets))
        if (lesson := teach(task, course)) is None:
            return None
        values = task.values(lesson.means[:, 0])
        made = np.zeros(len(values), STATISTICS)
        made["first"], made["second"] = SIZE, AMOUNT
        made["first_mass"] = size = (1 - tuning.real_share) * task.n_rows / len(made)
        made["second_mass"] = size * values / values.mean()
        return task.with_offsets(
            with_made_rows(task.table, lesson.sources, made, tuning.real_share)
        )

    def criterion(self, table: BinnedTable) -> Criterion:
        return self.task.criterion()

    def publisher(self, first_part: int, *, is_taught: bool) -> QuantityPublisher:
        task, tuning = self.task, self.task.tuning
        error = min(self._cart.error, 1.0)
        parsimony = tuning.parsimony * (1 - error) * math.sqrt(error)
        if is_taught:
            price = parsimony + tuning.taught_dispersions * self._noise() / task.total_loss
        else:
            price = judge(task, search_folds(task, task.criterion()), parsimony).price
        return QuantityPublisher(task, price, first_part=first_part)

    @cached_property
    def _cart(self) -> LeafPrice:
        return cart.tune(self.task)

    def _noise(self) -> float:
        """The dispersion that CART leaves in held-out rows."""
        return self.task.dispersion * min(self._cart.error, 1.0)

    def _is_outdone(self, targets: Targets, folds: Sequence[Ints], scores: Floats) -> bool:
        """Where CART does better on the same rows, the truth has edges that a teacher blurs."""
        task, rows = self.task, np.concatenate(folds)
        values = task.values(targets.means(scores)[0])
        taught = task.losses(task.sizes[rows], task.amounts[rows], values).sum()
        greedy = sum(cart.loss_on(task, held_out, self._cart.price) for held_out in folds)
        return bool(taught - greedy > task.tuning.outdone_dispersions * self._noise())
