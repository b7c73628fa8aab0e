"""Choosing a few of a search's many trees: the best of each niche, such as a size or a depth."""

from typing import NamedTuple

import numpy as np

from mctree.learner.graph import split_gains
from mctree.learner.kernels.arrays import (
    LEAF,
    ROOT,
    Flags,
    Floats,
    FoundTrees,
    Graph,
    Ints,
    Records,
    TreeLimits,
)

_DEEPEST_NICHE = 5  # deeper trees are well served by the best of each size


class Outlines(NamedTuple):
    """Each has an item for each tree."""

    losses: Floats
    n_leaves: Ints
    depths: Ints
    lacks: Flags  # [tree, feature]

    def niches(self, max_leaves: int, max_depth: int) -> Flags:
        """[tree, niche]: of each size, then within each depth."""
        of_size = self.n_leaves[:, None] == np.arange(1, max_leaves + 1)
        return np.hstack([of_size, self.depths[:, None] <= np.arange(1, max_depth + 1)])


def outlines(graph: Graph, trees: FoundTrees) -> Outlines:
    """Of at least one tree."""
    ends = trees.ends[: trees.written[0]["trees"]]
    nodes, lengths = trees.nodes[: ends[-1]], np.diff(ends, prepend=0)
    owners, splits = np.repeat(np.arange(len(ends)), lengths)[nodes != LEAF], nodes[nodes != LEAF]
    losses = graph.regions["loss"]
    saved = np.bincount(owners, split_gains(graph, splits, losses), len(ends))
    depths = np.zeros(len(ends), np.int64)
    np.maximum.at(depths, owners, graph.regions["depth"][graph.splits["yes"][splits]])
    lacks = np.ones((len(ends), len(graph.table.columns)), np.bool_)
    lacks[owners, graph.splits["test"]["feature"][splits]] = False
    return Outlines(losses[ROOT] - saved, (lengths + 1) // 2, depths, lacks)


def break_records(records: Floats, niches: Flags, merit: Floats) -> dict[int, int]:
    """Raise each niche's record, and return the tree that broke it, by niche."""
    merits = np.where(niches, merit[:, None], -np.inf)
    broken = np.flatnonzero(merits.max(axis=0) > records)
    np.maximum(records, merits.max(axis=0), out=records)
    return dict(zip(broken.tolist(), merits.argmax(axis=0)[broken].tolist(), strict=True))


def nodes_of(trees: FoundTrees, tree: int) -> Ints:
    return trees.nodes[trees.ends[tree - 1] if tree else 0 : trees.ends[tree]].copy()


class Champion(NamedTuple):
    nodes: Ints  # in its own graph
    tests: Records  # [node]; meaningless at a leaf


class Champions:
    """The tree of least loss of each size and of each small depth, among those offered."""

    def __init__(self, limits: TreeLimits) -> None:
        self._max_leaves = limits.max_leaves
        self._records = np.full(limits.max_leaves + _DEEPEST_NICHE, -np.inf)
        self._by_niche: dict[int, Champion] = {}

    def offer(self, graph: Graph, trees: FoundTrees) -> None:
        if not trees.written[0]["trees"]:
            return
        found = outlines(graph, trees)
        niches = found.niches(self._max_leaves, _DEEPEST_NICHE)
        for niche, tree in break_records(self._records, niches, -found.losses).items():
            nodes = nodes_of(trees, tree)
            self._by_niche[niche] = Champion(nodes, graph.splits["test"][nodes])

    def of_sizes(self, spacing: float = 1.0) -> list[Champion]:
        """Those that beat all smaller ones. From the largest down, sizes differ by `spacing`."""
        records = self._records[: self._max_leaves]
        beats_smaller = records > np.maximum.accumulate(np.r_[-np.inf, records[:-1]])
        sizes: list[int] = []
        for size in (np.flatnonzero(beats_smaller)[::-1] + 1).tolist():
            if not sizes or size * spacing <= sizes[-1]:
                sizes.append(size)
        return [self._by_niche[size - 1] for size in reversed(sizes)]

    def of_depths(self) -> list[Champion]:
        return [best for niche, best in sorted(self._by_niche.items()) if niche >= self._max_leaves]
