"""A task whose outcome is a class."""

from concurrent.futures import Executor

import numpy as np

from mctree.learner.binning import labels_of
from mctree.learner.kernels.arrays import Floats
from mctree.learner.task import Observed, Task
from mctree.messages import percent, quote
from mctree.model.candidates import Observer
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.labels import decision_costs
from mctree.model.outcomes.classes.rates import added_row
from mctree.model.schema import Problem
from mctree.model.tree import Tree
from mctree.options import JobOptions


class ClassTask(Task):
    def __init__(
        self, problem: Problem, options: JobOptions, observer: Observer, pool: Executor
    ) -> None:
        super().__init__(problem, options, observer, pool)
        self.classes, self.labels = classes_of(self.schema), labels_of(self.train)
        self.n_classes, self.event = self.classes.n_labels, self.classes.positive_class or 0
        self.prior = np.array(added_row(Tree((self.root,))))
        # Labels minimise costs[actual, predicted], in a unit that makes a row's worst 1 on average.
        costs = decision_costs(self.root.train.by_weight, self.schema, options.method)
        self.cost_unit = float(costs.max(axis=1) @ self.root.train.by_weight) / self.n_rows or 1.0
        self.costs = costs / self.cost_unit
        self.limits = self.limits._replace(is_cautious=self.classes.min_recall is not None)

    def influence(self) -> Floats:
        """Half goes by weight, and half is shared equally among the classes."""
        by_class = np.array(self.root.train.by_weight, np.float64)
        rarity = by_class.sum() / np.count_nonzero(by_class) / np.where(by_class > 0, by_class, 1)
        return np.asarray((1 + rarity[self.labels]) * (1 if self.weights is None else self.weights))


def observed_events(problem: Problem) -> Observed | None:
    classes, rows = classes_of(problem.schema), problem.train
    if (event := classes.positive_class) is None:
        return None
    return Observed(
        (labels_of(rows) == event).astype(np.float64),
        rows.weights,
        f"{quote(classes.labels[event])} has a rate of",
        percent,
        "Check that positive_class is the event that you meant, and then the direction.",
    )
