"""The published search: sets it up, and runs it in slices."""

import numpy as np

from mctree.learner.classes import c45
from mctree.learner.classes.criteria import information, pessimistic
from mctree.learner.classes.publishing import ClassPublisher
from mctree.learner.classes.task import ClassTask
from mctree.learner.graph import (
    MAX_BATCH,
    MEMORY_NOTICE,
    is_full,
    lengthened,
    new_graph,
    new_index,
    new_trees,
    widened,
    with_room,
)
from mctree.learner.kernels.arrays import Floats, Graph, Records
from mctree.learner.kernels.output.measures import TRAIN, VALIDATION, Measures
from mctree.learner.kernels.output.metrics import N_TALLIES
from mctree.learner.kernels.search.uct import SEARCH_NODE, SEARCH_ROOT, Uct, run_uct
from mctree.learner.tuning import CLASSIC, SEARCH
from mctree.model.candidates import SEARCH_METRICS, Ending, SearchStatistics, StopReason
from mctree.model.quality.splitting import validation_rows
from mctree.options import MAX_DEPTH, UctOptions

_REGIONS_A_SLICE = 20_000


def run(task: ClassTask) -> Ending:
    options = task.options.uct or UctOptions()
    held = validation_rows(task.train, options.validation_fraction, task.options.seed)
    induction, validation = np.flatnonzero(~held), np.flatnonzero(held)
    has_validation = len(validation) > 0
    task.observer.split(len(induction), len(validation), task.n_test)

    confidences = CLASSIC.confidences if options.confidence == "tuned" else (options.confidence,)
    tuning = c45.tune(task, confidences, CLASSIC.uct_time_share)
    baseline = c45.pruned_tree(task, tuning.confidence, induction, validation)
    first_part = c45.publish_pruned(task, baseline, has_validation=has_validation)
    del baseline

    criterion = pessimistic(information(task), tuning.confidence)
    limits = task.limits._replace(
        max_depth=task.options.max_depth or max(tuning.depth, 1),
        terminal_rows=options.terminal_rows,
    )
    search = _new_search(task, options)

    def score(measures: Measures) -> Floats:
        return measures.metrics[
            :, VALIDATION if has_validation else TRAIN, search.reward_metric
        ].copy()

    publisher = ClassPublisher(task, score, first_part=first_part, has_validation=has_validation)
    graph = new_graph(task.table, limits, criterion, induction, held_out=validation)
    return _search(task, graph, search, publisher)


def _new_search(task: ClassTask, options: UctOptions) -> Uct:
    pruning, n_tree_nodes = options.move_pruning, 2 * task.options.max_leaves
    return Uct(
        n_nodes=np.zeros(1, np.int64),
        nodes=np.zeros(1, SEARCH_NODE),
        tree_index=new_index(1),
        preorder=np.empty(n_tree_nodes, np.int64),
        losses=np.empty(n_tree_nodes),
        pending=np.empty(MAX_DEPTH + 1, np.int64),
        tally=np.empty((N_TALLIES, task.n_classes)),
        metrics=np.empty(len(SEARCH_METRICS)),
        reward_metric=SEARCH_METRICS.index(task.objective),
        exploration=float(options.exploration),
        top_k=options.top_k,
        prune_every=0 if pruning is None else pruning.every,
        prune_depth=0 if pruning is None else pruning.depth,
    )


def _search(task: ClassTask, graph: Graph, search: Uct, publisher: ClassPublisher) -> Ending:
    iterations = task.iterations
    trees = new_trees(task.options.max_leaves)
    n_nodes = 0
    stop: StopReason | None = None
    while stop is None:
        graph = with_room(graph, _REGIONS_A_SLICE, _REGIONS_A_SLICE, _REGIONS_A_SLICE)
        search = search._replace(
            nodes=lengthened(search.nodes, n_nodes + MAX_BATCH),
            tree_index=widened(search.tree_index, n_nodes + MAX_BATCH),
        )
        trees.written[0] = (0, 0)
        run_uct(graph, search, trees, iterations, SEARCH.slice_work)
        first_new, n_nodes = n_nodes, int(search.n_nodes[0])
        publisher.publish(graph, trees, search.nodes["parent"][first_new:n_nodes].copy())
        task.report("searching", (n_nodes - 1) / iterations, n_nodes - 1)
        if n_nodes > iterations:
            stop = "iterations"
        elif search.nodes[SEARCH_ROOT]["is_exhausted"]:
            stop = "exhausted"
        elif is_full(graph):
            stop = "memory"
        elif task.must_stop():
            stop = task.cut_short
    warnings = publisher.warnings() + [MEMORY_NOTICE] * (stop == "memory")
    return Ending(
        task.cut_short or stop, n_nodes - 1, _statistics(search.nodes[:n_nodes]), warnings
    )


def _statistics(nodes: Records) -> SearchStatistics:
    pruned, parent, n_leaves = (
        nodes[field].copy() for field in ("is_dropped", "parent", "n_leaves")
    )
    for size in range(2, n_leaves.max() + 1):
        level = np.flatnonzero(n_leaves == size)
        pruned[level] |= pruned[parent[level]]
    return SearchStatistics(nodes["visits"].copy(), nodes["reward"] / nodes["visits"], pruned)
