"""C4.5: growth by information gain, then pessimistic pruning. Also every job's baseline."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mctree.learner.folds import cross_validation
from mctree.learner.graph import (
    best_leaves,
    best_trees,
    grow_greedily,
    new_graph,
    root_front,
    with_room,
)
from mctree.learner.kernels.fronts import back_up_grown
from mctree.learner.kernels.layout import (
    MAX_GROWTH,
    PESSIMISTIC,
    Floats,
    Graph,
    Ints,
    Rules,
)
from mctree.learner.kernels.losses import price_all
from mctree.learner.kernels.parts import Measures
from mctree.learner.ledger import Ledger
from mctree.learner.task import Task
from mctree.model.candidates import Outcome
from mctree.model.evaluate.metrics import describe_confusion

CONFIDENCES = (0.001, 0.01, 0.05, 0.1, 0.25, 0.5)  # a tie goes to the first, which prunes most
_USUAL_CONFIDENCE = 0.25
_TUNING_ROWS = 20_000
_BASELINE_TIME_SHARE = 0.25  # of the time limit, when tuning only serves the baseline


class Tuning(NamedTuple):
    confidence: float
    depth: int  # of the deepest pruned tree of any fold


def run(task: Task) -> Outcome:
    """The candidates are the pruned tree and the best smaller subtree of each size."""
    task.observer.split(task.n_rows, 0, task.n_test)
    tuning = tune(task)
    graph = pruned_tree(task, tuning.confidence, np.arange(task.n_rows))
    first_part = publish_baseline(task, graph)
    losses = root_front(graph)["loss"][: _pruned_size(graph)]
    sizes = (np.flatnonzero(np.isfinite(losses)) + 1).tolist()

    def score(measures: Measures) -> Floats:
        return np.asarray(1 - measures.summaries["loss"] / task.n_rows)

    Ledger(task, score, first_part=first_part).publish(graph, best_trees(graph, sizes))
    return Outcome(task.cut_short or "exhausted", len(sizes))


def publish_usual_baseline(task: Task) -> int:
    confidence = tune(task, time_share=_BASELINE_TIME_SHARE).confidence
    return publish_baseline(task, pruned_tree(task, confidence, np.arange(task.n_rows)))


def publish_baseline(task: Task, graph: Graph, *, has_validation: bool = False) -> int:
    """Return the number of the first part that is still free."""

    def no_score(measures: Measures) -> Floats:
        return np.zeros(len(measures.summaries))

    ledger = Ledger(task, no_score, first_part=0, has_validation=has_validation)
    task.observer.baseline(ledger.enter(graph, best_trees(graph, [_pruned_size(graph)])))
    return ledger.next_part


def pessimistic(rules: Rules, confidence: float) -> Rules:
    deviations = -NormalDist().inv_cdf(confidence)
    return rules._replace(charge=PESSIMISTIC, confidence=confidence, deviations=deviations)


def pruned_tree(task: Task, confidence: float, rows: Ints, held_out: Ints | None = None) -> Graph:
    return _prune(*_grow(task, rows, held_out), confidence)


def tune(
    task: Task, confidences: tuple[float, ...] = CONFIDENCES, time_share: float = 1.0
) -> Tuning:
    """Choose the confidence factor by the objective, from the folds done within `time_share`."""
    task.report("baseline")
    confusions = np.zeros((len(confidences), task.n_classes, task.n_classes), np.int64)
    depths = np.zeros(len(confidences), np.int64)
    for rows, held_out in cross_validation(task, _TUNING_ROWS):
        if task.must_stop(time_share):
            break
        graph, grown = _grow(task, rows, held_out)
        for place, confidence in enumerate(confidences):
            graph = _prune(graph, grown, confidence)
            leaves = best_leaves(graph, _pruned_size(graph))
            labels, counts = graph.regions["label"][leaves], graph.sums[leaves, task.n_classes :]
            np.add.at(confusions[place].T, labels, counts)
            depths[place] = max(depths[place], graph.regions["depth"][leaves].max())
    if not confusions.any():
        confidence = confidences[0] if len(confidences) == 1 else _USUAL_CONFIDENCE
        return Tuning(confidence, task.rules().max_depth)
    best = int(np.argmax([_merit(task, confusion) for confusion in confusions]))
    return Tuning(confidences[best], int(depths[best]))


def _merit(task: Task, confusion: Ints) -> float:
    figures = describe_confusion(confusion, task.schema)
    if task.objective == "cost":
        return -float(figures["error_cost"])
    return float(figures.get(task.objective, figures["accuracy"]))


def _grow(task: Task, rows: Ints, held_out: Ints | None) -> tuple[Graph, Ints]:
    graph = new_graph(task.table, task.rules(), rows, held_out)
    return grow_greedily(graph, MAX_GROWTH * task.options.max_leaves)


def _prune(graph: Graph, grown: Ints, confidence: float) -> Graph:
    """Fronts of pessimistic error prune as C4.5 does, and within the limit on leaves too."""
    graph = with_room(graph, 0, 0, len(grown) * graph.rules.max_leaves)
    graph = graph._replace(rules=pessimistic(graph.rules, confidence))
    price_all(graph)
    back_up_grown(graph, len(grown))
    return graph


def _pruned_size(graph: Graph) -> int:
    return int(root_front(graph)["loss"].argmin()) + 1
