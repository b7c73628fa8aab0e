"""The default method: a search over regions that keeps the best tree of every size."""

from collections import deque

import numpy as np

from mctree.learner.graph import MEMORY_NOTICE, is_full, new_graph
from mctree.learner.kernels.arrays import BinnedTable
from mctree.learner.plan import Plan
from mctree.learner.publishing import Publisher
from mctree.learner.region_search import MonotoneSearch, RegionSearch
from mctree.learner.start_tree import with_fixed_top
from mctree.learner.task import Task
from mctree.learner.teacher import TOO_SLOW_NOTICE, OutOfTime
from mctree.learner.tuning import SEARCH
from mctree.model.candidates import Ending, StopReason


def run(plan: Plan) -> Ending:
    task = plan.task
    task.observer.split(task.n_rows, 0, task.n_test)
    first_part = plan.publish_baseline()
    warnings = []
    try:
        taught = plan.taught_table()
    except OutOfTime:
        taught = None
        warnings = [] if task.observer.cancelled() else [TOO_SLOW_NOTICE]
    table = task.table if taught is None else taught
    shards = _new_shards(plan, table)
    publisher = plan.publisher(first_part, is_taught=taught is not None)
    stop = _search(task, shards, publisher)
    warnings += publisher.warnings() + [MEMORY_NOTICE] * (stop == "memory")
    return Ending(stop, sum(shard.iterations_done for shard in shards), warnings=warnings)


def _new_shards(plan: Plan, table: BinnedTable) -> list[RegionSearch]:
    task, criterion = plan.task, plan.criterion(table)
    real, made = np.split(np.arange(len(table.statistics)), [task.n_rows])
    n_shards = min(2 if table.values.size >= SEARCH.two_shard_cells else 1, task.iterations)
    kind = MonotoneSearch if table.columns["direction"].any() else RegionSearch
    seeds = task.random("search").integers(2**62, size=n_shards).tolist()
    shards = []
    for shard, seed in enumerate(seeds):
        graph = new_graph(table, task.limits, criterion, real, made=made)
        graph = with_fixed_top(graph, task.start_tree, task.binned)
        iterations = len(range(shard, task.iterations, n_shards))
        shards.append(kind(graph, iterations, seed, shard, n_shards, plan.tuning))
    return shards


def _search(task: Task, shards: list[RegionSearch], publisher: Publisher) -> StopReason:
    """Shards take turns to publish, so the order of candidates owes nothing to the threads."""
    running = deque((shard, task.pool.submit(shard.run_slice)) for shard in shards)
    done = dict.fromkeys(shards, 0)
    while running:
        shard, slice_run = running.popleft()
        slice_run.result()
        publisher.publish(shard.graph, shard.trees)
        done[shard] = shard.iterations_done
        task.report("searching", sum(done.values()) / task.iterations, sum(done.values()))
        if not shard.is_finished and not task.must_stop():
            running.append((shard, task.pool.submit(shard.run_slice)))
    if task.cut_short:
        return task.cut_short
    if sum(done.values()) >= task.iterations:
        return "iterations"
    return "memory" if any(is_full(shard.graph) for shard in shards) else "exhausted"
