"""The price of a leaf, which decides the size of the recommended tree."""

import math
from typing import NamedTuple

import numpy as np

from mctree.learner.folds import FEW_FOLDS, cross_validation, held_out_log_losses
from mctree.learner.graph import best_leaves, new_graph, root_front
from mctree.learner.kernels.layout import LOGARITHMIC, ROOT, Floats, Graph, Rules
from mctree.learner.lanes import Lane
from mctree.learner.task import Task

# Prices are in loss a row, times the square root of the number of rows.
_LEAST_PRICE = 0.022
_USUAL_PRICE = 0.05
_PRICES = _LEAST_PRICE * 2 ** np.arange(0, 5.6, 0.25)
_DEAREST_LEAF = 0.1  # in loss a row, however few the rows
_CONVINCING = 1.0  # about two standard errors of a gain over the single leaf

_MIN_ROWS = 30
_MAX_CELLS = 1_000_000
_MIN_SAMPLE_ROWS = 5000
_ITERATION_SHARE = 0.05
_MAX_ITERATIONS = 200
_TIME_SHARE = 0.5
_BRIER_SHARE = 0.3  # errors alone hardly tell fitted noise from no fit


class Trial(NamedTuple):
    """What the search does without a teacher, where a leaf must also pay for the noise it fits."""

    price: float
    error: float  # a held-out row's, in the job's decision costs
    looks_like_noise: bool = False


UNTRIED = Trial(0.08, math.inf)


def cross_validate(task: Task, rules: Rules) -> Trial:
    """Run short searches, let each price pick a size in each, and judge those on held-out rows."""
    task.report("sizing")
    iterations = min(math.ceil(task.iterations * _ITERATION_SHARE), _MAX_ITERATIONS)
    n_sampled = max(_MAX_CELLS // max(len(task.table.columns), 1), _MIN_SAMPLE_ROWS)
    folds = list(cross_validation(task, n_sampled, FEW_FOLDS))
    if task.n_rows < _MIN_ROWS or not folds:
        return UNTRIED
    lanes = [
        Lane(new_graph(task.table, rules, *fold), iterations, task.options.seed) for fold in folds
    ]
    while unfinished := [lane for lane in lanes if not lane.is_finished]:
        if task.must_stop(_TIME_SHARE):
            return UNTRIED
        list(task.pool.map(Lane.run_slice, unfinished))
    n_held = sum(int(lane.graph.sums[ROOT, task.n_classes :].sum()) for lane in lanes)
    loss, error, n_leaves = np.sum([_judge_prices(lane.graph) for lane in lanes], axis=0) / n_held
    regret = loss + _LEAST_PRICE * math.sqrt(n_held) * n_leaves / len(lanes)
    # The middle of equally good prices is the safest.
    tied = np.flatnonzero(regret[:-1] == regret[:-1].min())
    best = tied[len(tied) // 2]
    if regret[-1] - regret[best] < _CONVINCING * math.sqrt(loss[-1] / n_held):
        return Trial(min(_PRICES[-1], _DEAREST_LEAF * math.sqrt(task.n_rows)), error[-1], True)
    # Three folds are a noisy witness, and a cautious one, since each learns from fewer rows.
    return Trial(math.sqrt(_PRICES[best] * _USUAL_PRICE), error[best])


def taught_price(trial: Trial) -> float:
    """Beside a teacher, little of the noise is left to fit."""
    return 0.01 + 0.15 * min(trial.price, 0.2)


def _judge_prices(graph: Graph) -> Floats:
    """[(held-out loss, held-out errors, leaves), price]; a last column is for the single leaf."""
    losses = root_front(graph)["loss"]
    sizes = np.flatnonzero(np.isfinite(losses)) + 1
    charges = _PRICES[:, None] * sizes * math.sqrt(graph.regions[ROOT]["n_real"])
    picked = np.append(sizes[(losses[sizes - 1] + charges).argmin(axis=1)], 1)
    distinct, inverse = np.unique(picked, return_inverse=True)
    sums = [_held_out_sums(graph, best_leaves(graph, n_leaves)) for n_leaves in distinct.tolist()]
    return np.vstack([np.array(sums)[inverse].T, picked])


def _held_out_sums(graph: Graph, leaves: list[int]) -> tuple[float, float]:
    rules, sums = graph.rules, graph.sums[leaves]
    counts, held = sums[:, : len(rules.costs)], sums[:, len(rules.costs) :]
    errors = (held * rules.costs.T[graph.regions["label"][leaves]]).sum()
    if rules.charge == LOGARITHMIC:
        return held_out_log_losses(counts, held).sum(), errors
    mass = counts * rules.class_weights + 1e-12
    rates = mass / mass.sum(axis=1, keepdims=True)
    brier = held * rules.class_weights * (1 - 2 * rates + (rates**2).sum(axis=1, keepdims=True))
    return (1 - _BRIER_SHARE) * errors + _BRIER_SHARE * brier.sum(), errors
