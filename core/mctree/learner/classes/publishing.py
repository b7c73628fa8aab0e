"""What publishing adds for classes: cut-offs, the figures of labels, and warnings about them."""

import math

import numpy as np

from mctree.errors import Notice
from mctree.learner.classes.clearing import Rules, has_margin, rules_for, unsure_notice
from mctree.learner.classes.task import ClassTask
from mctree.learner.kernels.arrays import ROOT, WEIGHT, Floats, FoundTrees, Graph, Ints
from mctree.learner.kernels.output.measures import TRAIN, Measures
from mctree.learner.kernels.output.metrics import ACCURACY, PREDICTED
from mctree.learner.kernels.output.rules import make_rules
from mctree.learner.publishing import LabelFigures, Publisher, Scorer
from mctree.model.ranking import best_first
from mctree.model.rows import label_key
from mctree.model.tree import ROW_SETS

_BOUND_FAILURE_CHANCE = 0.05


class ClassPublisher(Publisher):
    _task: ClassTask

    def __init__(
        self, task: ClassTask, scorer: Scorer, *, first_part: int, has_validation: bool = False
    ) -> None:
        super().__init__(task, scorer, first_part=first_part, has_validation=has_validation)
        self._rules: Rules | None = None
        # Each batch's best: its score, size, labels and recall of the event.
        self._leaders: list[tuple[float, int, Ints, float]] = []

    def warnings(self) -> list[Notice]:
        scores, sizes, labels, recalls = zip(*self._leaders, strict=True)
        best = best_first(np.array(scores), np.array(sizes))[0]
        (label, *others), floor = labels[best], self._task.classes.min_recall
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
        name = label_key(self._task.classes.labels[label])
        message = f"The recommended tree labels every record {name!r}. {advice}"
        return [{"code": "one_label", "message": message}]

    def _start_search(self) -> None:
        """What is safe enough to clear depends on the columns that a tree may use."""
        self._rules = None

    def _prepare(self, graph: Graph, trees: FoundTrees) -> Floats:
        """Under `min_recall`, simplify the trees."""
        task, cutoffs = self._task, super()._prepare(graph, trees)
        if (floor := task.classes.min_recall) is not None:
            self._rules = self._rules or rules_for(task, graph.table, floor)
            make_rules(graph, trees, self._rules.clearing, cutoffs)
        return cutoffs

    def _error_costs(self, n_slots: int) -> Floats:
        given = self._task.classes.error_costs
        return np.array(given, dtype=np.float64) if given else super()._error_costs(n_slots)

    def _label_figures(self, graph: Graph, measures: Measures, score: Floats) -> LabelFigures:
        task, n_leaves = self._task, measures.summaries["n_leaves"]
        for best in best_first(score, n_leaves, 1):
            labels = np.flatnonzero(measures.learned[best, PREDICTED])
            recall = float(measures.recall[best, task.event])
            self._leaders.append((score[best], n_leaves[best], labels, recall))
        metrics = measures.metrics[:, : len(ROW_SETS)].copy()
        n_effective = task.root.train.effective_rows * graph.sums[ROOT, WEIGHT].sum() / task.n_rows
        nats = math.log(2) * task.size_bits(n_leaves) - math.log(_BOUND_FAILURE_CHANCE)
        bound = 1 - metrics[:, TRAIN, ACCURACY] + np.sqrt(nats / (2 * n_effective))
        return LabelFigures(metrics, measures.recall, np.minimum(bound, 1.0))
