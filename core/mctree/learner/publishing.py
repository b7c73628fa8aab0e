"""Hands a search's trees to the observer: labelled, measured and scored."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.learner.kernels.arrays import ROOT, WEIGHT, Floats, FoundTrees, Graph
from mctree.learner.kernels.output.measures import N_SETS, SUMMARY, Measures, measure
from mctree.learner.kernels.output.metrics import N_TALLIES
from mctree.learner.shared_parts import SharedParts
from mctree.learner.task import Task
from mctree.model.candidates import NO_PARENT, SEARCH_METRICS, Block, CandidateBatch
from mctree.model.feature_costs import rounded_cost
from mctree.model.ranking import best_of_each_size
from mctree.model.storage.packed import unpack_tree
from mctree.model.tree import ROW_SETS, Tree

Scorer = Callable[[Measures], Floats]


class LabelFigures(NamedTuple):
    """See `CandidateBatch`."""

    metrics: Floats
    recall: Floats
    error_bound: Floats


def no_score(measures: Measures) -> Floats:
    return np.zeros(len(measures.summaries))


class Publisher:
    """For trees whose graphs share one root and one criterion."""

    def __init__(
        self, task: Task, scorer: Scorer, *, first_part: int, has_validation: bool = False
    ) -> None:
        self._task, self._scorer = task, scorer
        self._parts = SharedParts(task, first_part, has_validation)
        self._n_trees = 0
        self.best_scores = np.full(task.limits.max_leaves, -np.inf)  # [leaves - 1]
        self._best_shapes: dict[int, bytes] = {}  # by the same index
        self._blocks: list[Block] = []
        self._max_score = math.inf

    def publish(
        self, graph: Graph, trees: FoundTrees, parents: NDArray[np.int32] | None = None
    ) -> None:
        """Send the trees not seen before as candidates."""
        if trees.written[0]["trees"] > 0 and len(cutoffs := self._prepare(graph, trees)):
            batch = self._enter(graph, trees, cutoffs, parents)
            if batch.shapes:
                self._note_best(batch)
                self._task.observer.candidates(batch)

    def publish_further(self, graph: Graph, trees: FoundTrees) -> None:
        """The trees of a further search. They rank behind the recommended tree, which so stays
        the one that folds and estimators give, and is no luckier for being one of more.
        """
        self._max_score = math.nextafter(self.best_scores.max(), -math.inf)
        self._start_search()
        self.publish(graph, trees)

    def recommended(self) -> Tree:
        return unpack_tree(
            self._best_shapes[int(self.best_scores.argmax())], lambda _: self._blocks
        )

    def as_baseline(self, graph: Graph, tree: FoundTrees) -> int:
        """Send the one tree, and return the number of the first part that is still free."""
        self._task.observer.baseline(self._enter(graph, tree, self._prepare(graph, tree)))
        return self._parts.next_number

    def warnings(self) -> list[Notice]:
        """Of the recommended tree."""
        return []

    def _start_search(self) -> None:
        """Forget what held only under the constraints of the search before."""

    def _note_best(self, batch: CandidateBatch) -> None:
        self._blocks += batch.blocks
        for place in best_of_each_size(batch.score, batch.n_leaves).tolist():
            if batch.score[place] > self.best_scores[size := int(batch.n_leaves[place]) - 1]:
                self.best_scores[size] = batch.score[place]
                self._best_shapes[size] = batch.shapes[place]

    def _enter(
        self,
        graph: Graph,
        trees: FoundTrees,
        cutoffs: Floats,
        parents: NDArray[np.int32] | None = None,
    ) -> CandidateBatch:
        blocks = self._parts.add(graph, trees, cutoffs)
        batch = self._batch(graph, trees, blocks, parents)
        self._n_trees += len(batch.shapes)
        return batch

    def _prepare(self, graph: Graph, trees: FoundTrees) -> Floats:
        """It may rewrite the trees. Returns their cut-offs, which are NaN where they have none."""
        return np.full(trees.written[0]["trees"], np.nan)

    def _error_costs(self, n_slots: int) -> Floats:
        return np.full((n_slots, n_slots), np.nan)

    def _label_figures(self, graph: Graph, measures: Measures, score: Floats) -> LabelFigures:
        """All NaN, where leaves have no labels."""
        metrics = np.full_like(measures.metrics[:, : len(ROW_SETS)], np.nan)
        return LabelFigures(metrics, np.full((len(score), 1), np.nan), np.full(len(score), np.nan))

    def _measure(self, graph: Graph, trees: FoundTrees) -> Measures:
        task, n_trees = self._task, int(trees.written[0]["trees"])
        n_slots = graph.sums.shape[2]
        measures = Measures(
            np.zeros(n_trees, SUMMARY),
            np.empty((n_trees, N_SETS, len(SEARCH_METRICS))),
            np.empty((n_trees, n_slots)),
            np.empty((n_trees, N_TALLIES, n_slots)),
            np.zeros((n_trees, len(task.schema.features)), np.bool_),
        )
        costs, tallies = self._error_costs(n_slots), np.empty((N_SETS, N_TALLIES, n_slots))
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
        summaries, score = measures.summaries, np.minimum(self._scorer(measures), self._max_score)
        n_leaves, n_train = summaries["n_leaves"], graph.sums[ROOT, WEIGHT].sum()
        figures = self._label_figures(graph, measures, score)
        return CandidateBatch(
            first_seq=self._n_trees,
            blocks=blocks,
            shapes=self._parts.shapes(trees, n_leaves),
            n_leaves=n_leaves.astype(np.int32),
            depth=summaries["depth"].astype(np.int32),
            score=score,
            parent_seq=np.full(len(score), NO_PARENT, np.int32) if parents is None else parents,
            metrics=figures.metrics,
            recall=figures.recall,
            features=measures.features,
            size_bits=np.asarray(self._task.size_bits(n_leaves), dtype=np.float64),
            error_bound=figures.error_bound,
            max_feature_cost=self._rounded_costs(summaries["max_cost"]),
            mean_feature_cost=summaries["total_cost"] / n_train,
        )

    def _rounded_costs(self, costs: Floats) -> Floats:
        distinct, inverse = np.unique(costs, return_inverse=True)
        rounded = np.array([rounded_cost(cost) for cost in distinct], dtype=np.float64)
        cap = self._task.options.max_feature_cost
        return np.minimum(rounded, math.inf if cap is None else cap)[inverse]
