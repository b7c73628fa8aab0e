"""When classes get a teacher, and what it must show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mctree.learner.classes.sizing import Trial
from mctree.learner.classes.targets import ClassTargets
from mctree.learner.classes.task import ClassTask
from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.teacher import Course
from mctree.learner.teacher.classmates import mix_classmates
from mctree.learner.teacher.mixing import mix_neighbours
from mctree.learner.tuning import LABELS_TEACHER, RISK_TEACHER, TEACHER
from mctree.model.schema import RISK_OBJECTIVES


def class_course(task: ClassTask, untaught: Trial) -> Course | None:
    """None where a teacher could only do harm."""
    if _is_clean(task, untaught) or _would_lose_a_class(task):
        return None
    weights = np.ones(task.n_rows) if task.weights is None else task.weights.copy()
    targets = ClassTargets(task.labels.astype(np.int64), weights, np.empty(0), task.n_classes)
    wants_rates = task.objective in RISK_OBJECTIVES

    def is_outdone(folds: Sequence[Ints], scores: Floats) -> bool:
        held = targets.take(np.concatenate(folds))
        if wants_rates:
            return 0 < sum(untaught.fold_losses[: len(folds)]) < held.loss(scores)[0]
        decisions = (task.costs.T @ held.means(scores)).argmin(axis=0)
        error = np.average(task.costs[held.labels, decisions], weights=held.weights)
        return bool(untaught.error < TEACHER.outdone_share * error)

    # Classmates give better labels, but blur the small groups of high risk that neighbours keep.
    tuning, mix = (
        (RISK_TEACHER, mix_neighbours) if wants_rates else (LABELS_TEACHER, mix_classmates)
    )
    least_rows = max(tuning.min_rows, tuning.min_rows_a_class * task.n_classes)
    tuning = replace(tuning, min_rows=least_rows)
    # Where trees alone found nothing, it takes more to believe that there is something.
    least_gain = TEACHER.convincing_nats * (2 if untaught.looks_like_noise else 1)
    sign = -1 if task.classes.positive_class == 0 else 1
    return Course(targets, tuning, least_gain, is_outdone, sign, mix)


def _is_clean(task: ClassTask, untaught: Trial) -> bool:
    """Few errors alone do not show it: where events are rare, one label for all makes few."""
    one_label = (task.root.train.by_weight @ task.costs).min() / task.n_rows
    return bool(untaught.error <= min(TEACHER.clean_error, TEACHER.clean_share * one_label))


def _would_lose_a_class(task: ClassTask) -> bool:
    """No ensemble learns a class from a few rows, and its made rows would outvote them."""
    class_rows = np.bincount(task.labels)
    rarest = int(class_rows[class_rows > 0].min())
    return task.objective not in ("accuracy", "log_loss") and rarest < TEACHER.min_rows_a_class
