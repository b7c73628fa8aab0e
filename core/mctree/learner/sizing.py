"""Short searches on folds, whose held-out rows show what a leaf should cost."""

import math

from mctree.learner.folds import FEW_FOLDS, cross_validation
from mctree.learner.graph import new_graph
from mctree.learner.kernels.arrays import Criterion, Graph
from mctree.learner.region_search import RegionSearch
from mctree.learner.start_tree import with_fixed_top
from mctree.learner.task import Task
from mctree.learner.tuning import SIZING


def search_folds(task: Task, criterion: Criterion) -> list[Graph]:
    """A graph for each fold, or none where rows or time are short."""
    task.report("sizing")
    iterations = min(math.ceil(task.iterations * SIZING.iteration_share), SIZING.max_iterations)
    n_sampled = max(SIZING.max_cells // max(len(task.table.columns), 1), SIZING.min_sample_rows)
    folds = list(cross_validation(task, n_sampled, FEW_FOLDS))
    if task.n_rows < SIZING.min_rows or not folds:
        return []
    graphs = (
        new_graph(task.table, task.limits, criterion, rows, held_out=held) for rows, held in folds
    )
    searches = [
        RegionSearch(
            with_fixed_top(graph, task.start_tree, task.binned), iterations, task.options.seed
        )
        for graph in graphs
    ]
    while unfinished := [search for search in searches if not search.is_finished]:
        if task.must_stop(SIZING.time_share):
            return []
        list(task.pool.map(RegionSearch.run_slice, unfinished))
    return [search.graph for search in searches]
