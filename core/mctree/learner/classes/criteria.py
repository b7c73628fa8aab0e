"""The criteria that methods choose from. `kernels/criterion.py` has their arithmetic."""

from statistics import NormalDist

import numpy as np

from mctree.learner.classes.task import ClassTask
from mctree.learner.kernels.arrays import Criterion
from mctree.learner.kernels.criterion import BLENDED, ENTROPY, GINI, LOGARITHMIC, PESSIMISTIC
from mctree.learner.tuning import SEARCH

_EXACT_SUMS = 2.0**36  # sums of such fractions are the same in any order, so equal gains tie


def blended(task: ClassTask, gini_share: float) -> Criterion:
    """Errors at the job's costs and Gini impurity, which still falls where no label changes."""
    by_gini = _by_gini(task, BLENDED)
    return by_gini._replace(gini_share=gini_share)


def log_loss(task: ClassTask, *, is_taught: bool) -> Criterion:
    """Made rows may be of a class that a leaf's real rows lack, so its rates are then smoothed."""
    return _by_gini(task, LOGARITHMIC)._replace(smoothing=float(is_taught), labels_matter=False)


def around_cutoff(task: ClassTask, cutoff: float) -> Criterion:
    """Blended, at the cost of a missed event that makes this risk the point of indifference."""
    is_event = np.arange(task.n_classes) == task.event
    weights = np.where(is_event, 1 - cutoff, cutoff)
    weights *= task.n_rows / (weights @ task.root.train.by_weight)
    costs = weights[:, None] * (is_event[:, None] != is_event)
    return blended(task, SEARCH.gini_share)._replace(
        costs=costs, class_weights=weights, split_weights=weights, labels_matter=False
    )


def information(task: ClassTask) -> Criterion:
    """The published methods' growth: the best cut of each feature, by information gain."""
    counts = np.arange(0.0 if len(task.table.weights) else task.n_rows + 1.0)
    n_log_n = np.rint(counts * np.log(np.maximum(counts, 1.0)) * _EXACT_SUMS) / _EXACT_SUMS
    weights, ones = task.costs.max(axis=1), np.ones(task.n_classes)
    return Criterion(
        ENTROPY, LOGARITHMIC, task.costs, weights, ones, task.prior, task.event, n_log_n=n_log_n
    )


def pessimistic(growth: Criterion, confidence: float) -> Criterion:
    """C4.5's estimate of errors, by which it prunes."""
    deviations = -NormalDist().inv_cdf(confidence)
    return growth._replace(loss=PESSIMISTIC, confidence=confidence, deviations=deviations)


def _by_gini(task: ClassTask, loss: int) -> Criterion:
    weights = task.costs.max(axis=1)
    return Criterion(
        GINI,
        loss,
        task.costs,
        weights,
        weights,
        task.prior,
        task.event,
        quarter_best_priority=SEARCH.quarter_best_priority,
        other_cut_priority=SEARCH.other_cut_priority,
    )
