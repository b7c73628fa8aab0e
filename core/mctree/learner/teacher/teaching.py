"""Whether a teacher helps, and its lesson if it does."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from mctree.errors import Notice
from mctree.learner.folds import FEW_FOLDS, cross_validation
from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.sizing import Trial
from mctree.learner.task import Task
from mctree.learner.teacher.blend import Blend, fit_blend
from mctree.learner.teacher.inputs import Examples, count_inputs, examples_of
from mctree.learner.teacher.members import members_for
from mctree.learner.teacher.mixing import mix_neighbours
from mctree.learner.tuning import RISK, TEACHER
from mctree.model.schema import RISK_OBJECTIVES

_POLL_S = 0.05

TOO_SLOW_NOTICE = Notice(
    code="teacher_skipped",
    message="The teacher needs more time than half of time_limit_s, so it was left out.",
)


class Lesson(NamedTuple):
    """Made rows, which all weigh alike."""

    sources: Ints  # [feature, made row]: the real row that gives the value
    rates: Floats  # [made row, class]
    rng: np.random.Generator  # the teacher's stream, for what else is drawn about these rows


class OutOfTime(Exception):
    """The teacher was given up, because of the time limit or a cancellation."""


def teach(task: Task, untaught: Trial) -> Lesson | None:
    """None where a teacher is no help."""
    if task.options.teacher != "auto" or _is_clean(task, untaught) or not _fits(task):
        return None
    is_too_slow = _work(task) * TEACHER.seconds_a_step > task.options.time_limit_s
    if is_too_slow or task.must_stop(TEACHER.time_share):
        raise OutOfTime
    task.report("teaching")
    examples, rng = examples_of(task), task.random("teacher")
    # Sums would otherwise depend on the number of threads.
    with _thread_pools().limit(limits=1):
        blend = _convincing_blend(task, examples, untaught, rng)
        return None if blend is None else _lesson(task, examples, blend, rng)


def _is_clean(task: Task, untaught: Trial) -> bool:
    """Few errors alone do not show it: where events are rare, one label for all makes few."""
    one_label = (task.root.train.by_weight @ task.costs).min() / task.n_rows
    return bool(untaught.error <= min(TEACHER.clean_error, TEACHER.clean_share * one_label))


def _fits(task: Task) -> bool:
    n_inputs = count_inputs(task.table)
    least_rows = max(TEACHER.min_rows, TEACHER.min_rows_a_class * task.n_classes)
    return (
        least_rows <= task.root.train.effective_rows
        and task.n_rows <= TEACHER.max_rows
        and not _would_lose_a_class(task)
        and 0 < n_inputs <= TEACHER.max_inputs
        and task.n_rows * n_inputs <= TEACHER.max_cells
        and _work(task) <= TEACHER.max_steps
    )


def _would_lose_a_class(task: Task) -> bool:
    """No ensemble learns a class from a few rows, and its made rows would outvote them."""
    class_rows = np.bincount(task.labels)
    rarest = int(class_rows[class_rows > 0].min())
    return task.objective not in ("accuracy", "log_loss") and rarest < TEACHER.min_rows_a_class


def _work(task: Task) -> int:
    """The steps that one level of one tree takes, or the linear member's, if those are more."""
    n_inputs = count_inputs(task.table)
    n_tries = min(n_inputs, TEACHER.boosting.max_tries)
    return task.n_rows * max((task.n_classes - 1) * n_tries, n_inputs // 4)


def _convincing_blend(
    task: Task, examples: Examples, untaught: Trial, rng: np.random.Generator
) -> Blend | None:
    folds = [
        examples._replace(known=known, asked=held_out)
        for rows, held_out in cross_validation(task, task.n_rows, FEW_FOLDS)
        if len(known := rows[examples.weights[rows] > 0])
    ]
    if len(folds) < 2:
        return None
    folds = folds[: math.ceil(TEACHER.enough_held_out_rows / len(folds[0].asked))]
    members = members_for(examples)
    fits = [partial(member, fold, *rng.spawn(1)) for member in members for fold in folds]
    odds = np.array(np.hsplit(np.hstack(_run_in_time(task, fits)), len(members)))
    rows = np.concatenate([fold.asked for fold in folds])
    labels, weights = examples.labels[rows], examples.weights[rows]
    blend, gain = fit_blend(odds, labels, weights)
    # Where trees alone found nothing, it takes more to believe that there is something.
    least_gain = TEACHER.convincing_nats * (2 if untaught.looks_like_noise else 1)
    if gain < least_gain or not blend.shares.any():
        return None
    if task.objective in RISK_OBJECTIVES:  # where labels are not what is asked for
        loss = -weights @ blend.log_rates(odds)[labels, np.arange(len(rows))]
        is_outdone = 0 < sum(untaught.fold_losses[: len(folds)]) < loss
        return None if is_outdone else blend
    decisions = (task.costs.T @ np.exp(blend.log_rates(odds))).argmin(axis=0)
    error = np.average(task.costs[labels, decisions], weights=weights)
    return None if untaught.error < TEACHER.outdone_share * error else blend


def _lesson(task: Task, examples: Examples, blend: Blend, rng: np.random.Generator) -> Lesson:
    wanted = TEACHER.made_rows_a_row * task.n_rows
    least = (RISK if task.objective in RISK_OBJECTIVES else TEACHER).least_made_rows
    sources = mix_neighbours(examples, min(max(wanted, least), TEACHER.most_made_rows), rng)
    members, used = members_for(examples), np.flatnonzero(blend.shares)
    asking = examples.asking_about_made_rows(sources)
    odds = _run_in_time(task, [partial(members[place], asking, *rng.spawn(1)) for place in used])
    log_rates = blend._replace(shares=blend.shares[used]).log_rates(np.array(odds))
    return Lesson(sources, np.exp(log_rates).T, rng)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _run_in_time(task: Task, fits: Sequence[Callable[[], Floats]]) -> list[Floats]:
    """A fit cannot be interrupted, so the limits on rows and inputs keep each of them short."""
    futures = [task.pool.submit(fit) for fit in fits]
    try:
        while wait(futures, _POLL_S).not_done:
            if task.must_stop(TEACHER.time_share):
                raise OutOfTime
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]
