"""The default method: a search over regions that keeps the best tree of every size."""

import math
from collections import deque
from collections.abc import Iterator

from mctree.learner.all_rows import AllRows
from mctree.learner.alternatives import search_further
from mctree.learner.graph import MEMORY_NOTICE, is_full
from mctree.learner.leaf_cap import leaf_cap_warnings
from mctree.learner.niches import Champions
from mctree.learner.plan import Plan
from mctree.learner.publishing import Publisher
from mctree.learner.region_search import RegionSearch
from mctree.learner.sampling import sampled
from mctree.learner.space import Space
from mctree.learner.task import Task
from mctree.learner.teacher import TOO_SLOW_NOTICE, OutOfTime
from mctree.learner.tuning import ALTERNATIVES, SAMPLE, SEARCH
from mctree.model.candidates import Ending, StopReason


def run(plan: Plan, *, alternatives: bool = False) -> Ending:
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
    space = Space(task, table, task.n_rows, task.limits, plan.criterion(table), plan.tuning)
    sample = sampled(space)
    publisher = plan.publisher(first_part, is_taught=taught is not None)
    progress = ALTERNATIVES.main_progress if alternatives else 1.0
    stop, iterations = _search(space, sample, publisher, progress)
    warnings += publisher.warnings() + leaf_cap_warnings(publisher.best_scores)
    warnings += [MEMORY_NOTICE] * (stop == "memory")
    further = search_further(space, sample, publisher, iterations) if alternatives else []
    return Ending(task.cut_short or stop, iterations, warnings=warnings, further=further)


def _search(
    space: Space, sample: Space | None, publisher: Publisher, progress: float
) -> tuple[StopReason, int]:
    """Returns why it stopped, and its iterations. It takes this share of the job's progress."""
    task, shards = space.task, _new_shards(sample or space)
    slices = _slices(task, shards, progress)
    if sample is None:
        for shard in slices:
            publisher.publish(shard.graph, shard.trees)
    else:
        _publish_on_all_rows(space, slices, publisher)
    if (iterations := sum(shard.iterations_done for shard in shards)) >= task.iterations:
        return "iterations", iterations
    return "memory" if any(is_full(shard.graph) for shard in shards) else "exhausted", iterations


def _new_shards(space: Space) -> list[RegionSearch]:
    task = space.task
    n_shards = min(2 if space.table.values.size >= SEARCH.two_shard_cells else 1, task.iterations)
    seeds = task.random("search").integers(2**62, size=n_shards).tolist()
    return [
        space.search(len(range(shard, task.iterations, n_shards)), seed, shard, n_shards)
        for shard, seed in enumerate(seeds)
    ]


def _slices(task: Task, shards: list[RegionSearch], progress: float) -> Iterator[RegionSearch]:
    """Each shard after each slice. They take turns, so the order owes nothing to the threads."""
    running = deque((shard, task.pool.submit(shard.run_slice)) for shard in shards)
    done = dict.fromkeys(shards, 0)
    while running:
        shard, slice_run = running.popleft()
        slice_run.result()
        yield shard
        done[shard] = shard.iterations_done
        iterations = sum(done.values())
        task.report("searching", progress * iterations / task.iterations, iterations)
        if not shard.is_finished and not task.must_stop():
            running.append((shard, task.pool.submit(shard.run_slice)))


def _publish_on_all_rows(
    space: Space, slices: Iterator[RegionSearch], publisher: Publisher
) -> None:
    """Settling is costly, so until the end only the largest tree is settled, now and then."""
    champions, all_rows = Champions(space.limits), AllRows(space)
    for count, shard in enumerate(slices):
        champions.offer(shard.graph, shard.trees)
        if count % SAMPLE.slices_a_settling == 0:
            trees = all_rows.settle(champions.of_sizes()[-1:])
            publisher.publish(all_rows.graph, trees)
    trees = all_rows.settle(champions.of_sizes(SAMPLE.spacing) + champions.of_depths())
    publisher.publish(all_rows.graph, trees)
    n_leaves = publisher.recommended().n_leaves
    trees = all_rows.refit(n_leaves, math.ceil(SAMPLE.refits_a_leaf * n_leaves))
    publisher.publish(all_rows.graph, trees)
