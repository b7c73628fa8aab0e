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
from mctree.learner.task import Task
from mctree.learner.teacher.blend import Blend, fit_blend
from mctree.learner.teacher.inputs import Examples, count_inputs, examples_of
from mctree.learner.teacher.members import members_for
from mctree.learner.teacher.mixing import mix_neighbours
from mctree.learner.teacher.targets import Targets
from mctree.learner.tuning import TEACHER, TeacherTuning

_POLL_S = 0.05

TOO_SLOW_NOTICE = Notice(
    code="teacher_skipped",
    message="The teacher needs more time than half of time_limit_s, so it was left out.",
)


class Course(NamedTuple):
    """What a teacher is to learn, and what it must show on held-out rows."""

    targets: Targets
    tuning: TeacherTuning
    least_gain: float  # in nats
    # Given the held-out rows of the first few folds, and the blend's scores for them.
    is_outdone: Callable[[Sequence[Ints], Floats], bool]
    sign: int = 1  # -1 if the features' directions are of the opposite of its output
    mix: Callable[[Examples, int, np.random.Generator], Ints] = mix_neighbours  # makes the rows


class Lesson(NamedTuple):
    """Made rows, which all weigh alike."""

    sources: Ints  # [feature, made row]: the real row that gives the value
    means: Floats  # [made row, score]: see `Targets`
    rng: np.random.Generator  # the teacher's stream, for what else is drawn about these rows


class OutOfTime(Exception):
    """The teacher was given up, because of the time limit or a cancellation."""


def teach(task: Task, course: Course) -> Lesson | None:
    """None where a teacher is no help."""
    if task.options.teacher != "auto" or not _fits(task, course):
        return None
    is_too_slow = _work(task, course) * TEACHER.seconds_a_step > task.options.time_limit_s
    if is_too_slow or task.must_stop(TEACHER.time_share):
        raise OutOfTime
    task.report("teaching")
    examples = examples_of(task, course.targets, course.tuning, course.sign)
    rng = task.random("teacher")
    # Sums would otherwise depend on the number of threads.
    with _thread_pools().limit(limits=1):
        blend = _convincing_blend(task, examples, course, rng)
        return None if blend is None else _lesson(task, examples, course, blend, rng)


def _fits(task: Task, course: Course) -> bool:
    n_inputs, tuning = count_inputs(task.table), course.tuning
    return (
        tuning.min_rows <= task.root.train.effective_rows
        and task.n_rows <= tuning.max_rows
        and 0 < n_inputs <= tuning.max_inputs
        and task.n_rows * n_inputs <= tuning.max_cells
        and _work(task, course) <= tuning.max_steps
    )


def _work(task: Task, course: Course) -> int:
    """The steps that one level of one tree takes, or the linear member's, if those are more."""
    n_inputs = count_inputs(task.table)
    n_tries = min(n_inputs, course.tuning.boosting.max_tries)
    return task.n_rows * max(max(course.targets.n_outputs - 1, 1) * n_tries, n_inputs // 4)


def _convincing_blend(
    task: Task, examples: Examples, course: Course, rng: np.random.Generator
) -> Blend | None:
    folds = [
        examples._replace(known=known, asked=held_out)
        for rows, held_out in cross_validation(task, task.n_rows, FEW_FOLDS)
        if len(known := rows[course.targets.weights[rows] > 0])
    ]
    if len(folds) < 2:
        return None
    folds = folds[: math.ceil(course.tuning.enough_held_out_rows / len(folds[0].asked))]
    members = members_for(examples)
    fits = [partial(member, fold, *rng.spawn(1)) for member in members for fold in folds]
    scores = np.array(np.hsplit(np.hstack(_run_in_time(task, fits)), len(members)))
    held_out = [fold.asked for fold in folds]
    blend, gain = fit_blend(scores, course.targets.take(np.concatenate(held_out)))
    if gain < course.least_gain or not blend.shares.any():
        return None
    return None if course.is_outdone(held_out, blend.scores(scores)) else blend


def _lesson(
    task: Task, examples: Examples, course: Course, blend: Blend, rng: np.random.Generator
) -> Lesson:
    tuning = examples.tuning
    cheap = min(tuning.cheap_made_cells // len(task.table.columns), tuning.most_cheap_rows)
    wanted = max(tuning.made_rows_a_row * task.n_rows, tuning.least_made_rows, cheap)
    sources = course.mix(examples, min(wanted, tuning.most_made_rows), rng)
    members, used = members_for(examples), np.flatnonzero(blend.shares)
    asking = examples.asking_about_made_rows(sources)
    fits = [partial(members[place], asking, *rng.spawn(1)) for place in used]
    scores = blend._replace(shares=blend.shares[used]).scores(np.array(_run_in_time(task, fits)))
    return Lesson(sources, examples.targets.means(scores).T, rng)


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
