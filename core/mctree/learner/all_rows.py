"""Settling the trees that were found on a sample: their tests are put again to all the rows.

Thresholds, counts, labels and losses then come from all the rows, and so do the constraints: a
split that breaks one is dropped.
"""

from collections.abc import Iterator

import numpy as np

from mctree.learner.graph import with_room
from mctree.learner.kernels.arrays import LEAF, NONE, ROOT, FoundTrees, Graph, Record
from mctree.learner.kernels.graph.regions import grow
from mctree.learner.niches import Champion
from mctree.learner.space import Space


class AllRows:
    """It keeps the splits that it has settled, since each costs a pass over its rows."""

    def __init__(self, space: Space) -> None:
        self._task, self._search = space.task, space.search(iterations=0, seed=0)
        self._settled: dict[tuple[object, ...], int] = {}

    @property
    def graph(self) -> Graph:
        return self._search.graph

    def settle(self, champions: list[Champion]) -> FoundTrees:
        """Those trees, and the best of each size that their subtrees make."""
        max_leaves = self.graph.limits.max_leaves
        self._search.trees.written[0] = (0, 0)
        for champion in champions:
            n_nodes = len(champion.nodes)
            self._search.graph = with_room(self.graph, n_nodes, n_nodes, n_nodes * max_leaves)
            self._search.adopt(np.array(list(self._copy(champion, 0, ROOT)), np.int64))
        self._search.write_frontier()
        return self._search.trees

    def refit(self, n_leaves: int, n_times: int) -> FoundTrees:
        """Choose tests of the best tree of that size anew, which mends those that fit the sample's
        noise. Returns the best tree of each size.
        """
        while not self._task.must_stop() and self._search.refit_slice(n_leaves, n_times):
            pass
        return self.settle([])

    def _copy(self, champion: Champion, place: int, region: int) -> Iterator[int]:
        """The nodes of the subtree at `place`, once it is put to the region."""
        if champion.nodes[place] == LEAF or self.graph.regions[region]["is_terminal"]:
            yield LEAF
            return
        yes, no = place + 1, _end_of_subtree(champion, place + 1)
        if (number := self._split(region, champion.tests[place])) == NONE:
            yes_is_larger = no - yes >= _end_of_subtree(champion, no) - no
            yield from self._copy(champion, yes if yes_is_larger else no, region)
            return
        split = self.graph.splits[number]
        yield number
        yield from self._copy(champion, no if split["is_flipped"] else yes, split["yes"])
        yield from self._copy(champion, yes if split["is_flipped"] else no, split["no"])

    def _split(self, region: int, test: Record) -> int:
        """NONE if the test cannot be used here."""
        graph = self.graph
        if graph.regions[region]["min_leaves"] > 1:
            return int(graph.regions[region]["first_split"])
        asked = test[["feature", "op", "threshold", "gaps_yes"]].item()
        key = (region, *asked, test["members"].tobytes())
        if key not in self._settled:
            number = int(graph.used["splits"][0])
            graph.used["splits"] += 1
            split = graph.splits[number]
            split["test"], split["region"] = test, region
            split["yes"] = split["no"] = split["next"] = NONE
            self._settled[key] = number if grow(graph, number, 2) else NONE
        return self._settled[key]


def _end_of_subtree(champion: Champion, place: int) -> int:
    n_open = 1
    while n_open:
        n_open += -1 if champion.nodes[place] == LEAF else 1
        place += 1
    return place
