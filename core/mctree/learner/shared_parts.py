"""The parts that a job's trees share: the memory behind them, their test rows, and their blocks."""

from itertools import compress

import numpy as np

from mctree.learner.branch_targets import BranchTargets
from mctree.learner.graph import lengthened, new_index, widened
from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    HELD_OUT_WEIGHT,
    LEAF,
    NONE,
    ROWS,
    SQUARED_WEIGHT,
    WEIGHT,
    BinnedTable,
    Floats,
    FoundTrees,
    Graph,
    Ints,
    Records,
)
from mctree.learner.kernels.output.parts import (
    BRANCH,
    LEVEL,
    PART,
    ROOT_PART,
    Parts,
    count_test_rows,
    register,
)
from mctree.learner.task import Task
from mctree.model.candidates import Block
from mctree.model.storage.packed import Contents, pack_blocks, pack_shapes
from mctree.options import MAX_DEPTH


class SharedParts:
    """Parts are numbered from 0 in `arrays`, and from `first` in what is stored."""

    def __init__(self, task: Task, first: int, has_validation: bool) -> None:
        self._task, self._first = task, first
        test = task.test_table
        is_test_weighted = test is not None and len(test.weights) > 0
        self._contents = Contents(
            task.schema.outcome.n_labels,
            has_counts=[True, has_validation, test is not None],
            has_weights=[task.weights is not None, False, is_test_weighted],
            n_target=len(task.root.train.target),
        )
        self._targets = BranchTargets(task) if self._contents.n_target else None
        self._n_trees = self._n_packed = 0
        self._test_rows = np.arange(task.n_test, dtype=np.int32)
        root_sums = _root_test_sums(test, self._contents.n_classes)
        self.arrays = Parts(
            n_parts=np.array([ROOT_PART + 1]),
            records=np.zeros(1, PART),
            branches=np.zeros(2, BRANCH),
            test_sums=np.array([root_sums, np.zeros_like(root_sums)]),
            part_index=new_index(1),
            tree_index=new_index(1),
            stack=np.empty(MAX_DEPTH + 2, np.int64),
        )
        self.arrays.records["parent_branch"] = NONE

    @property
    def next_number(self) -> int:
        return self._first + self._n_packed

    def add(self, graph: Graph, trees: FoundTrees, cutoffs: Floats) -> list[Block]:
        """Rewrite `trees` in parts, without those seen before, and pack the parts that are new."""
        self._make_room(*trees.written[0].item())
        register(graph, trees, cutoffs, self.arrays)
        self._n_trees += int(trees.written[0]["trees"])
        start, self._n_packed = self._n_packed, int(self.arrays.n_parts[0])
        self._count_test_rows(max(start, ROOT_PART + 1))
        return self._pack(graph, start, self._n_packed)

    def shapes(self, trees: FoundTrees, n_leaves: Ints) -> list[bytes]:
        """Of trees that `add` has rewritten."""
        nodes = trees.nodes[: trees.written[0]["nodes"]]
        starts = np.cumsum(n_leaves - 1) - (n_leaves - 1)
        return pack_shapes(
            np.insert(nodes[nodes != LEAF], starts, ROOT_PART) + self._first, n_leaves
        )

    def _make_room(self, n_trees: int, n_nodes: int) -> None:
        parts = self.arrays
        records = lengthened(parts.records, int(parts.n_parts[0]) + n_nodes // 2)
        self.arrays = parts._replace(
            records=records,
            branches=lengthened(parts.branches, 2 * len(records)),
            test_sums=lengthened(parts.test_sums, 2 * len(records)),
            part_index=widened(parts.part_index, len(records)),
            tree_index=widened(parts.tree_index, self._n_trees + n_trees),
        )

    def _count_test_rows(self, first_part: int) -> None:
        if (table := self._task.test_table) is not None:
            rows = self._test_rows
            spare, answers = np.empty_like(rows), np.empty(len(rows), np.bool_)
            levels = np.zeros(MAX_DEPTH + 2, LEVEL)
            count_test_rows(self.arrays, first_part, table, rows, spare, answers, levels)

    def _pack(self, graph: Graph, start: int, end: int) -> list[Block]:
        parts, contents, sides = self.arrays, self._contents, slice(2 * start, 2 * end)
        tests, branches = parts.records["test"][start:end], parts.branches[sides]
        stored = np.zeros(end - start, contents.part_dtype())
        stored["parent_branch"] = parts.records["parent_branch"][start:end] + 2 * self._first
        stored["feature"], stored["op"] = tests["feature"], tests["op"]
        stored["missing_goes_yes"] = tests["gaps_yes"]
        stored["threshold"] = np.where(tests["op"] == BELOW, tests["threshold"], 0.0)
        stored["labels"] = branches["label"].reshape(-1, 2)
        sums = graph.sums[branches["region"], :, : contents.n_classes]
        test_sums = parts.test_sums[sides]
        counts = np.stack([sums[:, ROWS], sums[:, HELD_OUT_WEIGHT], test_sums[:, ROWS]], axis=1)
        stored["counts"] = counts[:, contents.has_counts].reshape(stored["counts"].shape)
        for place, of_set in enumerate(compress([sums, sums, test_sums], contents.has_weights)):
            weights = of_set[:, [WEIGHT, SQUARED_WEIGHT]]
            stored["weights"][:, :, place] = weights.reshape(-1, 2, *weights.shape[1:])
        if self._targets is not None:
            stored["target"] = self._targets.of_parts(parts.records, start, end)
        listed, seen = (self._category_bits(tests, field) for field in ("members", "seen"))
        return pack_blocks(self._first + start, stored, listed, seen, contents)

    def _category_bits(self, tests: Records, field: str) -> list[bytes]:
        """One of each test's sets of bins, as a set of categories."""
        categories = [b""] * len(tests)
        for feature in np.unique(tests["feature"][tests["op"] == AMONG]):
            places = np.flatnonzero((tests["feature"] == feature) & (tests["op"] == AMONG))
            words = tests[field][places].astype("<i8").view(np.uint8)
            by_bin = np.unpackbits(words, axis=1, bitorder="little")
            by_category = by_bin[:, self._task.binned.bin_of_category[feature]]
            bit_sets = np.packbits(by_category, axis=1, bitorder="little")
            for place, bits in zip(places.tolist(), bit_sets, strict=True):
                categories[place] = bits.tobytes()
        return categories


def _root_test_sums(test: BinnedTable | None, n_classes: int) -> Floats:
    if test is None:
        return np.zeros((1, n_classes))
    amounts = [None, *test.weights.T] if len(test.weights) else [None]
    return np.array([np.bincount(test.statistics["first"], a, n_classes) for a in amounts], float)
