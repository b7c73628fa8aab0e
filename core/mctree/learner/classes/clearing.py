"""Which leaves a rule under `min_recall` may clear, as a greedy pilot tree shows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import beta

from mctree.errors import Notice
from mctree.learner.classes.criteria import log_loss
from mctree.learner.classes.task import ClassTask
from mctree.learner.graph import grow_greedily, leaves_of, new_graph
from mctree.learner.kernels.arrays import MASS, WEIGHT, BinnedTable, Flags, Floats, Graph
from mctree.learner.kernels.output.rules import Clearing, cautious_risk
from mctree.learner.kernels.search.directions import NODE
from mctree.learner.tuning import RISK
from mctree.model.outcomes.classes.labels import recall_allowance
from mctree.options import MAX_DEPTH


class Rules(NamedTuple):
    clearing: Clearing
    nearest_recall: float  # of the rule that clears the pilot's safest leaf alone


def pilot_cutoff(task: ClassTask, table: BinnedTable, floor: float) -> float:
    """The risk below which the pilot's leaves hold as many events as may be missed."""
    graph, leaves = _pilot(task, table)
    masses = graph.sums[leaves, MASS]
    risks = (masses[:, task.event] + task.prior[task.event]) / (masses.sum(axis=1) + 1)
    order = np.argsort(risks)
    events = masses[order, task.event]
    missed = np.cumsum(events) - events / 2
    return float(np.interp((1 - floor) * events.sum(), missed, risks[order]))


def rules_for(task: ClassTask, table: BinnedTable, floor: float) -> Rules:
    """A rule may not end at a leaf that is riskier than the safest one that the pilot flags.

    Otherwise, where the safest group holds too many events, small lucky ones would take its place.
    """
    allowance = recall_allowance(task.root, task.event, floor)
    n_nodes, event_weight = 2 * task.limits.max_leaves, allowance.typical_weight
    caution = 1.0 if len(table.statistics) > task.n_rows else RISK.untaught_caution
    clearing = Clearing(
        allowance.misses,
        allowance.leaf_margin,
        allowance.max_margin,
        luck=caution * RISK.luck_events * event_weight,
        luck_a_root=caution * RISK.luck_deviations * math.sqrt(event_weight),
        ceiling=math.inf,
        nodes=np.zeros(n_nodes, NODE),
        labels=np.zeros(n_nodes, np.int64),
        pairs=np.empty((2 * MAX_DEPTH + 2, 2), np.int64),
    )
    graph, leaves = _pilot(task, table)
    risks = np.array([cautious_risk(graph, leaf, clearing) for leaf in leaves])
    missed = np.cumsum(graph.sums[leaves, WEIGHT, task.event][np.argsort(risks)])
    flagged = np.sort(risks)[missed > allowance.sure_misses]
    ceiling = RISK.ceiling_slack * float(flagged.min(initial=math.inf))
    return Rules(clearing._replace(ceiling=ceiling), float(1 - missed[0] / missed[-1]))


def has_margin(task: ClassTask, floor: float, recall: Floats | float) -> Flags:
    """Whether rules of this recall on the training rows leave room for what luck hides."""
    missed = (1 - np.asarray(recall)) * task.root.train.by_weight[task.event]
    return np.asarray(missed <= recall_allowance(task.root, task.event, floor).sure_misses)


def unsure_notice(task: ClassTask, floor: float, recall: float) -> Notice:
    weight = recall_allowance(task.root, task.event, floor).typical_weight
    n_events = task.root.train.by_weight[task.event] / weight
    low = beta.ppf(0.025, recall * n_events, (1 - recall) * n_events + 1)
    message = (
        f"The recommended tree only just meets min_recall: its recall on the training rows is "
        f"{recall:.1%}. On new rows it may well be under the floor, and as low as {low:.1%} "
        "(the end of a 95% interval)."
    )
    return {"code": "recall_unsure", "message": message}


def _pilot(task: ClassTask, table: BinnedTable) -> tuple[Graph, list[int]]:
    real, made = np.split(np.arange(len(table.statistics)), [task.n_rows])
    limits = task.limits._replace(max_leaves=RISK.pilot_leaves)
    graph = new_graph(table, limits, log_loss(task, is_taught=len(made) > 0), real, made=made)
    graph, grown = grow_greedily(graph, RISK.pilot_leaves)
    return graph, leaves_of(graph, grown)
