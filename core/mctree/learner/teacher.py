"""Extra rows near the real ones, labelled by an ensemble, which steady the search's choices."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import ThreadpoolController

from mctree.errors import Notice
from mctree.learner.ensemble import Matrix, evidence, fit_blend, members
from mctree.learner.folds import FEW_FOLDS, cross_validation
from mctree.learner.kernels.layout import GAP_BIN, SHARE, Floats, Ints, Table
from mctree.learner.task import Task

UNITS_A_ROW = 256
N_MADE_ROWS = 8000
_NEIGHBOURS = 10
_SWAP_CHANCE = 0.5
_ONE_HOT_BINS = 32
_MIN_ROWS = 60
_MIN_ROWS_A_CLASS = 5
_MAX_ROWS = 6000
_MAX_INPUTS = 1000
_CLEAN_ERROR = 0.01  # a teacher could only blur a rule that a tree already has this right
_OUTDONE = 0.8  # a tree with less than this share of the teacher's errors does better alone
_TIME_SHARE = 0.5
_POLL_S = 0.05

TOO_SLOW_NOTICE = Notice(
    code="teacher_skipped",
    message="The teacher did not finish in half of time_limit_s, so the search ran without it.",
)


def with_made_rows(table: Table, sources: Ints, rates: Floats, rng: np.random.Generator) -> Table:
    """Append rows whose value of each feature is that of the real row `sources[feature, row]`.

    A made row keeps its likeliest class, and gives the rest of its units to one other class, drawn
    by rate. That is right on average, and costs the same for any number of classes.
    """
    shares = np.zeros(len(rates), SHARE)
    shares["first"] = rates.argmax(axis=1)
    shares["first_units"] = np.rint(UNITS_A_ROW * rates.max(axis=1))
    shares["second_units"] = UNITS_A_ROW - shares["first_units"]
    others = np.where(np.arange(rates.shape[1]) == shares["first"][:, None], 0.0, rates)
    shares["second"] = (others / rng.exponential(size=others.shape)).argmax(axis=1)
    return table._replace(
        values=np.ascontiguousarray(
            np.hstack([table.values, np.take_along_axis(table.values, sources, axis=1)])
        ),
        bins=np.ascontiguousarray(
            np.vstack([table.bins, np.take_along_axis(table.bins, sources.T, axis=0)])
        ),
        shares=np.concatenate([table.shares, shares]),
    )


class OutOfTime(Exception):
    """The teacher was given up, because of the time limit or a cancellation."""


def teach(task: Task, untaught_error: float) -> Table | None:
    """The training table with made rows after the real ones; None where a teacher is no help."""
    n_inputs = np.where(task.table.columns["is_categorical"], task.table.columns["n_bins"], 1)
    if not (
        task.options.teacher == "auto"
        and untaught_error > _CLEAN_ERROR
        and max(_MIN_ROWS, _MIN_ROWS_A_CLASS * task.n_classes) <= task.n_rows <= _MAX_ROWS
        and 0 < np.minimum(n_inputs, _ONE_HOT_BINS).sum() <= _MAX_INPUTS
    ):
        return None
    folds = list(cross_validation(task, _MAX_ROWS, FEW_FOLDS))
    if not folds:
        return None
    task.report("teaching")
    rng, labels = task.random("teacher"), task.labels.astype(np.int64)
    with _thread_pools().limit(limits=1):
        inputs = [_encode(task.table, feature) for feature in range(len(task.table.columns))]
        real = np.hstack(inputs)
        sources = _mix_neighbours(real, len(inputs), rng)
        made = np.hstack([columns[rows] for columns, rows in zip(inputs, sources, strict=True)])
        questions = [(rows, real[held_out]) for rows, held_out in folds]
        questions.append((np.arange(task.n_rows), made))
        steps = [
            partial(evidence, make(), real[rows], labels[rows], asked, task.n_classes)
            for make in members(task.n_rows, task.n_classes, int(rng.integers(2**31)))
            for rows, asked in questions
        ]
        answers = _run_in_time(task, steps)
        by_member = [
            answers[at : at + len(questions)] for at in range(0, len(steps), len(questions))
        ]
        held_out = np.array([np.vstack(member[:-1]) for member in by_member])
        truth = np.concatenate([labels[rows] for _, rows in folds])
        blend = fit_blend(held_out, truth)
    if blend is None:
        return None
    costs = task.decision_costs()
    error = costs[truth, (blend(held_out) @ costs).argmin(axis=1)].mean()
    if untaught_error < _OUTDONE * error:
        return None
    rates = blend(np.array([member[-1] for member in by_member]))
    return with_made_rows(task.table, sources, rates, rng)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _run_in_time(task: Task, steps: Sequence[Callable[[], Floats]]) -> list[Floats]:
    """A fit cannot be interrupted, so the limits on rows and inputs keep each of them short."""

    def single_threaded(step: Callable[[], Floats]) -> Floats:
        with _thread_pools().limit(limits=1, user_api="openmp"):
            return step()

    if task.must_stop(_TIME_SHARE):
        raise OutOfTime
    futures = [task.pool.submit(single_threaded, step) for step in steps]
    try:
        while wait(futures, _POLL_S).not_done:
            if task.must_stop(_TIME_SHARE):
                raise OutOfTime
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]


def _encode(table: Table, feature: int) -> Matrix:
    """Model inputs: the commonest categories one-hot; a number between its z-score and its rank."""
    bins = table.bins[:, feature]
    if table.columns[feature]["is_categorical"]:
        present = np.unique(bins)[:_ONE_HOT_BINS]
        if len(present) == 2:
            return (bins[:, None] == present[:1]) * np.float32(1.5)
        return (bins[:, None] == present).astype(np.float32)
    is_gap = bins == GAP_BIN
    inputs = np.column_stack([np.zeros(len(bins)), is_gap]).astype(np.float32)
    known = table.values[feature, ~is_gap]
    if len(known) and known.min() < known.max():
        scaled = known / np.abs(known).max()  # the largest floats cannot be squared
        inputs[~is_gap, 0] = np.clip(
            (_standardised(scaled) + _standardised(rankdata(known))) / 2, -5, 5
        )
    return inputs if is_gap.any() else inputs[:, :1]


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0))


def _mix_neighbours(real: Matrix, n_features: int, rng: np.random.Generator) -> Ints:
    """[feature, made row]: the real row that gives the value: the row's base or a neighbour."""
    finder = NearestNeighbors(n_neighbors=_NEIGHBOURS, algorithm="brute").fit(real)
    neighbours = finder.kneighbors(return_distance=False)
    base = np.resize(rng.permutation(len(real)), N_MADE_ROWS)
    shape = (n_features, N_MADE_ROWS)
    swapped = neighbours[base, rng.integers(_NEIGHBOURS, size=shape)]
    return np.where(rng.random(shape) < _SWAP_CHANCE, swapped, base)
