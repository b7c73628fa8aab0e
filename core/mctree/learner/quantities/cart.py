"""The baseline: CART, grown greedily and pruned at the price of a leaf that folds favour."""

import numpy as np

from mctree.learner.folds import cross_validation
from mctree.learner.graph import (
    NO_ROWS,
    best_trees,
    grow_greedily,
    new_graph,
    root_front,
    with_room,
    without_directions,
)
from mctree.learner.kernels.arrays import Graph, Ints
from mctree.learner.kernels.graph.fronts import back_up_grown
from mctree.learner.publishing import Publisher, no_score
from mctree.learner.quantities.sizing import LeafPrice, held_out_loss, judge
from mctree.learner.quantities.task import QuantityTask
from mctree.learner.tuning import CLASSIC


def tune(task: QuantityTask) -> LeafPrice:
    task.report("baseline")
    graphs = []
    for rows, held_out in cross_validation(task, CLASSIC.greedy_tuning_rows):
        if task.must_stop(CLASSIC.baseline_time_share):
            break
        graphs.append(_grow(task, rows, held_out))
    return judge(task, graphs)


def publish_as_baseline(task: QuantityTask, price: float) -> int:
    """Returns the number of the first part that is still free."""
    graph = _grow(task, np.arange(task.n_rows), NO_ROWS)
    tree = best_trees(graph, [_pruned_size(task, graph, price)])
    return Publisher(task, no_score, first_part=0).as_baseline(graph, tree)


def loss_on(task: QuantityTask, held_out: Ints, price: float) -> float:
    """Of these rows, without their offsets, in the tree of all the others."""
    graph = _grow(task, np.delete(np.arange(task.n_rows), held_out), held_out)
    return held_out_loss(task, graph, _pruned_size(task, graph, price))


def _pruned_size(task: QuantityTask, graph: Graph, price: float) -> int:
    losses = root_front(graph)["loss"]
    return int((losses + price * task.total_loss * np.arange(len(losses))).argmin()) + 1


def _grow(task: QuantityTask, rows: Ints, held_out: Ints) -> Graph:
    """Its fronts hold the best pruned tree of each size."""
    table, criterion = without_directions(task.table), task.criterion(is_greedy=True)
    graph = new_graph(table, task.limits, criterion, rows, held_out=held_out)
    graph, grown = grow_greedily(graph, CLASSIC.cart_growth * task.limits.max_leaves)
    graph = with_room(graph, 0, 0, len(grown) * task.limits.max_leaves)
    back_up_grown(graph, len(grown))
    return graph
