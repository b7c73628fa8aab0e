"""How `frontier` learns numbers and counts."""

from collections.abc import Sequence
from functools import cached_property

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
from mctree.learner.quantities.sizing import NO_LEAF_PAYS, Trial, judge
from mctree.learner.quantities.task import QuantityTask
from mctree.learner.sizing import search_folds
from mctree.learner.teacher import Course, teach, with_made_rows


class QuantityPlan:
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
        course = Course(task.targets(), tuning.teacher, least_gain, self._is_outdone)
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
        parsimony = tuning.parsimony * max(1 - self._cart.error, 0.0)
        if is_taught:
            noise = task.dispersion * min(self._cart.error, 1.0) / task.total_loss
            price = parsimony + tuning.taught_dispersions * noise
        else:
            price = judge(task, search_folds(task, task.criterion()), parsimony).price
        return QuantityPublisher(task, price, first_part=first_part)

    @cached_property
    def _cart(self) -> Trial:
        return cart.tune(self.task)

    def _is_outdone(self, folds: Sequence[Ints], scores: Floats) -> bool:
        task, rows = self.task, np.concatenate(folds)
        sizes, amounts = task.sizes[rows], task.amounts[rows]
        offset = task.table.loss_offsets[rows].sum()
        taught, flat = (
            offset + task.losses(sizes, amounts, values).sum()
            for values in (task.values(task.targets().means(scores)[0]), 1.0)
        )
        return bool(self._cart.error * flat < task.tuning.teacher.outdone_share * taught)
