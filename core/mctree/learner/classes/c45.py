"""C4.5: growth by information gain, then pessimistic pruning. Also most jobs' baseline."""

from typing import NamedTuple

import numpy as np

from mctree.learner.classes.baseline import grow_by_information, publish_baseline
from mctree.learner.classes.criteria import pessimistic
from mctree.learner.classes.publishing import ClassPublisher
from mctree.learner.classes.task import ClassTask
from mctree.learner.folds import cross_validation
from mctree.learner.graph import (
    NO_ROWS,
    best_leaves,
    best_trees,
    root_front,
    with_room,
)
from mctree.learner.kernels.arrays import HELD_OUT_WEIGHT, MAX_GROWTH, Floats, Graph, Ints
from mctree.learner.kernels.graph.fronts import back_up_grown
from mctree.learner.kernels.graph.regions import reset_fronts
from mctree.learner.kernels.output.measures import Measures
from mctree.learner.tuning import CLASSIC
from mctree.model.candidates import Ending
from mctree.model.outcomes.classes.formulas import label_scores


class Tuning(NamedTuple):
    confidence: float
    depth: int  # of the deepest pruned tree of any fold


def run(task: ClassTask) -> Ending:
    """The candidates are the pruned tree and the best smaller subtree of each size."""
    task.observer.split(task.n_rows, 0, task.n_test)
    tuning = tune(task)
    graph = pruned_tree(task, tuning.confidence, np.arange(task.n_rows))
    first_part = publish_pruned(task, graph)
    losses = root_front(graph)["loss"][: _pruned_size(graph)]
    sizes = (np.flatnonzero(np.isfinite(losses)) + 1).tolist()

    def score(measures: Measures) -> Floats:
        return np.asarray(1 - measures.summaries["loss"] / task.n_rows)

    publisher = ClassPublisher(task, score, first_part=first_part)
    publisher.publish(graph, best_trees(graph, sizes))
    return Ending(task.cut_short or "exhausted", len(sizes), warnings=publisher.warnings())


def publish_as_baseline(task: ClassTask) -> int:
    confidence = tune(task, time_share=CLASSIC.baseline_time_share).confidence
    return publish_pruned(task, pruned_tree(task, confidence, np.arange(task.n_rows)))


def publish_pruned(task: ClassTask, graph: Graph, *, has_validation: bool = False) -> int:
    tree = best_trees(graph, [_pruned_size(graph)])
    return publish_baseline(task, graph, tree, has_validation=has_validation)


def pruned_tree(task: ClassTask, confidence: float, rows: Ints, held_out: Ints = NO_ROWS) -> Graph:
    return _prune(*_grow(task, rows, held_out), confidence)


def tune(
    task: ClassTask, confidences: tuple[float, ...] = CLASSIC.confidences, time_share: float = 1.0
) -> Tuning:
    """Choose the confidence factor by the objective, from the folds done within `time_share`."""
    task.report("baseline")
    confusions = np.zeros((len(confidences), task.n_classes, task.n_classes))
    depths = np.zeros(len(confidences), np.int64)
    for rows, held_out in cross_validation(task, CLASSIC.c45_tuning_rows):
        if task.must_stop(time_share):
            break
        graph, grown = _grow(task, rows, held_out)
        for place, confidence in enumerate(confidences):
            graph = _prune(graph, grown, confidence)
            leaves = best_leaves(graph, _pruned_size(graph))
            labels, counts = graph.regions["label"][leaves], graph.sums[leaves, HELD_OUT_WEIGHT]
            np.add.at(confusions[place].T, labels, counts)
            depths[place] = max(depths[place], graph.regions["depth"][leaves].max())
    if not confusions.any():
        confidence = confidences[0] if len(confidences) == 1 else CLASSIC.usual_confidence
        return Tuning(confidence, task.limits.max_depth)
    best = int(np.argmax([_merit(task, confusion) for confusion in confusions]))
    return Tuning(confidences[best], int(depths[best]))


def _merit(task: ClassTask, confusion: Floats) -> float:
    figures = label_scores(confusion, task.classes.error_costs)
    if task.objective == "cost":
        return -float(figures["error_cost"])
    return float(figures.get(task.objective, figures["accuracy"]))


def _grow(task: ClassTask, rows: Ints, held_out: Ints) -> tuple[Graph, Ints]:
    return grow_by_information(task, rows, held_out, MAX_GROWTH * task.options.max_leaves)


def _prune(graph: Graph, grown: Ints, confidence: float) -> Graph:
    """Fronts of pessimistic error prune as C4.5 does, and within the limit on leaves too."""
    graph = with_room(graph, 0, 0, len(grown) * graph.limits.max_leaves)
    graph = graph._replace(criterion=pessimistic(graph.criterion, confidence))
    reset_fronts(graph)
    back_up_grown(graph, len(grown))
    return graph


def _pruned_size(graph: Graph) -> int:
    return int(root_front(graph)["loss"].argmin()) + 1
