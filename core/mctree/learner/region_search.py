"""One search over regions, run in slices."""

import math
from dataclasses import asdict
from functools import cached_property

import numpy as np

from mctree.learner.graph import is_full, new_trees, with_room
from mctree.learner.kernels.arrays import MAX_DEPTH, Graph
from mctree.learner.kernels.search.directions import NODE
from mctree.learner.kernels.search.frontier import (
    PROGRESS,
    Search,
    room_for_iteration,
    run_frontier,
)
from mctree.learner.kernels.search.monotone import Obedient, run_monotone
from mctree.learner.kernels.search.refit import PLANNED, RefitScratch
from mctree.learner.kernels.search.selection import STEP, Policy
from mctree.learner.tuning import MONOTONE, SEARCH

_ITERATIONS_OF_ROOM = 2


class RegionSearch:
    """Each shard takes its own share of the root's splits, and shares nothing that changes."""

    def __init__(
        self, graph: Graph, iterations: int, seed: int, shard: int = 0, n_shards: int = 1
    ) -> None:
        max_leaves = graph.limits.max_leaves
        self.graph, self.trees = graph, new_trees(max_leaves)
        self._iterations = iterations
        policy = Policy(
            SEARCH.exploration,
            SEARCH.widening,
            SEARCH.random_division_chance,
            SEARCH.refit_chance,
            SEARCH.least_promise,
            SEARCH.patience,
            SEARCH.max_idle,
            shard,
            n_shards,
            random=np.array([seed], np.int64),
        )
        self._search = Search(
            policy,
            progress=np.zeros(1, PROGRESS),
            path=np.zeros(MAX_DEPTH, STEP),
            reported=np.full(max_leaves, math.inf),
            refit_scratch=RefitScratch(
                plan=np.zeros(2 * max_leaves, PLANNED),
                leaf_losses=np.zeros((2 * max_leaves, len(graph.criterion.costs))),
                row_extra=np.empty(len(graph.scratch.answers)),
                bin_extra=np.zeros(len(graph.table.bin_low)),
            ),
        )

    @property
    def iterations_done(self) -> int:
        return int(self._search.progress[0]["iterations"])

    @property
    def is_finished(self) -> bool:
        is_idle = self._search.progress[0]["idle"] >= SEARCH.max_idle
        return self.iterations_done >= self._iterations or is_idle or is_full(self.graph)

    def run_slice(self) -> None:
        """Search on, overwriting `trees`."""
        room = room_for_iteration(self.graph.limits.max_leaves)
        self.graph = with_room(self.graph, *(_ITERATIONS_OF_ROOM * n for n in room))
        self.trees.written[0] = (0, 0)
        self._run()

    def _run(self) -> None:
        run_frontier(self.graph, self._search, self.trees, self._iterations, SEARCH.slice_work)


class MonotoneSearch(RegionSearch):
    """It writes only trees that obey the features' directions."""

    @cached_property
    def _best(self) -> Obedient:
        max_leaves = self.graph.limits.max_leaves
        return Obedient(
            splits=np.empty((max_leaves, 2 * max_leaves), np.int64),
            losses=np.full(max_leaves, math.inf),
            draft=new_trees(max_leaves, 1),
            nodes=np.zeros(2 * max_leaves, NODE),
            next_try=np.empty(2 * max_leaves, np.int64),
            pairs=np.empty((2 * MAX_DEPTH + 2, 2), np.int64),
            **asdict(MONOTONE),
        )

    def _run(self) -> None:
        limits = self._iterations, SEARCH.slice_work
        run_monotone(self.graph, self._search, self._best, self.trees, *limits)
