"""Hands a search's trees to the observer: deduplicated, counted on test rows, measured, packed."""

import math
from collections.abc import Callable
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.learner.graph import lengthened, new_index, widened
from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    HELD_OUT_WEIGHT,
    LEAF,
    MAX_DEPTH,
    NONE,
    ROOT,
    ROWS,
    SQUARED_WEIGHT,
    WEIGHT,
    Floats,
    Graph,
    Ints,
    Trees,
)
from mctree.learner.kernels.output.cutoffs import find_cutoffs
from mctree.learner.kernels.output.measures import N_SETS, SUMMARY, TESTED, TRAIN, Measures, measure
from mctree.learner.kernels.output.metrics import ACCURACY, N_TALLIES, PREDICTED
from mctree.learner.kernels.output.parts import (
    BRANCH,
    LEVEL,
    PART,
    ROOT_BRANCH,
    ROOT_PART,
    Parts,
    count_test_rows,
    register,
)
from mctree.learner.task import Task
from mctree.model.candidates import METRICS, NO_PARENT, ROW_SETS, Block, CandidateBatch
from mctree.model.labels import recall_allowance
from mctree.model.ranking import best_first
from mctree.model.schema import label_key
from mctree.model.storage.packed import Contents, pack_blocks, pack_shapes

Scorer = Callable[[Measures], Floats]

_BOUND_FAILURE_CHANCE = 0.05


