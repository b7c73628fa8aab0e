"""Hands a search's trees to the observer: labelled, measured and scored."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.learner.clearing import Rules, has_margin, rules_for, unsure_notice
from mctree.learner.kernels.arrays import ROOT, WEIGHT, Floats, FoundTrees, Graph, Ints
from mctree.learner.kernels.output.measures import N_SETS, SUMMARY, TRAIN, Measures, measure
from mctree.learner.kernels.output.metrics import ACCURACY, N_TALLIES, PREDICTED
from mctree.learner.kernels.output.rules import make_rules
from mctree.learner.shared_parts import SharedParts
from mctree.learner.task import Task
from mctree.model.candidates import NO_PARENT, SEARCH_METRICS, Block, CandidateBatch
from mctree.model.feature_costs import rounded_cost
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.ranking import best_first
from mctree.model.rows import label_key
from mctree.model.tree import ROW_SETS

Scorer = Callable[[Measures], Floats]

_BOUND_FAILURE_CHANCE = 0.05


class Publisher:
    """For trees whose graphs share one root and one criterion."""

    def __init__(
        self, task: Task, scorer: Scorer, *, first_part: int, has_validation: bool = False
    ) -> None:
        self._task, self._scorer = task, scorer
        self._parts = SharedParts(task, first_part, has_validation)
        self._n_trees = 0
        self._rules: Rules | None = None
        # Each batch's best: its score, size, labels and recall of the event.
        self._leaders: list[tuple[float, int, Ints, float]] = []

    @property
    def next_part(self) -> int:
        return self._parts.next_number

    def publish(
        self, graph: Graph, trees: FoundTrees, parents: NDArray[np.int32] | None = None
    ) -> None:
        """Send the trees not seen before as candidates."""
        if trees.written[0]["trees"] > 0:
            batch = self.enter(graph, trees, parents)
            if batch.shapes:
                self._task.observer.candidates(batch)

    def warnings(self) -> list[Notice]:
        """Of the recommended tree."""
        scores, sizes, labels, recalls = zip(*self._leaders, strict=True)
        best = best_first(np.array(scores), np.array(sizes))[0]
        (label, *others), floor = labels[best], classes_of(self._task.schema).min_recall
        if floor is not None and not has_margin(self._task, floor, recalls[best]):
            return [unsure_notice(self._task, floor, recalls[best])]
        if others:
            return []
        advice = "No split that the rows support changes a label."
        if self._task.objective == "log_loss":
            advice = "Use its probabilities, or give min_recall or error_costs to set a cut-off."
        elif floor is not None and self._rules is not None:
            advice = "No group is safe enough to leave out at this min_recall."
            if 0 < (nearest := self._rules.nearest_recall) < floor:
                advice += f" Leaving out the safest gives {nearest:.1%} on the training rows."
        name = label_key(classes_of(self._task.schema).labels[label])
        message = f"The recommended tree labels every record {name!r}. {advice}"
        return [{"code": "one_label", "message": message}]

    def enter(
        self, graph: Graph, trees: FoundTrees, parents: NDArray[np.int32] | None = None
    ) -> CandidateBatch:
        blocks = self._parts.add(graph, trees, self._make_rules(graph, trees))
        batch = self._batch(graph, trees, blocks, parents)
        self._n_trees += len(batch.shapes)
        return batch

    def _make_rules(self, graph: Graph, trees: FoundTrees) -> Floats:
        """Under `min_recall`, simplify the trees. Returns their cut-offs, which are else NaN."""
        task, cutoffs = self._task, np.full(trees.written[0]["trees"], np.nan)
        if (floor := classes_of(task.schema).min_recall) is not None:
            self._rules = self._rules or rules_for(task, graph.table, floor)
            make_rules(graph, trees, self._rules.clearing, cutoffs)
        return cutoffs

    def _measure(self, graph: Graph, trees: FoundTrees) -> Measures:
        task, n_trees = self._task, int(trees.written[0]["trees"])
        measures = Measures(
            np.zeros(n_trees, SUMMARY),
            np.empty((n_trees, N_SETS, len(SEARCH_METRICS))),
            np.empty((n_trees, task.n_classes)),
            np.empty((n_trees, N_TALLIES, task.n_classes)),
            np.zeros((n_trees, len(task.schema.features)), np.bool_),
        )
        unknown = np.full((task.n_classes, task.n_classes), np.nan)
        costs = np.array(classes_of(task.schema).error_costs or unknown, dtype=np.float64)
        tallies = np.empty((N_SETS, N_TALLIES, task.n_classes))
        measure(graph, self._parts.arrays, trees, costs, tallies, measures)
        return measures

    def _batch(
        self,
        graph: Graph,
        trees: FoundTrees,
        blocks: list[Block],
        parents: NDArray[np.int32] | None,
    ) -> CandidateBatch:
        measures = self._measure(graph, trees)
        summaries, score = measures.summaries, self._scorer(measures)
        metrics = measures.metrics[:, : len(ROW_SETS)].copy()
        n_leaves, n_train = summaries["n_leaves"], graph.sums[ROOT, WEIGHT].sum()
        for best in best_first(score, n_leaves, 1):
            labels = np.flatnonzero(measures.learned[best, PREDICTED])
            recall = float(measures.recall[best, self._task.event])
            self._leaders.append((score[best], n_leaves[best], labels, recall))
        size_bits = np.asarray(self._task.size_bits(n_leaves), dtype=np.float64)
        n_effective = self._task.root.train.effective_rows * n_train / self._task.n_rows
        slack = np.sqrt(
            (math.log(2) * size_bits - math.log(_BOUND_FAILURE_CHANCE)) / (2 * n_effective)
        )
        return CandidateBatch(
            first_seq=self._n_trees,
            blocks=blocks,
            shapes=self._parts.shapes(trees, n_leaves),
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
        distinct, inverse = np.unique(costs, return_inverse=True)
        rounded = np.array([rounded_cost(cost) for cost in distinct], dtype=np.float64)
        cap = self._task.options.max_feature_cost
        return np.minimum(rounded, math.inf if cap is None else cap)[inverse]
