"""What `frontier` minimises for each objective, and how it scores a whole tree."""

import math

import numpy as np

from mctree.learner.classes.clearing import has_margin, pilot_cutoff
from mctree.learner.classes.criteria import around_cutoff, blended, log_loss
from mctree.learner.classes.sizing import Trial, taught_price
from mctree.learner.classes.task import ClassTask
from mctree.learner.kernels.arrays import BinnedTable, Criterion, Floats
from mctree.learner.kernels.output.measures import LEARNED, Measures
from mctree.learner.kernels.output.metrics import ACTUAL, PREDICTED, RIGHT
from mctree.learner.publishing import Scorer
from mctree.learner.tuning import RISK, SEARCH
from mctree.model.candidates import SEARCH_METRICS
from mctree.model.schema import RISK_OBJECTIVES


def only_minimises_errors(task: ClassTask) -> bool:
    return task.objective == "accuracy" and task.options.teacher == "off"


def real_share(task: ClassTask) -> float:
    """Of the mass, beside a teacher's made rows."""
    if task.objective == "log_loss":
        return RISK.log_loss_real_share
    least = (RISK if task.objective == "specificity" else SEARCH).least_real_share
    return min(max(task.n_rows / SEARCH.real_share_rows, least), SEARCH.most_real_share)


def search_criterion(task: ClassTask, table: BinnedTable) -> Criterion:
    """For the task's table, or that table with made rows."""
    if task.objective not in RISK_OBJECTIVES:
        is_plain = only_minimises_errors(task)
        return blended(task, SEARCH.tie_breaking_gini_share if is_plain else SEARCH.gini_share)
    is_taught = len(table.statistics) > task.n_rows
    # On real rows alone, a search at the cost of a miss finds leaves that are safe only by luck.
    if (floor := task.classes.min_recall) is None or not is_taught:
        return log_loss(task, is_taught=is_taught)
    return around_cutoff(task, pilot_cutoff(task, table, floor))


def _leaf_price(task: ClassTask, trial: Trial, is_taught: bool) -> float:
    """What a leaf takes from a tree's score."""
    n_rows = task.root.train.effective_rows
    if is_taught and task.objective == "log_loss":
        entropy = -float(task.prior @ np.log(task.prior))
        return max(RISK.entropy_share * entropy, RISK.nats_a_leaf / n_rows)
    if is_taught and task.objective == "specificity":
        return RISK.specificity_price
    return (taught_price(task, trial) if is_taught else trial.price) / math.sqrt(n_rows)


def scorer(task: ClassTask, trial: Trial, *, is_taught: bool) -> Scorer:
    """The search needs a loss that sums over leaves; a whole tree can be judged by F1 itself."""
    price = _leaf_price(task, trial, is_taught)

    def score(measures: Measures) -> Floats:
        merit = 1 - measures.summaries["loss"] / task.n_rows
        if task.objective == "specificity" and not is_taught:
            # Training specificity flatters, so only its first steps above nothing count for much.
            specificity = np.maximum(_higher_is_better(task, measures), RISK.least_specificity)
            merit += RISK.untaught_metric_share * np.log(specificity)
        elif task.objective != "log_loss":
            merit += SEARCH.metric_share * (_higher_is_better(task, measures) - merit)
        return np.asarray(merit - price * measures.summaries["n_leaves"])

    return score


def _higher_is_better(task: ClassTask, measures: Measures) -> Floats:
    if (floor := task.classes.min_recall) is not None:
        tally = measures.learned[:, :, task.event].T
        others = measures.learned[:, ACTUAL].sum(axis=1) - tally[ACTUAL]
        false_alarms = (tally[PREDICTED] - tally[RIGHT]) / np.maximum(others, 1e-300)
        # Every tree meets the floor on the real rows. Made rows show which do so by luck.
        shortfall = np.maximum(floor - tally[RIGHT] / np.maximum(tally[ACTUAL], 1e-300), 0)
        is_sure = has_margin(task, floor, measures.recall[:, task.event])
        specificity = (1 - false_alarms) * np.where(is_sure, 1.0, RISK.unsure_share)
        return np.asarray(specificity - RISK.shortfall_penalty * shortfall)
    if task.objective == "cost":
        return 1 - measures.metrics[:, LEARNED, SEARCH_METRICS.index("error_cost")] / task.cost_unit
    return measures.metrics[:, LEARNED, SEARCH_METRICS.index(task.objective)]
