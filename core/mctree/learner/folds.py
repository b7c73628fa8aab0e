"""Cross-validation folds of the training rows, for choosing a method's one parameter."""

from collections.abc import Iterator

import numpy as np

from mctree.learner.kernels.arrays import Ints
from mctree.learner.task import Task
from mctree.model.quality.splitting import folds, holdout

FEW_FOLDS = 3  # where a fit is costly


def cross_validation(task: Task, max_rows: int, k: int = 5) -> Iterator[tuple[Ints, Ints]]:
    """Rows to learn from and rows held out, of about `max_rows` in all. No group is in both."""
    rng, rows = task.random("folds"), np.arange(task.n_rows)
    if task.n_rows > max_rows:
        rows = rows[~holdout(task.strata, None, 1 - max_rows / task.n_rows, rng)]
    fold = folds(task.strata[rows], None if task.groups is None else task.groups[rows], k, rng)
    for held_out in (fold == number for number in range(k)):
        if held_out.any() and not held_out.all():
            yield rows[~held_out], rows[held_out]
