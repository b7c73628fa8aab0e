"""Whether a teacher helps, and its lesson if it does."""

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
from mctree.learner.teacher.ensemble import evidence, fit_blend, importances, members
from mctree.learner.teacher.inputs import encode
from mctree.learner.teacher.mixing import mix_neighbours
from mctree.learner.tuning import TEACHER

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
    columns = task.table.columns
    n_inputs = np.where(
        columns["is_categorical"], np.minimum(columns["n_bins"], TEACHER.max_one_hot), 1
    )
    n_cells = task.n_rows * int(n_inputs.sum())
    if not (
        task.options.teacher == "auto"
        and untaught.error > TEACHER.clean_error
        and max(TEACHER.min_rows, TEACHER.min_rows_a_class * task.n_classes)
        <= task.n_rows
        <= TEACHER.max_rows
        and not _would_lose_a_class(task)
        and 0 < n_inputs.sum() <= TEACHER.max_inputs
        and n_cells <= TEACHER.max_cells
        and (folds := list(cross_validation(task, TEACHER.max_rows, FEW_FOLDS)))
    ):
        return None
    if n_cells * TEACHER.seconds_a_cell > task.options.time_limit_s or task.must_stop(
        TEACHER.time_share
    ):
        raise OutOfTime
    task.report("teaching")
    with _thread_pools().limit(limits=1):
        return _teach(task, folds, untaught)


def _would_lose_a_class(task: Task) -> bool:
    """No ensemble learns a class from a few rows, and its made rows would outvote them."""
    rare_classes_count = task.objective not in ("accuracy", "log_loss")
    rarest = int(task.class_rows[task.class_rows > 0].min())
    return rare_classes_count and rarest < TEACHER.min_rows_a_class


def _teach(task: Task, folds: list[tuple[Ints, Ints]], untaught: Trial) -> Lesson | None:
    rng, labels = task.random("teacher"), task.labels.astype(np.int64)
    seed = int(rng.integers(2**31))
    inputs = [encode(task.table, feature) for feature in range(len(task.table.columns))]
    real = np.hstack(inputs)
    sources = mix_neighbours(inputs, importances(real, labels, seed), rng)
    made = np.hstack([columns[rows] for columns, rows in zip(inputs, sources, strict=True)])

    questions = [(rows, real[held_out]) for rows, held_out in folds]
    questions.append((np.arange(task.n_rows), made))
    steps = [
        partial(evidence, make(), real[rows], labels[rows], asked, task.n_classes)
        for make in members(real, task.n_classes, seed)
        for rows, asked in questions
    ]
    answers = _run_in_time(task, steps)
    by_member = [answers[at : at + len(questions)] for at in range(0, len(steps), len(questions))]

    held_out = np.array([np.vstack(member[:-1]) for member in by_member])
    truth = np.concatenate([labels[rows] for _, rows in folds])
    # Where trees alone found nothing, it takes more to believe that there is something.
    least_gain = TEACHER.convincing_nats * (2 if untaught.looks_like_noise else 1)
    if (blend := fit_blend(held_out, truth, least_gain)) is None:
        return None
    decisions = (blend(held_out) @ task.costs).argmin(axis=1)
    if untaught.error < TEACHER.outdone_share * task.costs[truth, decisions].mean():
        return None
    rates = blend(np.array([member[-1] for member in by_member]))
    return Lesson(sources, rates, rng)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _run_in_time(task: Task, steps: Sequence[Callable[[], Floats]]) -> list[Floats]:
    """A fit cannot be interrupted, so the limits on rows and inputs keep each of them short."""

    def single_threaded(step: Callable[[], Floats]) -> Floats:
        with _thread_pools().limit(limits=1, user_api="openmp"):
            return step()

    futures = [task.pool.submit(single_threaded, step) for step in steps]
    try:
        while wait(futures, _POLL_S).not_done:
            if task.must_stop(TEACHER.time_share):
                raise OutOfTime
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]
