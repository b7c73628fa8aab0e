"""One search over regions, run in slices."""

import math
from dataclasses import asdict
from functools import cached_property

import numpy as np

from mctree.learner.graph import append_tree, best_trees, is_full, new_trees, root_front, with_room
from mctree.learner.kernels.arrays import LEAF, ROOT, Floats, Graph, Ints
from mctree.learner.kernels.graph.fronts import back_up_grown, is_pointless
from mctree.learner.kernels.search.directions import NODE
from mctree.learner.kernels.search.frontier import (
    PROGRESS,
    Search,
    room_for_iteration,
    run_frontier,
)
from mctree.learner.kernels.search.monotone import Incumbents, adopt_draft, run_monotone
from mctree.learner.kernels.search.refit import PLANNED, RefitScratch
from mctree.learner.kernels.search.selection import STEP, Policy
from mctree.learner.tuning import MONOTONE, SEARCH, SearchTuning
from mctree.options import MAX_DEPTH

_ITERATIONS_OF_ROOM = 2


class RegionSearch:
    """Each shard takes its own share of the root's splits, and shares nothing that changes."""

    def __init__(
        self,
        graph: Graph,
        iterations: int,
        seed: int,
        shard: int = 0,
        n_shards: int = 1,
        tuning: SearchTuning = SEARCH,
        *,
        is_sampled: bool = False,
    ) -> None:
        max_leaves = graph.limits.max_leaves
        self.graph, self.trees = graph, new_trees(max_leaves)
        self._least_movement = tuning.least_movement
        self._iterations = self._round = iterations
        # On all the real rows alone, a search is quick, and a clean rule may turn up late.
        if is_sampled or graph.regions[ROOT]["n_learned"] > graph.regions[ROOT]["n_real"]:
            self._round = max(iterations // tuning.n_rounds, tuning.least_round // n_shards)
        self._round_end, self._reduction, self._is_still = self._round, 0.0, False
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
        is_done = self.iterations_done >= self._iterations
        return is_done or is_idle or self._is_still or is_full(self.graph)

    def run_slice(self) -> None:
        """Search on, overwriting `trees`."""
        self._start_slice()
        self._run(min(self._round_end, self._iterations))
        if self.iterations_done == self._round_end:
            self._end_round()

    def refit_slice(self, n_leaves: int, iterations: int) -> bool:
        """Only refit the best tree of that size, up to so many times. False once that is done."""
        self._start_slice()
        search = self._search._replace(policy=self._search.policy._replace(only_refitted=n_leaves))
        run_frontier(self.graph, search, self.trees, iterations, SEARCH.slice_work)
        self.trees.written[0] = (0, 0)  # they need not obey the directions
        return self.iterations_done < iterations and not search.progress[0]["idle"]

    def adopt(self, nodes: Ints) -> None:
        """Take in a tree of expanded splits, and append it to `trees` as it may be published."""
        graph, splits = self.graph, nodes[nodes != LEAF]
        graph.scratch.grown[: len(splits)] = splits
        back_up_grown(graph, len(splits))
        self._write(nodes)

    def write_frontier(self) -> None:
        """Append to `trees` the best of each size that the subtrees so far make."""
        for size in np.flatnonzero(np.isfinite(root_front(self.graph)["loss"])).tolist():
            best = best_trees(self.graph, [size + 1])
            self._write(best.nodes[: best.ends[0]])

    def _start_slice(self) -> None:
        room = room_for_iteration(self.graph.limits.max_leaves)
        self.graph = with_room(self.graph, *(_ITERATIONS_OF_ROOM * n for n in room))
        self.trees.written[0] = (0, 0)

    def _write(self, nodes: Ints) -> None:
        """Without its pointless splits."""
        kept: list[int] = []
        for node in reversed(nodes.tolist()):
            is_stump = node != LEAF and kept[-2:] == [LEAF, LEAF]
            if is_stump and is_pointless(self.graph, self.graph.splits[node]):
                kept.pop()
            else:
                kept.append(node)
        append_tree(self.trees, np.array(kept[::-1], np.int64))

    def _end_round(self) -> None:
        losses = self._best_losses()
        least = np.minimum.accumulate(losses[np.isfinite(losses).argmax() :])
        # Sizes count as often as budgets are drawn for them.
        reduction = np.average(least[0] - least, weights=1 / np.arange(1, len(least) + 1))
        self._is_still = reduction - self._reduction <= self._least_movement * reduction
        self._round_end, self._reduction = self._round_end + self._round, reduction

    def _best_losses(self) -> Floats:
        return self._search.reported

    def _run(self, iterations: int) -> None:
        run_frontier(self.graph, self._search, self.trees, iterations, SEARCH.slice_work)


class MonotoneSearch(RegionSearch):
    """It writes only trees that obey the features' directions."""

    @cached_property
    def _best(self) -> Incumbents:
        max_leaves = self.graph.limits.max_leaves
        return Incumbents(
            splits=np.empty((max_leaves, 2 * max_leaves), np.int64),
            losses=np.full(max_leaves, math.inf),
            draft=new_trees(max_leaves, 1),
            nodes=np.zeros(2 * max_leaves, NODE),
            next_try=np.empty(2 * max_leaves, np.int64),
            pairs=np.empty((2 * MAX_DEPTH + 2, 2), np.int64),
            **asdict(MONOTONE),
        )

    def _write(self, nodes: Ints) -> None:
        self._best.draft.written[0] = (0, 0)
        append_tree(self._best.draft, nodes)
        adopt_draft(self.graph, self._best, self.trees)

    def _best_losses(self) -> Floats:
        return self._best.losses

    def _run(self, iterations: int) -> None:
        limits = iterations, SEARCH.slice_work
        run_monotone(self.graph, self._search, self._best, self.trees, *limits)
