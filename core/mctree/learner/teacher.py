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
from mctree.learner.ensemble import Matrix, evidence, fit_blend, importances, members
from mctree.learner.folds import FEW_FOLDS, cross_validation
from mctree.learner.kernels.layout import GAP_BIN, SHARE, Floats, Ints, Table
from mctree.learner.sizing import Trial
from mctree.learner.task import Task

UNITS_A_ROW = 256
_N_MADE_ROWS = 12_000
_NEIGHBOURS = 15
_SWAP_CHANCE = 0.5
_ONE_HOT_BINS = 32
_MIN_ROWS = 60
_MIN_ROWS_A_CLASS = 5
_MAX_ROWS = 10_000
_MAX_INPUTS = 1000
_MAX_CELLS = 800_000
_SECONDS_A_CELL = 2e-5  # of time limit, below which one fit could overrun it
_CLEAN_ERROR = 0.01  # a teacher could only blur a rule that a tree already has this right
_OUTDONE = 0.8  # a tree with less than this share of the teacher's errors does better alone
_CONVINCING_NATS = 6.0  # of held-out log likelihood; noise seldom gains half as much
_TIME_SHARE = 0.5
_POLL_S = 0.05

TOO_SLOW_NOTICE = Notice(
    code="teacher_skipped",
    message="The teacher needs more time than half of time_limit_s, so it was left out.",
)


class OutOfTime(Exception):
    """The teacher was given up, because of the time limit or a cancellation."""


def teach(task: Task, untaught: Trial) -> Table | None:
    """The training table with made rows after the real ones; None where a teacher is no help."""
    columns = task.table.columns
    n_inputs = np.where(columns["is_categorical"], np.minimum(columns["n_bins"], _ONE_HOT_BINS), 1)
    n_cells = task.n_rows * int(n_inputs.sum())
    if not (
        task.options.teacher == "auto"
        and untaught.error > _CLEAN_ERROR
        and max(_MIN_ROWS, _MIN_ROWS_A_CLASS * task.n_classes) <= task.n_rows <= _MAX_ROWS
        and not _would_lose_a_class(task)
        and 0 < n_inputs.sum() <= _MAX_INPUTS
        and n_cells <= _MAX_CELLS
        and (folds := list(cross_validation(task, _MAX_ROWS, FEW_FOLDS)))
    ):
        return None
    if n_cells * _SECONDS_A_CELL > task.options.time_limit_s or task.must_stop(_TIME_SHARE):
        raise OutOfTime
    task.report("teaching")
    with _thread_pools().limit(limits=1):
        return _teach(task, folds, untaught)


def _would_lose_a_class(task: Task) -> bool:
    """No ensemble learns a class from a few rows, and its made rows would outvote them."""
    rare_classes_count = task.objective not in ("accuracy", "log_loss")
    rarest = int(task.class_rows[task.class_rows > 0].min())
    return rare_classes_count and rarest < _MIN_ROWS_A_CLASS


def _teach(task: Task, folds: list[tuple[Ints, Ints]], untaught: Trial) -> Table | None:
    rng, labels = task.random("teacher"), task.labels.astype(np.int64)
    seed = int(rng.integers(2**31))
    inputs = [_encode(task.table, feature) for feature in range(len(task.table.columns))]
    real = np.hstack(inputs)
    sources = _mix_neighbours(inputs, importances(real, labels, seed), rng)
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
    least_gain = _CONVINCING_NATS * (2 if untaught.looks_like_noise else 1)
    if (blend := fit_blend(held_out, truth, least_gain)) is None:
        return None
    decisions = (blend(held_out) @ task.costs).argmin(axis=1)
    if untaught.error < _OUTDONE * task.costs[truth, decisions].mean():
        return None
    rates = blend(np.array([member[-1] for member in by_member]))
    return _with_made_rows(task.table, sources, rates, rng)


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
        one_hot = np.asarray(bins[:, None] == present, np.float32)
        return one_hot[:, :1] * np.float32(1.5) if len(present) == 2 else one_hot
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


def _mix_neighbours(inputs: list[Matrix], importance: Floats, rng: np.random.Generator) -> Ints:
    """[feature, made row]: the real row that gives the value, its base or a neighbour of that.

    Neighbours are near in the features that matter, so the others are shuffled freely, which
    breaks their chance ties to the class.
    """
    widths = [columns.shape[1] for columns in inputs]
    by_feature = np.add.reduceat(importance, np.cumsum(widths) - widths)
    places = np.hstack(inputs) * np.repeat(by_feature, widths)
    finder = NearestNeighbors(n_neighbors=_NEIGHBOURS, algorithm="brute").fit(places)
    neighbours = finder.kneighbors(return_distance=False)
    base = np.resize(rng.permutation(len(places)), _N_MADE_ROWS)
    shape = (len(inputs), _N_MADE_ROWS)
    swapped = neighbours[base, rng.integers(_NEIGHBOURS, size=shape)]
    return np.where(rng.random(shape) < _SWAP_CHANCE, swapped, base)


def _with_made_rows(table: Table, sources: Ints, rates: Floats, rng: np.random.Generator) -> Table:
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
