"""One call of the learner: its data, its limits, its clock and its observer."""

import math
import time
from concurrent.futures import Executor

import numpy as np

from mctree.learner.binning import bin_test_rows, bin_training_rows, labels_of
from mctree.learner.kernels.arrays import MAX_DEPTH, Floats, Limits
from mctree.model.candidates import Observer, Progress, StopReason
from mctree.model.schema import Problem
from mctree.options import JobOptions

_RARITY_EXPONENTS = {"f1_macro": 0.6, "balanced_accuracy": 1.0}  # a class weighs rows ** -this
_STREAMS = ("folds", "validation", "teacher", "search")


class Task:
    def __init__(
        self, problem: Problem, options: JobOptions, observer: Observer, pool: Executor
    ) -> None:
        self.observer, self.pool = observer, pool
        self.schema, self.options = problem.schema, options
        self.objective = options.objective or problem.schema.objective
        self.iterations = options.iterations or 0
        self.labels, self.groups = labels_of(problem.train), problem.train.groups
        self.n_rows, self.n_classes = len(problem.train), len(problem.schema.classes)
        self.class_rows = np.bincount(self.labels, minlength=self.n_classes)
        # Labels minimise costs[actual, predicted], in a unit that makes a row's worst 1 on average.
        costs = self._error_costs()
        self.cost_unit = float(costs.max(axis=1) @ self.class_rows) / self.n_rows or 1.0
        self.costs = costs / self.cost_unit
        self.prior = np.full(self.n_classes, 1 / self.n_classes)
        self.limits = _limits(options)
        self.n_test = 0 if problem.test is None else len(problem.test)
        self.binned = bin_training_rows(problem.schema, problem.train, pool)
        self.table = self.binned.table
        self.test_table = bin_test_rows(self.binned, problem.test) if problem.test else None
        # Set once any stage is given up: from then on, another run could differ.
        self.cut_short: StopReason | None = None
        self._started = time.monotonic()

    def random(self, stream: str) -> np.random.Generator:
        """Each stage draws from its own stream, so that none disturbs another."""
        return np.random.default_rng([self.options.seed, _STREAMS.index(stream)])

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

    def _error_costs(self) -> Floats:
        if self.objective == "cost":
            costs = np.array(self.schema.error_costs, dtype=np.float64)
            return np.asarray(costs - costs.min(axis=1, keepdims=True))
        # c45 and uct label by majority under f1_macro, as published.
        is_weighted = self.objective == "balanced_accuracy" or self.options.method == "frontier"
        exponent = _RARITY_EXPONENTS.get(self.objective, 0.0) if is_weighted else 0.0
        weights = np.maximum(self.class_rows, 1) ** -exponent
        return np.asarray(weights[:, None] * (1 - np.eye(self.n_classes)))


def _limits(options: JobOptions) -> Limits:
    cap = options.max_feature_cost
    return Limits(
        max_leaves=options.max_leaves,
        max_depth=options.max_depth or MAX_DEPTH,
        min_leaf_rows=options.min_leaf_rows or 1,
        terminal_rows=1,
        max_feature_cost=math.inf if cap is None else float(cap),
    )
