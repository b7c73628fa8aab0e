"""One search over regions, run in slices."""

import math

import numpy as np

from mctree.learner.graph import is_full, new_trees, with_room
from mctree.learner.kernels import frontier as kernels
from mctree.learner.kernels.layout import MAX_DEPTH, Graph
from mctree.learner.kernels.refit import PLANNED, Workbench
from mctree.learner.task import SLICE_WORK

_ITERATIONS_OF_ROOM = 2


class Lane:
    """A search among its own share of the root's splits. Lanes share nothing that changes."""

    def __init__(
        self, graph: Graph, iterations: int, seed: int, number: int = 0, n_lanes: int = 1
    ) -> None:
        max_leaves = graph.rules.max_leaves
        self.graph, self.trees = graph, new_trees(max_leaves)
        self._iterations = iterations
        self._search = kernels.Search(
            tally=np.zeros(1, kernels.TALLY),
            random=np.array([seed], np.int64),
            path=np.zeros(MAX_DEPTH, kernels.STEP),
            reported=np.full(max_leaves, math.inf),
            lane=number,
            n_lanes=n_lanes,
            bench=Workbench(
                plan=np.zeros(2 * max_leaves, PLANNED),
                leaf_losses=np.zeros((2 * max_leaves, len(graph.rules.costs))),
                row_extra=np.empty(len(graph.scratch.answers)),
                bin_extra=np.zeros(len(graph.table.bin_low)),
            ),
        )

    @property
    def iterations_done(self) -> int:
        return int(self._search.tally[0]["iterations"])

    @property
    def is_finished(self) -> bool:
        is_idle = self._search.tally[0]["idle"] >= kernels.IDLE_DESCENTS
        return self.iterations_done >= self._iterations or is_idle or is_full(self.graph)

    def run_slice(self) -> None:
        """Search on, overwriting `trees`."""
        room = kernels.room_for_iteration(self.graph.rules.max_leaves)
        self.graph = with_room(self.graph, *(_ITERATIONS_OF_ROOM * n for n in room))
        self.trees.written[0] = (0, 0)
        kernels.run_frontier(self.graph, self._search, self.trees, self._iterations, SLICE_WORK)
