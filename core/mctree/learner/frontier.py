"""The default method: a search over regions that keeps the best tree of every size."""

import math
from collections import deque

import numpy as np

from mctree.learner.c45 import publish_usual_baseline
from mctree.learner.graph import MEMORY_NOTICE, is_full, new_graph
from mctree.learner.kernels.layout import BLENDED, GINI, LOGARITHMIC, Floats, Rules
from mctree.learner.kernels.parts import OTHER, TRAIN, Measures
from mctree.learner.lanes import Lane
from mctree.learner.ledger import Ledger, Scorer
from mctree.learner.made_rows import UNITS_A_ROW, with_made_rows
from mctree.learner.sizing import UNTRIED, cross_validate, taught_price
from mctree.learner.task import Task
from mctree.learner.teacher import TOO_SLOW_NOTICE, OutOfTime, teach
from mctree.model.candidates import METRICS, Outcome, StopReason

_GINI_SHARE = 0.5
_TIE_BREAKING_GINI_SHARE = 1e-6
_FEW_LEAVES = 16  # a cap this low guards against noise by itself
_METRIC_SHARE = 0.5  # of the score; the rest is the search's loss
_TWO_LANE_CELLS = 1_000_000


def run(task: Task) -> Outcome:
    task.observer.split(task.n_rows, 0, task.n_test)
    first_part = publish_usual_baseline(task)
    is_capped = _is_plain_optimiser(task) and task.options.max_leaves <= _FEW_LEAVES
    trial = UNTRIED if is_capped else cross_validate(task, _rules(task, 0))
    warnings = []
    try:
        lesson = teach(task, trial)
    except OutOfTime:
        lesson = None
        warnings = [] if task.observer.cancelled() else [TOO_SLOW_NOTICE]
    table = task.table if lesson is None else with_made_rows(task.table, lesson)
    real_rows, made_rows = np.split(np.arange(len(table.shares)), [task.n_rows])
    rules = _rules(task, len(made_rows))
    price = taught_price(trial) if rules.is_taught else trial.price

    n_lanes = min(2 if task.table.values.size >= _TWO_LANE_CELLS else 1, task.iterations)
    lanes = [
        Lane(
            new_graph(table, rules, real_rows, made_rows),
            len(range(number, task.iterations, n_lanes)),
            seed,
            number,
            n_lanes,
        )
        for number, seed in enumerate(task.random("search").integers(2**62, size=n_lanes).tolist())
    ]
    stop = _search(task, lanes, Ledger(task, _scorer(task, rules, price), first_part=first_part))
    if any(is_full(lane.graph) for lane in lanes):
        warnings.append(MEMORY_NOTICE)
    return Outcome(stop, sum(lane.iterations_done for lane in lanes), warnings=warnings)


def _is_plain_optimiser(task: Task) -> bool:
    return task.objective == "accuracy" and task.options.teacher == "off"


def _rules(task: Task, n_made_rows: int) -> Rules:
    rules = task.rules()._replace(
        criterion=GINI,
        charge=LOGARITHMIC if task.objective == "log_loss" else BLENDED,
        gini_share=_TIE_BREAKING_GINI_SHARE if _is_plain_optimiser(task) else _GINI_SHARE,
    )
    if n_made_rows == 0:
        return rules
    real_share = min(max(task.n_rows / 15_000, 0.1), 0.35)  # many rows can speak for themselves
    taught_mass = (1 - real_share) * task.n_rows / (n_made_rows * UNITS_A_ROW)
    return rules._replace(is_taught=True, real_mass=real_share, taught_mass=taught_mass)


def _scorer(task: Task, rules: Rules, price: float) -> Scorer:
    """The search needs a loss that sums over leaves; a whole tree can be judged by F1 itself."""

    def score(measures: Measures) -> Floats:
        merit = 1 - measures.summaries["loss"] / task.n_rows
        if task.objective != "log_loss":
            metric = _higher_is_better(task, measures)
            seen = metric[:, TRAIN]
            if rules.is_taught:
                seen = rules.real_mass * seen + (1 - rules.real_mass) * metric[:, OTHER]
            merit += _METRIC_SHARE * (seen - merit)
        return np.asarray(merit - price / math.sqrt(task.n_rows) * measures.summaries["n_leaves"])

    return score


def _higher_is_better(task: Task, measures: Measures) -> Floats:
    if task.objective == "cost":
        return 1 - measures.metrics[:, :, METRICS.index("error_cost")] / task.cost_unit
    return measures.metrics[:, :, METRICS.index(task.objective)]


def _search(task: Task, lanes: list[Lane], ledger: Ledger) -> StopReason:
    """Lanes take turns to publish, so the order of candidates owes nothing to the threads."""
    running = deque((lane, task.pool.submit(lane.run_slice)) for lane in lanes)
    done = dict.fromkeys(lanes, 0)
    while running:
        lane, slice_run = running.popleft()
        slice_run.result()
        ledger.publish(lane.graph, lane.trees)
        done[lane] = lane.iterations_done
        task.report("searching", sum(done.values()) / task.iterations, sum(done.values()))
        if not lane.is_finished and not task.must_stop():
            running.append((lane, task.pool.submit(lane.run_slice)))
    return task.cut_short or (
        "iterations" if sum(done.values()) >= task.iterations else "exhausted"
    )
