"""One call of the learner: its data, its limits, its clock and its observer."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mctree.learner.binning import bin_test_rows, bin_training_rows
from mctree.learner.kernels.arrays import Floats, TreeLimits
from mctree.model.candidates import Observer, Progress, StopReason
from mctree.model.counting import count_rows, on_grid
from mctree.model.leaf_rows import default_leaf_rows
from mctree.model.rows import Rows
from mctree.model.schema import Problem
from mctree.model.tree import Tree, TreeNode
from mctree.options import MAX_DEPTH, JobOptions

# 1 is that of `validation_rows`.
_STREAMS = {"folds": 0, "teacher": 2, "search": 3, "sample": 4, "alternatives": 5}


class Observed(NamedTuple):
    """What each training row shows of the level that directions order, and how to word it."""

    levels: Floats
    weights: Floats | None
    subject: str  # such as "'price' has a mean of"
    form: Callable[[float], str]
    advice: str = "Check the direction."


class Task(ABC):
    def __init__(
        self, problem: Problem, options: JobOptions, observer: Observer, pool: Executor
    ) -> None:
        self.observer, self.pool = observer, pool
        self.options, self.train, self.start_tree = options, problem.train, problem.start_tree
        self.objective = options.objective or problem.schema.objective
        self.schema = replace(problem.schema, objective=self.objective)
        self.test = problem.test
        self.iterations = options.iterations or 0
        self.strata, self.groups = self.schema.outcome.strata(problem.train), problem.train.groups
        self.weights = problem.train.weights
        self.n_rows = len(problem.train)
        self.n_test = 0 if problem.test is None else len(problem.test)
        stump = count_rows(Tree((TreeNode(),)), problem.train, None, None, self.schema.outcome)
        self.root = stump.nodes[0]
        self.limits = self._limits()
        self.binned = bin_training_rows(problem, pool)
        self.table = self.binned.table._replace(shares=self._shares(problem.train))
        self.test_table = bin_test_rows(self.binned, problem.test) if problem.test else None
        # Set once any stage is given up: from then on, another run could differ.
        self.cut_short: StopReason | None = None
        self._started = time.monotonic()

    def random(self, stream: str) -> np.random.Generator:
        """Each stage draws from its own stream, so that none disturbs another."""
        return np.random.default_rng([self.options.seed, _STREAMS[stream]])

    @abstractmethod
    def influence(self) -> Floats:
        """How much each training row can sway a tree, in any unit."""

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
        label_bits = max(math.ceil(math.log2(self.schema.outcome.n_labels)), 1)
        return (2 + label_bits) * n_leaves + (n_leaves - 1) * self.binned.log2_tests

    def _shares(self, rows: Rows) -> Floats:
        """By weight and exposure, where `min_leaf_share` needs them."""
        factors = [factor for factor in self._share_factors(rows) if factor is not None]
        if not self.limits.min_leaf_share or not factors:
            return np.empty(0)
        return on_grid(np.prod(factors, axis=0))

    def _share_factors(self, rows: Rows) -> list[Floats | None]:
        return [rows.weights, rows.exposure]

    def _limits(self) -> TreeLimits:
        options, cap = self.options, self.options.max_feature_cost
        leaf_rows = default_leaf_rows(self.objective, self.n_rows, self.schema.outcome.n_labels)
        return TreeLimits(
            max_leaves=options.max_leaves,
            max_depth=options.max_depth or MAX_DEPTH,
            min_leaf_rows=options.min_leaf_rows or leaf_rows,
            terminal_rows=1,
            max_feature_cost=math.inf if cap is None else float(cap),
            is_cautious=False,
            min_leaf_share=float(options.min_leaf_share or 0),
        )
