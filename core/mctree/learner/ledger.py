"""Hands a search's trees to the observer: deduplicated, counted on test rows, measured, packed."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mctree.learner.graph import lengthened, new_index, widened
from mctree.learner.kernels import parts as kernels
from mctree.learner.kernels.idle_splits import charge_idle_splits
from mctree.learner.kernels.layout import (
    AMONG,
    BELOW,
    BLENDED,
    LEAF,
    MAX_DEPTH,
    Floats,
    Graph,
    Trees,
)
from mctree.learner.kernels.parts import OTHER, ROOT_PART, TESTED, TRAIN, Book, Measures
from mctree.learner.kernels.scores import ACCURACY, N_TALLIES
from mctree.learner.task import Task
from mctree.model.candidates import METRICS, NO_PARENT, ROW_SETS, Block, CandidateBatch
from mctree.model.storage.packed import pack_blocks, pack_shapes, part_dtype

Scorer = Callable[[Measures], Floats]

_BOUND_FAILURE_CHANCE = 0.05


class Ledger:
    """For trees whose graphs share one root and one set of rules."""

    def __init__(
        self, task: Task, scorer: Scorer, *, first_part: int, has_validation: bool = False
    ) -> None:
        self._task, self._scorer, self._first_part = task, scorer, first_part
        self._has_set = [True, has_validation, task.test_table is not None]
        self._n_trees = 0
        self._test_rows = np.arange(task.n_test, dtype=np.int32)
        self._book = Book(
            n_parts=np.zeros(1, np.int64),
            parts=np.zeros(1, kernels.PART),
            branches=np.zeros(2, kernels.BRANCH),
            counts=np.zeros((2, len(ROW_SETS), task.n_classes), np.int32),
            part_index=new_index(1),
            tree_index=new_index(1),
            stack=np.empty(MAX_DEPTH + 2, np.int64),
        )
        if task.test_table is not None:
            test_labels = task.test_table.shares["first"]
            self._book.counts[0, TESTED] = np.bincount(test_labels, minlength=task.n_classes)

    @property
    def next_part(self) -> int:
        return self._first_part + int(self._book.n_parts[0])

    def publish(self, graph: Graph, trees: Trees, parents: NDArray[np.int32] | None = None) -> None:
        """Send the trees not seen before as candidates."""
        if trees.written[0]["trees"] > 0:
            batch = self.enter(graph, trees, parents)
            if batch.shapes:
                self._task.observer.candidates(batch)

    def enter(
        self, graph: Graph, trees: Trees, parents: NDArray[np.int32] | None = None
    ) -> CandidateBatch:
        first_new = int(self._book.n_parts[0])
        self._make_room(*trees.written[0].item())
        kernels.register(graph, trees, self._book)
        self._count_test_rows(max(first_new, ROOT_PART + 1))
        batch = self._batch(graph, trees, self._new_blocks(first_new), parents)
        self._n_trees += len(batch.shapes)
        return batch

    def _make_room(self, n_trees: int, n_nodes: int) -> None:
        book = self._book
        parts = lengthened(book.parts, int(book.n_parts[0]) + n_nodes // 2 + 1)
        self._book = book._replace(
            parts=parts,
            branches=lengthened(book.branches, 2 * len(parts)),
            counts=lengthened(book.counts, 2 * len(parts)),
            part_index=widened(book.part_index, len(parts)),
            tree_index=widened(book.tree_index, self._n_trees + n_trees),
        )

    def _count_test_rows(self, first_part: int) -> None:
        if (table := self._task.test_table) is not None:
            rows = self._test_rows
            spare, answers = np.empty_like(rows), np.empty(len(rows), np.bool_)
            levels = np.zeros(MAX_DEPTH + 2, kernels.LEVEL)
            kernels.count_test_rows(self._book, first_part, table, rows, spare, answers, levels)

    def _new_blocks(self, start: int) -> list[Block]:
        book, end, n_classes = self._book, int(self._book.n_parts[0]), self._task.n_classes
        tests = book.parts["test"][start:end]
        stored = np.zeros(end - start, part_dtype(n_classes, sum(self._has_set)))
        stored["parent_branch"] = book.parts["parent_branch"][start:end] + 2 * self._first_part
        stored["feature"], stored["op"] = tests["feature"], tests["op"]
        stored["missing_goes_yes"] = tests["gaps_yes"]
        stored["threshold"] = np.where(tests["op"] == BELOW, tests["threshold"], 0.0)
        stored["labels"] = book.branches["label"][2 * start : 2 * end].reshape(-1, 2)
        counts = book.counts[2 * start : 2 * end, self._has_set]
        stored["counts"] = counts.reshape(stored["counts"].shape)
        categories = [b""] * len(tests)
        for feature in np.unique(tests["feature"][tests["op"] == AMONG]):
            places = np.flatnonzero((tests["feature"] == feature) & (tests["op"] == AMONG))
            words = tests["members"][places].astype("<i8").view(np.uint8)
            by_bin = np.unpackbits(words, axis=1, bitorder="little")
            by_category = by_bin[:, self._task.binned.bin_of_category[feature]]
            bit_sets = np.packbits(by_category, axis=1, bitorder="little")
            for place, bits in zip(places.tolist(), bit_sets, strict=True):
                categories[place] = bits.tobytes()
        return pack_blocks(self._first_part + start, stored, categories, self._has_set)

    def _measure(self, graph: Graph, trees: Trees) -> Measures:
        task, n_trees = self._task, int(trees.written[0]["trees"])
        measures = Measures(
            np.zeros(n_trees, kernels.SUMMARY),
            np.empty((n_trees, len(ROW_SETS), len(METRICS))),
            np.empty((n_trees, task.n_classes)),
            np.zeros((n_trees, len(task.schema.features)), np.bool_),
        )
        unknown = np.full((task.n_classes, task.n_classes), np.nan)
        costs = np.array(task.schema.error_costs or unknown, dtype=np.float64)
        tallies = np.empty((len(ROW_SETS), N_TALLIES, task.n_classes))
        recall_set = OTHER if self._has_set[OTHER] else TRAIN
        kernels.measure(self._book, trees, costs, recall_set, tallies, measures)
        if graph.rules.charge == BLENDED:
            charge_idle_splits(graph, self._book, trees, measures.summaries)
        return measures

    def _batch(
        self, graph: Graph, trees: Trees, blocks: list[Block], parents: NDArray[np.int32] | None
    ) -> CandidateBatch:
        measures = self._measure(graph, trees)
        summaries, metrics, score = measures.summaries, measures.metrics, self._scorer(measures)
        metrics[:, np.logical_not(self._has_set)] = np.nan
        n_leaves, n_train = summaries["n_leaves"], int(self._book.counts[0, TRAIN].sum())
        nodes = trees.nodes[: trees.written[0]["nodes"]]
        numbers = np.insert(
            nodes[nodes != LEAF], np.cumsum(n_leaves - 1) - (n_leaves - 1), ROOT_PART
        )
        size_bits = np.asarray(self._task.size_bits(n_leaves), dtype=np.float64)
        slack = np.sqrt((math.log(2) * size_bits - math.log(_BOUND_FAILURE_CHANCE)) / (2 * n_train))
        return CandidateBatch(
            first_seq=self._n_trees,
            blocks=blocks,
            shapes=pack_shapes(numbers + self._first_part, n_leaves),
            n_leaves=n_leaves.astype(np.int32),
            depth=summaries["depth"].astype(np.int32),
            score=score,
            parent_seq=np.full(len(score), NO_PARENT, np.int32) if parents is None else parents,
            metrics=metrics,
            recall=measures.recall,
            features=measures.features,
            size_bits=size_bits,
            error_bound=np.minimum(1 - metrics[:, TRAIN, ACCURACY] + slack, 1.0),
            max_feature_cost=self._rounded_costs(summaries["max_cost"]),
            mean_feature_cost=summaries["total_cost"] / n_train,
        )

    def _rounded_costs(self, costs: Floats) -> Floats:
        """Without rounding error, so that costs of 0.1 and 0.2 pass a filter at 0.3."""
        distinct, inverse = np.unique(costs, return_inverse=True)
        rounded = np.array([float(f"{cost:.14g}") for cost in distinct], dtype=np.float64)
        cap = self._task.options.max_feature_cost
        return np.minimum(rounded, math.inf if cap is None else cap)[inverse]
