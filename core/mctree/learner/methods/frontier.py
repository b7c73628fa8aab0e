"""The default method: a search over regions that keeps the best tree of every size."""

import math
from collections import deque

import numpy as np

from mctree.learner.criteria import blended, log_loss
from mctree.learner.graph import MEMORY_NOTICE, is_full, new_graph
from mctree.learner.kernels.arrays import Criterion, Floats
from mctree.learner.kernels.output.measures import LEARNED, Measures
from mctree.learner.kernels.output.metrics import COST
from mctree.learner.made_rows import with_made_rows
from mctree.learner.methods import c45, greedy
from mctree.learner.publishing import Publisher, Scorer
from mctree.learner.region_search import MonotoneSearch, RegionSearch
from mctree.learner.sizing import UNTRIED, cross_validate, taught_price
from mctree.learner.start_tree import with_fixed_top
from mctree.learner.task import Task
from mctree.learner.teacher import TOO_SLOW_NOTICE, Lesson, OutOfTime, teach
from mctree.learner.tuning import SEARCH, SIZING
from mctree.model.baseline import has_risk_baseline
from mctree.model.candidates import METRICS, Outcome, StopReason
from mctree.model.schema import RISK_OBJECTIVES


def run(task: Task) -> Outcome:
    task.observer.split(task.n_rows, 0, task.n_test)
    baseline = greedy if has_risk_baseline("frontier", task.objective) else c45
    first_part = baseline.publish_as_baseline(task)
    is_capped = _only_minimises_errors(task) and task.limits.max_leaves <= SIZING.few_leaves
    trial = UNTRIED if is_capped else cross_validate(task, _criterion(task, is_taught=False))
    warnings = []
    try:
        lesson = teach(task, trial)
    except OutOfTime:
        lesson = None
        warnings = [] if task.observer.cancelled() else [TOO_SLOW_NOTICE]
    shards = _new_shards(task, lesson)
    price = trial.price if lesson is None else taught_price(trial)
    publisher = Publisher(task, _scorer(task, price), first_part=first_part)
    stop = _search(task, shards, publisher)
    warnings += publisher.warnings()
    if any(is_full(shard.graph) for shard in shards):
        warnings.append(MEMORY_NOTICE)
    return Outcome(stop, sum(shard.iterations_done for shard in shards), warnings=warnings)


def _only_minimises_errors(task: Task) -> bool:
    return task.objective == "accuracy" and task.options.teacher == "off"


def _criterion(task: Task, *, is_taught: bool) -> Criterion:
    if task.objective in RISK_OBJECTIVES:
        return log_loss(task, is_taught=is_taught)
    if _only_minimises_errors(task):
        return blended(task, SEARCH.tie_breaking_gini_share)
    return blended(task, SEARCH.gini_share)


def _new_shards(task: Task, lesson: Lesson | None) -> list[RegionSearch]:
    table, criterion = task.table, _criterion(task, is_taught=lesson is not None)
    if lesson is not None:
        share = task.n_rows / SEARCH.real_share_rows
        share = min(max(share, SEARCH.least_real_share), SEARCH.most_real_share)
        table = with_made_rows(table, lesson, share)
    real, made = np.split(np.arange(len(table.statistics)), [task.n_rows])
    n_shards = min(2 if task.table.values.size >= SEARCH.two_shard_cells else 1, task.iterations)
    kind = MonotoneSearch if table.columns["direction"].any() else RegionSearch
    seeds = task.random("search").integers(2**62, size=n_shards).tolist()
    return [
        kind(
            with_fixed_top(
                new_graph(table, task.limits, criterion, real, made=made),
                task.start_tree,
                task.binned,
            ),
            len(range(shard, task.iterations, n_shards)),
            seed,
            shard,
            n_shards,
        )
        for shard, seed in enumerate(seeds)
    ]


def _scorer(task: Task, price: float) -> Scorer:
    """The search needs a loss that sums over leaves; a whole tree can be judged by F1 itself."""

    def score(measures: Measures) -> Floats:
        merit = 1 - measures.summaries["loss"] / task.n_rows
        if task.objective != "log_loss":
            merit += SEARCH.metric_share * (_higher_is_better(task, measures) - merit)
        return np.asarray(
            merit - price / math.sqrt(task.root.effective_rows) * measures.summaries["n_leaves"]
        )

    return score


def _higher_is_better(task: Task, measures: Measures) -> Floats:
    if task.objective == "specificity":
        right, actual, predicted = np.moveaxis(measures.learned[:, :COST, task.event], 1, 0)
        return np.asarray(1 - (predicted - right) / np.maximum(task.n_rows - actual, 1e-9))
    if task.objective == "cost":
        return 1 - measures.metrics[:, LEARNED, METRICS.index("error_cost")] / task.cost_unit
    return measures.metrics[:, LEARNED, METRICS.index(task.objective)]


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
    return task.cut_short or (
        "iterations" if sum(done.values()) >= task.iterations else "exhausted"
    )
