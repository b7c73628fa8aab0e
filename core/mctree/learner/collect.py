"""An observer that keeps a run's trees in memory."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctree.model.candidates import Block, CandidateBatch, Progress
from mctree.model.counting import completed
from mctree.model.ranking import best_first, best_of_each_size
from mctree.model.schema import Problem
from mctree.model.storage.packed import unpack_tree
from mctree.model.tree import Tree


class _Joined:
    """One array of `CandidateBatch`, over all batches so far."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, collector: "Collector", owner: type) -> NDArray[Any]:
        pieces = collector.pieces[self._name]
        if len(pieces) > 1:
            pieces[:] = [np.concatenate(pieces)]
        return pieces[0]


class Collector:
    """Candidates are named by their `seq`. With the run's `problem`, its trees come `completed`."""

    n_leaves = _Joined()
    depth = _Joined()
    score = _Joined()
    parent_seq = _Joined()
    metrics = _Joined()
    recall = _Joined()
    features = _Joined()
    size_bits = _Joined()
    error_bound = _Joined()
    max_feature_cost = _Joined()
    mean_feature_cost = _Joined()

    def __init__(self, problem: Problem | None = None) -> None:
        self._problem = problem
        self.pieces: dict[str, list[NDArray[Any]]] = {
            name: [] for name, value in vars(Collector).items() if isinstance(value, _Joined)
        }
        self.shapes: list[bytes] = []
        self.blocks: list[Block] = []
        self.n_train = self.n_validation = self.n_test = 0
        self._baseline_shape = b""

    def __len__(self) -> int:
        return len(self.shapes)

    def split(self, n_train: int, n_validation: int, n_test: int) -> None:
        self.n_train, self.n_validation, self.n_test = n_train, n_validation, n_test

    def baseline(self, tree: CandidateBatch) -> None:
        self.blocks += tree.blocks
        self._baseline_shape = tree.shapes[0]

    def candidates(self, batch: CandidateBatch) -> None:
        self.blocks += batch.blocks
        self.shapes += batch.shapes
        for name, pieces in self.pieces.items():
            pieces.append(getattr(batch, name))

    def progress(self, progress: Progress) -> None:
        pass

    def cancelled(self) -> bool:
        return False

    def best(self) -> int:
        return int(best_first(self.score, self.n_leaves)[0])

    def frontier(self) -> list[int]:
        """The best candidate of each leaf count, fewest leaves first."""
        return list(best_of_each_size(self.score, self.n_leaves).tolist())

    def tree(self, seq: int) -> Tree:
        return self._unpack(self.shapes[seq])

    def baseline_tree(self) -> Tree:
        return self._unpack(self._baseline_shape)

    def choices(self) -> tuple[list[Tree], Tree, Tree]:
        """The best tree of each size, the recommended one, and the baseline."""
        frontier = [self.tree(seq) for seq in self.frontier()]
        return frontier, self.tree(self.best()), self.baseline_tree()

    def _unpack(self, shape: bytes) -> Tree:
        tree, problem = unpack_tree(shape, self._load_blocks), self._problem
        if problem is None:
            return tree
        return completed(tree, problem.train, problem.test, problem.schema.outcome)

    def _load_blocks(self, parts: Sequence[int]) -> list[Block]:
        places = {bisect_right(self.blocks, part, key=attrgetter("first")) - 1 for part in parts}
        return [self.blocks[place] for place in places]
