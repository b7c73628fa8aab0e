"""Further searches: without each of the recommended tree's main columns, and within less cost.

Each is short, and publishes only its best tree of each size and depth.
"""

import math
from collections import deque
from concurrent.futures import Future, wait
from threading import Event

from mctree.learner.all_rows import AllRows
from mctree.learner.graph import append_tree
from mctree.learner.kernels.arrays import FoundTrees, Graph
from mctree.learner.niches import Champions
from mctree.learner.publishing import Publisher
from mctree.learner.space import Space
from mctree.learner.task import Task
from mctree.learner.tuning import ALTERNATIVES
from mctree.model.candidates import FurtherSearch
from mctree.model.feature_costs import path_costs, rounded_cost
from mctree.model.quality.importances import importances
from mctree.model.tree import Tree

_POLL_S = 0.05

_Found = tuple[Graph, FoundTrees]


def search_further(
    space: Space, sample: Space | None, publisher: Publisher, n_iterations: int
) -> list[FurtherSearch]:
    """After a main search of `n_iterations`. Returns those that were completed."""
    task, recommended, stop = space.task, publisher.recommended(), Event()
    wanted = _wanted(task, recommended)
    seeds = task.random("alternatives").integers(2**62, size=len(wanted)).tolist()
    max_leaves = max(ALTERNATIVES.growth * recommended.n_leaves, ALTERNATIVES.least_leaves)
    max_leaves = min(max_leaves, task.limits.max_leaves)
    share = ALTERNATIVES.sampled_iteration_share if sample else ALTERNATIVES.iteration_share
    iterations = max(math.ceil(share * n_iterations), ALTERNATIVES.least_iterations)

    def search(place: int) -> _Found | None:
        narrowed = space.narrowed(wanted[place], max_leaves)
        part = sample and sample.narrowed(wanted[place], max_leaves)
        return _search(narrowed, part, min(iterations, task.iterations), seeds[place], stop)

    n_ahead = ALTERNATIVES.n_sampled_ahead if sample else ALTERNATIVES.n_ahead
    running: deque[Future[_Found | None]] = deque()
    try:
        for place in range(len(wanted)):
            share_done = (1 - ALTERNATIVES.main_progress) * place / len(wanted)
            task.report("alternatives", ALTERNATIVES.main_progress + share_done, n_iterations)
            if task.must_stop():
                return wanted[:place]
            ahead = range(place + len(running), min(place + n_ahead, len(wanted)))
            running.extend(task.pool.submit(search, later) for later in ahead)
            # They are published in their order, which so owes nothing to the threads.
            if (found := _in_time(task, running.popleft())) is None:
                return wanted[:place]
            publisher.publish_further(*found)
    finally:
        stop.set()
    return wanted


def _wanted(task: Task, recommended: Tree) -> list[FurtherSearch]:
    """No search can do without what the start tree tests, or spend less than it does."""
    schema, top = task.schema, task.start_tree
    fixed, least_cost = (top.tested_features, max(path_costs(top, schema))) if top else ([], 0.0)
    index_of = {feature.name: index for index, feature in enumerate(schema.features)}
    columns = [index_of[name] for name in importances(recommended, schema)]
    cost = max(path_costs(recommended, schema))
    budgets = [rounded_cost(share * cost) for share in ALTERNATIVES.cost_shares if cost]
    return [
        *(FurtherSearch(without=c) for c in columns[: ALTERNATIVES.n_columns] if c not in fixed),
        *(FurtherSearch(max_feature_cost=budget) for budget in budgets if budget >= least_cost),
    ]


def _search(
    space: Space, sample: Space | None, iterations: int, seed: int, stop: Event
) -> _Found | None:
    search, champions = (sample or space).search(iterations, seed), Champions(space.limits)
    while not search.is_finished:
        if stop.is_set():
            return None
        search.run_slice()
        champions.offer(search.graph, search.trees)
    if sample is None:
        search.trees.written[0] = (0, 0)
        for champion in champions.of_sizes() + champions.of_depths():
            append_tree(search.trees, champion.nodes)
        return search.graph, search.trees
    all_rows = AllRows(space)
    trees = all_rows.settle(champions.of_sizes(ALTERNATIVES.spacing))
    return all_rows.graph, trees


def _in_time(task: Task, running: Future[_Found | None]) -> _Found | None:
    while wait([running], _POLL_S).not_done:
        if task.must_stop():
            return None
    return running.result()
