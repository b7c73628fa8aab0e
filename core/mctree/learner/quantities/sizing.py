"""The price of a leaf that held-out rows favour. Losses and prices are shares of the total loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mctree.learner.graph import best_leaves, root_front
from mctree.learner.kernels.arrays import AMOUNT, HELD_OUT_MASS, ROOT, SIZE, Floats, Graph
from mctree.learner.quantities.task import QuantityTask
from mctree.learner.tuning import SIZING

NO_LEAF_PAYS = 1.0
_PRICES_A_ROW = 2 ** np.arange(-12, 14, 0.5)  # in mean losses of a row


class LeafPrice(NamedTuple):
    price: float
    error: float  # of held-out rows at that price


def judge(task: QuantityTask, graphs: Sequence[Graph], parsimony: float = 0.0) -> LeafPrice:
    """Each price picks a size in each fold's graph. `parsimony` is what any leaf must earn."""
    n_rows = task.root.train.effective_rows
    if not graphs or not task.total_loss:
        return LeafPrice(min(SIZING.untried_rows / n_rows, SIZING.dearest_leaf), 1.0)
    by_fold = np.array([_judge_prices(task, graph) for graph in graphs])
    losses, n_leaves = by_fold[:, 0].sum(axis=0), by_fold[:, 1].mean(axis=0)
    n_held = sum(graph.sums[ROOT, HELD_OUT_MASS, SIZE] for graph in graphs)
    n_learned = n_held * (1 - 1 / max(len(graphs), 2))
    errors = losses / (task.total_loss * n_held / task.n_rows)
    regret = errors + parsimony * n_leaves
    # Neighbouring prices vote too, as one may be lucky.
    smoothed = np.convolve(np.pad(regret[:-1], 1, "edge"), [0.25, 0.5, 0.25], "valid")
    tied = np.flatnonzero(smoothed == smoothed.min())
    best = tied[len(tied) // 2]
    if losses[-1] - losses[best] <= SIZING.convincing_dispersions * task.dispersion * errors[best]:
        return LeafPrice(NO_LEAF_PAYS, float(errors[-1]))
    # What noise gains is the same for any number of rows, but what signal gains is not. Rows
    # that the folds' sample left out only make a true split surer, so they raise no price.
    price = _PRICES_A_ROW[best] * np.sqrt(n_held / n_learned) / task.n_rows
    return LeafPrice(max(float(price), parsimony), float(errors[best]))


def _judge_prices(task: QuantityTask, graph: Graph) -> Floats:
    """[(held-out loss, leaves), price]; a last column is for the least tree."""
    losses = root_front(graph)["loss"]
    sizes = np.flatnonzero(np.isfinite(losses)) + 1
    penalties = _PRICES_A_ROW[:, None] * sizes * task.total_loss / task.n_rows
    picked = np.append(sizes[(losses[sizes - 1] + penalties).argmin(axis=1)], sizes[0])
    distinct, inverse = np.unique(picked, return_inverse=True)
    held = [held_out_loss(task, graph, n) for n in distinct.tolist()]
    root = graph.regions[ROOT]
    offset = task.table.loss_offsets[graph.scratch.arena[root["n_learned"] : root["n_rows"]]].sum()
    return np.vstack([np.array(held)[inverse] + offset, picked])


def held_out_loss(task: QuantityTask, graph: Graph, n_leaves: int) -> float:
    """Of the best tree of that size, without the rows' offsets."""
    leaves = best_leaves(graph, n_leaves)
    held, values = graph.sums[leaves, HELD_OUT_MASS], graph.regions["level"][leaves]
    return float(task.losses(held[:, SIZE], held[:, AMOUNT], values).sum())
