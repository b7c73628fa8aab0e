"""One call of the learner: its data, its limits, its clock and its observer."""

import math
import time
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from mctree.learner.binning import bin_test_rows, bin_training_rows, labels_of
from mctree.learner.kernels.arrays import Floats, TreeLimits
from mctree.model.candidates import Observer, Progress, StopReason
from mctree.model.counting import count_rows
from mctree.model.leaf_rows import risk_leaf_rows
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.labels import decision_costs
from mctree.model.outcomes.classes.rates import added_row
from mctree.model.schema import RISK_OBJECTIVES, Problem
from mctree.model.tree import Tree, TreeNode
from mctree.options import MAX_DEPTH, JobOptions

_STREAMS = {"folds": 0, "teacher": 2, "search": 3}  # 1 is that of `validation_rows`


class Task:
    def __init__(
        self, problem: Problem, options: JobOptions, observer: Observer, pool: Executor
    ) -> None:
        self.observer, self.pool = observer, pool
        self.options, self.train, self.start_tree = options, problem.train, problem.start_tree
        self.objective = options.objective or problem.schema.objective
        self.schema = replace(problem.schema, objective=self.objective)
        self.iterations = options.iterations or 0
        self.labels, self.groups = labels_of(problem.train), problem.train.groups
        self.weights = problem.train.weights
        self.n_rows, self.n_classes = len(problem.train), problem.schema.outcome.n_labels
        self.n_test = 0 if problem.test is None else len(problem.test)
        self.event = classes_of(problem.schema).positive_class or 0
        stump = count_rows(Tree((TreeNode(),)), problem.train, None, None, self.schema.outcome)
        self.root, self.prior = stump.nodes[0], np.array(added_row(stump))
        # Labels minimise costs[actual, predicted], in a unit that makes a row's worst 1 on average.
        costs = decision_costs(self.root.train.by_weight, self.schema, options.method)
        self.cost_unit = float(costs.max(axis=1) @ self.root.train.by_weight) / self.n_rows or 1.0
        self.costs = costs / self.cost_unit
        self.limits = self._limits()
        self.binned = bin_training_rows(problem, pool)
        self.table = self.binned.table
        self.test_table = bin_test_rows(self.binned, problem.test) if problem.test else None
        # Set once any stage is given up: from then on, another run could differ.
        self.cut_short: StopReason | None = None
        self._started = time.monotonic()

    def random(self, stream: str) -> np.random.Generator:
        """Each stage draws from its own stream, so that none disturbs another."""
        return np.random.default_rng([self.options.seed, _STREAMS[stream]])

    def time_used(self) -> float:
        """As a share of the time limit."""
        return (time.monotonic() - self._started) / self.options.time_limit_s

    def must_stop(self, time_share: float = 1.0) -> bool:
        """Whether to give up a stage that may use this share of the time limit."""
        if self.observer.cancelled():
            self.cut_short = "cancelled"
        elif self.time_used() >= time_share:
            self.cut_short = "time_limit"
        else:
            return False
        return True

    def report(self, phase: str, done: float = 0.0, iterations: int = 0) -> None:
        self.observer.progress(Progress(phase, min(max(done, self.time_used()), 1.0), iterations))

    def size_bits(self, n_leaves: Floats | float) -> Floats | float:
        """The length of a code for the tree: two bits and a label a leaf, and a test a split."""
        label_bits = max(math.ceil(math.log2(self.n_classes)), 1)
        return (2 + label_bits) * n_leaves + (n_leaves - 1) * self.binned.log2_tests

    def _limits(self) -> TreeLimits:
        options, cap, leaf_rows = self.options, self.options.max_feature_cost, 1
        if self.objective in RISK_OBJECTIVES:
            leaf_rows = risk_leaf_rows(self.n_rows, self.n_classes)
        return TreeLimits(
            max_leaves=options.max_leaves,
            max_depth=options.max_depth or MAX_DEPTH,
            min_leaf_rows=options.min_leaf_rows or leaf_rows,
            terminal_rows=1,
            max_feature_cost=math.inf if cap is None else float(cap),
            is_cautious=classes_of(self.schema).min_recall is not None,
        )