class Publisher:
    """For trees whose graphs share one root and one criterion."""

    def __init__(
        self, task: Task, scorer: Scorer, *, first_part: int, has_validation: bool = False
    ) -> None:
        self._task, self._scorer, self._first_part = task, scorer, first_part
        test = task.test_table
        self._contents = Contents(
            task.n_classes,
            has_counts=[True, has_validation, test is not None],
            has_weights=[
                task.weights is not None,
                False,
                test is not None and len(test.weights) > 0,
            ],
        )
        self._n_trees = self._n_packed = 0
        self._leaders: list[tuple[float, int, Ints]] = []  # each batch's best: score, size, labels
        self._test_rows = np.arange(task.n_test, dtype=np.int32)
        self._parts = Parts(
            n_parts=np.array([ROOT_PART + 1]),
            records=np.zeros(1, PART),
            branches=np.zeros(2, BRANCH),
            test_sums=np.zeros((2, 3 if self._contents.has_weights[TESTED] else 1, task.n_classes)),
            part_index=new_index(1),
            tree_index=new_index(1),
            stack=np.empty(MAX_DEPTH + 2, np.int64),
        )
        self._parts.records["parent_branch"] = NONE
        if test is not None:
            for kind, amounts in enumerate(
                [None, *test.weights.T] if len(test.weights) else [None]
            ):
                sums = np.bincount(test.statistics["first"], amounts, task.n_classes)
                self._parts.test_sums[ROOT_BRANCH, kind] = sums

    @property
    def next_part(self) -> int:
        return self._first_part + self._n_packed

    def publish(self, graph: Graph, trees: Trees, parents: NDArray[np.int32] | None = None) -> None:
        """Send the trees not seen before as candidates."""
        if trees.written[0]["trees"] > 0:
            batch = self.enter(graph, trees, parents)
            if batch.shapes:
                self._task.observer.candidates(batch)

    def warnings(self) -> list[Notice]:
        """Of the recommended tree."""
        scores, sizes, labels = zip(*self._leaders, strict=True)
        label, *others = labels[best_first(np.array(scores), np.array(sizes))[0]]
        if others:
            return []
        advice = "No split that the rows support changes a label."
        if self._task.objective == "log_loss":
            advice = "Use its probabilities, or give min_recall or error_costs to set a cut-off."
        elif self._task.objective == "specificity":
            advice = "No group is safe enough to leave out at this min_recall."
        name = label_key(self._task.schema.classes[label])
        message = f"The recommended tree labels every record {name!r}. {advice}"
        return [{"code": "one_label", "message": message}]

    def enter(
        self, graph: Graph, trees: Trees, parents: NDArray[np.int32] | None = None
    ) -> CandidateBatch:
        self._make_room(*trees.written[0].item())
        register(graph, trees, self._cutoffs(graph, trees), self._parts)
        self._count_test_rows(max(self._n_packed, ROOT_PART + 1))
        batch = self._batch(graph, trees, self._pack_new_parts(graph), parents)
        self._n_trees += len(batch.shapes)
        return batch

    def _make_room(self, n_trees: int, n_nodes: int) -> None:
        parts = self._parts
        records = lengthened(parts.records, int(parts.n_parts[0]) + n_nodes // 2)
        self._parts = parts._replace(
            records=records,
            branches=lengthened(parts.branches, 2 * len(records)),
            test_sums=lengthened(parts.test_sums, 2 * len(records)),
            part_index=widened(parts.part_index, len(records)),
            tree_index=widened(parts.tree_index, self._n_trees + n_trees),
        )

    def _cutoffs(self, graph: Graph, trees: Trees) -> Floats:
        task, cutoffs = self._task, np.full(trees.written[0]["trees"], np.nan)
        if task.schema.min_recall is not None:
            allowance = recall_allowance(task.root, task.event, task.schema.min_recall)
            find_cutoffs(graph, trees, allowance, cutoffs)
        return cutoffs

    def _count_test_rows(self, first_part: int) -> None:
        if (table := self._task.test_table) is not None:
            rows = self._test_rows
            spare, answers = np.empty_like(rows), np.empty(len(rows), np.bool_)
            levels = np.zeros(MAX_DEPTH + 2, LEVEL)
            count_test_rows(self._parts, first_part, table, rows, spare, answers, levels)

    def _pack_new_parts(self, graph: Graph) -> list[Block]:
        parts, start, end = self._parts, self._n_packed, int(self._parts.n_parts[0])
        self._n_packed = end
        tests, branches = parts.records["test"][start:end], parts.branches[2 * start : 2 * end]
        stored = np.zeros(end - start, self._contents.part_dtype())
        stored["parent_branch"] = parts.records["parent_branch"][start:end] + 2 * self._first_part
        stored["feature"], stored["op"] = tests["feature"], tests["op"]
        stored["missing_goes_yes"] = tests["gaps_yes"]
        stored["threshold"] = np.where(tests["op"] == BELOW, tests["threshold"], 0.0)
        stored["labels"] = branches["label"].reshape(-1, 2)
        sums, test_sums = graph.sums[branches["region"]], parts.test_sums[2 * start : 2 * end]
        counts = np.stack([sums[:, ROWS], sums[:, HELD_OUT_WEIGHT], test_sums[:, ROWS]], axis=1)
        stored["counts"] = counts[:, self._contents.has_counts].reshape(stored["counts"].shape)
        for place, of_set in enumerate(
            compress([sums, sums, test_sums], self._contents.has_weights)
        ):
            weights = of_set[:, [WEIGHT, SQUARED_WEIGHT]]
            stored["weights"][:, :, place] = weights.reshape(-1, 2, *weights.shape[1:])
        categories = [b""] * len(tests)
        for feature in np.unique(tests["feature"][tests["op"] == AMONG]):
            places = np.flatnonzero((tests["feature"] == feature) & (tests["op"] == AMONG))
            words = tests["members"][places].astype("<i8").view(np.uint8)
            by_bin = np.unpackbits(words, axis=1, bitorder="little")
            by_category = by_bin[:, self._task.binned.bin_of_category[feature]]
            bit_sets = np.packbits(by_category, axis=1, bitorder="little")
            for place, bits in zip(places.tolist(), bit_sets, strict=True):
                categories[place] = bits.tobytes()
        return pack_blocks(self._first_part + start, stored, categories, self._contents)

    def _measure(self, graph: Graph, trees: Trees) -> Measures:
        task, n_trees = self._task, int(trees.written[0]["trees"])
        measures = Measures(
            np.zeros(n_trees, SUMMARY),
            np.empty((n_trees, N_SETS, len(METRICS))),
            np.empty((n_trees, task.n_classes)),
            np.empty((n_trees, N_TALLIES, task.n_classes)),
            np.zeros((n_trees, len(task.schema.features)), np.bool_),
        )
        unknown = np.full((task.n_classes, task.n_classes), np.nan)
        costs = np.array(task.schema.error_costs or unknown, dtype=np.float64)
        tallies = np.empty((N_SETS, N_TALLIES, task.n_classes))
        measure(graph, self._parts, trees, costs, tallies, measures)
        return measures

    def _batch(
        self, graph: Graph, trees: Trees, blocks: list[Block], parents: NDArray[np.int32] | None
    ) -> CandidateBatch:
        measures = self._measure(graph, trees)
        summaries, score = measures.summaries, self._scorer(measures)
        metrics = measures.metrics[:, : len(ROW_SETS)].copy()
        n_leaves, n_train = summaries["n_leaves"], graph.sums[ROOT, WEIGHT].sum()
        for best in best_first(score, n_leaves, 1):
            labels = np.flatnonzero(measures.learned[best, PREDICTED])
            self._leaders.append((score[best], n_leaves[best], labels))
        nodes = trees.nodes[: trees.written[0]["nodes"]]
        numbers = np.insert(
            nodes[nodes != LEAF], np.cumsum(n_leaves - 1) - (n_leaves - 1), ROOT_PART
        )
        size_bits = np.asarray(self._task.size_bits(n_leaves), dtype=np.float64)
        slack = np.sqrt(
            (math.log(2) * size_bits - math.log(_BOUND_FAILURE_CHANCE))
            / (2 * self._task.root.effective_rows * n_train / self._task.n_rows)
        )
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
