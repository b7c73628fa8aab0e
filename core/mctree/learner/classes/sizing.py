"""The price of a leaf, which decides the size of the recommended tree of classes."""

import math
from typing import NamedTuple

import numpy as np

from mctree.learner.classes.task import ClassTask
from mctree.learner.graph import best_leaves, root_front
from mctree.learner.kernels.arrays import HELD_OUT_WEIGHT, ROOT, WEIGHT, Criterion, Floats, Graph
from mctree.learner.kernels.criterion import LOGARITHMIC
from mctree.learner.sizing import search_folds
from mctree.learner.tuning import RISK, SIZING
from mctree.model.schema import RISK_OBJECTIVES

_PRICES = SIZING.least_price * 2 ** np.arange(0, 5.6, 0.25)


class Trial(NamedTuple):
    """What the search does without a teacher, where a leaf must also pay for the noise it fits."""

    price: float
    error: float  # a held-out row's, in the job's decision costs
    looks_like_noise: bool = False
    fold_losses: tuple[float, ...] = ()  # of each fold's held-out rows, as if none were sampled out


UNTRIED = Trial(SIZING.untried_price, math.inf)


def cross_validate(task: ClassTask, criterion: Criterion) -> Trial:
    """Run short searches, let each price pick a size in each, and judge those on held-out rows."""
    graphs = search_folds(task, criterion)
    return _judge(task, graphs) if graphs else UNTRIED


def _judge(task: ClassTask, graphs: list[Graph]) -> Trial:
    rows_per_weight = task.root.train.effective_rows / task.n_rows
    held_weight = sum(graph.sums[ROOT, HELD_OUT_WEIGHT].sum() for graph in graphs)
    by_fold = np.array([_judge_prices(graph, rows_per_weight) for graph in graphs])
    loss, error = by_fold[:, :2].sum(axis=0) / held_weight
    n_held = held_weight * rows_per_weight
    regret = loss + SIZING.least_price / math.sqrt(n_held) * by_fold[:, 2].mean(axis=0)
    # The middle of equally good prices is the safest.
    tied = np.flatnonzero(regret[:-1] == regret[:-1].min())
    best = tied[len(tied) // 2]
    if regret[-1] - regret[best] < SIZING.convincing_gain * math.sqrt(loss[-1] / n_held):
        dearest = SIZING.dearest_leaf * math.sqrt(task.root.train.effective_rows)
        return Trial(min(_PRICES[-1], dearest), error[-1], True)
    # Three folds estimate the price noisily and too high, so it is averaged with a default.
    usual = SIZING.usual_price * _class_discount(task)
    if task.objective in RISK_OBJECTIVES:
        usual = max(
            SIZING.usual_price, RISK.untaught_nats / math.sqrt(task.root.train.effective_rows)
        )
    price = math.sqrt(_PRICES[best] * usual)
    fold_losses = by_fold[:, 0, best] * (task.n_rows / held_weight)
    return Trial(price, error[best], False, tuple(fold_losses))


def taught_price(task: ClassTask, trial: Trial) -> float:
    """Little noise is left to fit, and hardly any where the rule is clean."""
    return SIZING.taught_price * math.sqrt(min(trial.error, 0.5)) * _class_discount(task)


def _class_discount(task: ClassTask) -> float:
    """A split parts about two classes, so among many it gains less, and its leaf must cost less."""
    return math.sqrt(2 / max(task.n_classes, 2))


def _judge_prices(graph: Graph, rows_per_weight: float) -> Floats:
    """[(held-out loss, held-out errors, leaves), price]; a last column is for the least tree."""
    losses = root_front(graph)["loss"]
    sizes = np.flatnonzero(np.isfinite(losses)) + 1
    penalties = (
        _PRICES[:, None] * sizes * math.sqrt(graph.sums[ROOT, WEIGHT].sum() / rows_per_weight)
    )
    picked = np.append(sizes[(losses[sizes - 1] + penalties).argmin(axis=1)], sizes[0])
    distinct, inverse = np.unique(picked, return_inverse=True)
    sums = [_held_out_sums(graph, best_leaves(graph, n_leaves)) for n_leaves in distinct.tolist()]
    return np.vstack([np.array(sums)[inverse].T, picked])


def _held_out_sums(graph: Graph, leaves: list[int]) -> tuple[float, float]:
    criterion, sums = graph.criterion, graph.sums[leaves]
    counts, held = sums[:, WEIGHT], sums[:, HELD_OUT_WEIGHT]
    errors = (held * criterion.costs.T[graph.regions["label"][leaves]]).sum()
    if criterion.loss == LOGARITHMIC:
        return held_out_log_losses(sums).sum(), errors
    mass = counts * criterion.class_weights + 1e-12
    rates = mass / mass.sum(axis=1, keepdims=True)
    brier = held * criterion.class_weights * (1 - 2 * rates + (rates**2).sum(axis=1, keepdims=True))
    return (1 - SIZING.brier_share) * errors + SIZING.brier_share * brier.sum(), errors


def held_out_log_losses(sums: Floats) -> Floats:
    """For each leaf's sums. Rates are smoothed by one row, or one surprise could cost infinity."""
    weights = sums[:, WEIGHT]
    rates = (weights + 1 / weights.shape[1]) / (weights.sum(axis=1, keepdims=True) + 1)
    return np.asarray(-(sums[:, HELD_OUT_WEIGHT] * np.log(rates)).sum(axis=1))
