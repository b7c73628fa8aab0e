"""Greedy growth under log loss plus λ for each bit of size, with λ chosen on held-out rows."""

import numpy as np

from mctree.learner.classes import c45
from mctree.learner.classes.baseline import grow_by_information, publish_baseline
from mctree.learner.classes.publishing import ClassPublisher
from mctree.learner.classes.sizing import held_out_log_losses
from mctree.learner.classes.task import ClassTask
from mctree.learner.folds import cross_validation
from mctree.learner.graph import NO_ROWS, split_gains
from mctree.learner.kernels.arrays import LEAF, ROOT, WRITTEN, Floats, FoundTrees, Graph, Ints
from mctree.learner.kernels.output.measures import Measures
from mctree.learner.tuning import CLASSIC
from mctree.model.candidates import Ending


def run(task: ClassTask) -> Ending:
    task.observer.split(task.n_rows, 0, task.n_test)
    first_part = c45.publish_as_baseline(task)
    task.report("searching")
    penalty = _tune(task)
    graph, grown = _grow(task, np.arange(task.n_rows), NO_ROWS)
    steps = grown[: _count_steps(task, graph, grown, penalty)]

    def score(measures: Measures) -> Floats:
        size_bits = task.size_bits(measures.summaries["n_leaves"])
        return np.asarray(-(measures.summaries["loss"] + penalty * size_bits) / task.n_rows)

    publisher = ClassPublisher(task, score, first_part=first_part)
    publisher.publish(graph, _write_steps(graph, steps, 0))
    return Ending(task.cut_short or "exhausted", len(steps), warnings=publisher.warnings())


def publish_as_baseline(task: ClassTask) -> int:
    task.report("baseline")
    penalty = _tune(task, CLASSIC.baseline_time_share)
    graph, grown = _grow(task, np.arange(task.n_rows), NO_ROWS)
    steps = grown[: _count_steps(task, graph, grown, penalty)]
    return publish_baseline(task, graph, _write_steps(graph, steps, len(steps)))


def _grow(task: ClassTask, rows: Ints, held_out: Ints) -> tuple[Graph, Ints]:
    """Every split costs the same bits, so λ decides where growth stops but not its order."""
    return grow_by_information(task, rows, held_out, task.options.max_leaves)


def _count_steps(task: ClassTask, graph: Graph, grown: Ints, penalty: float) -> int:
    price = penalty * (task.size_bits(2.0) - task.size_bits(1.0))
    pays = split_gains(graph, grown, graph.regions["loss"]) > price
    return int(np.logical_and.accumulate(pays).sum())


def _tune(task: ClassTask, time_share: float = 1.0) -> float:
    gained = []
    for rows, held_out in cross_validation(task, CLASSIC.greedy_tuning_rows):
        if task.must_stop(time_share):
            break
        graph, grown = _grow(task, rows, held_out)
        gains = split_gains(graph, grown, held_out_log_losses(graph.sums))
        gained.append(
            [gains[: _count_steps(task, graph, grown, p)].sum() for p in CLASSIC.penalties]
        )
    if not gained:
        return CLASSIC.usual_penalty
    return float(CLASSIC.penalties[int(np.sum(gained, axis=0).argmax())])


def _write_steps(graph: Graph, steps: Ints, first: int) -> FoundTrees:
    """The tree after each number of steps, from `first` on."""
    regions, nodes = [ROOT], [LEAF]  # the tree, in preorder
    grown = [nodes.copy()]
    for number in steps.tolist():
        split = graph.splits[number]
        at = regions.index(split["region"])
        regions[at + 1 : at + 1] = [split["yes"], split["no"]]
        nodes[at : at + 1] = [number, LEAF, LEAF]
        grown.append(nodes.copy())
    written = np.concatenate(grown[first:])
    ends = np.cumsum([len(tree) for tree in grown[first:]])
    return FoundTrees(np.array([(len(ends), len(written))], WRITTEN), written, ends)
