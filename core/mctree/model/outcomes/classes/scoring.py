"""How good a tree of classes is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.model.arrays import Indexes
from mctree.model.explain.appearance import PLAIN_COLOUR
from mctree.model.outcomes.classes import (
    comparison,
    figures,
    folds,
    panels,
    selection,
    tree_warnings,
)
from mctree.model.outcomes.classes.access import classes_of, is_risk_tree, with_classes
from mctree.model.outcomes.classes.calibration import calibration, calibration_text, mean_risk
from mctree.model.outcomes.classes.formulas import LeafPredictions
from mctree.model.outcomes.classes.looks import class_colours
from mctree.model.outcomes.classes.rates import by_class
from mctree.model.outcomes.classes.risk_table import curves, risk_table
from mctree.model.outcomes.classes.sentences import class_text
from mctree.model.outcomes.scorer import FoldFigures, IntervalChoice, Kept, Scale, Scorer, Terms
from mctree.model.quality.formats import share
from mctree.model.quality.intervals import rates_by
from mctree.model.quality.metrics import EVENT_RATES, FAMILIES, LIKELIHOOD_RATIOS
from mctree.model.quality.net_benefit import decision_chart
from mctree.model.quality.panels import Panel, Series, TablePanel, set_series
from mctree.model.quality.sample import Sample
from mctree.model.quality.shapes import (
    Assessment,
    Calibration,
    Figures,
    Group,
    GroupFindings,
    LeafFindings,
    Metrics,
    MetricSets,
    ScoreSets,
)
from mctree.model.quality.tree_warnings import thin_leaf_warnings
from mctree.model.quality.verdict import Differences, Verdict
from mctree.model.rows import Rows, label_key
from mctree.model.schema import Schema
from mctree.model.tree import RowSet, Sums, Tree

_OF_AN_EVENT = ("auc", "recall", "specificity", "precision")
_OF_RISKS = ("auc", "brier", "log_loss", "ks")


@dataclass(frozen=True)
class ClassScorer(Scorer):
    has_unknown_class: bool = False  # some rows are of none of the tree's classes

    answer_type = "<u2"

    @cached_property
    def _predicted(self) -> LeafPredictions:
        known = LeafPredictions.of(self.tree, self.schema)
        n_training_rows = self.tree.nodes[0].train.effective_rows
        return known.with_unknown_class(n_training_rows) if self.has_unknown_class else known

    @cached_property
    def _shown(self) -> Schema:
        """With a name for the unknown class."""
        labels, name = classes_of(self.schema).labels, "(unknown)"
        while name in labels:
            name = f"({name})"
        return with_classes(self.schema, labels=labels + (name,) * self.has_unknown_class)

    @property
    def _positive(self) -> int | None:
        return classes_of(self.schema).positive_class

    @property
    def n_labels(self) -> int:
        return super().n_labels + self.has_unknown_class

    @property
    def main_metric(self) -> str:
        metric = super().main_metric
        return "auc" if metric == "log_loss" and is_risk_tree(self.schema) else metric

    @property
    def leading_metrics(self) -> list[str]:
        if self.floors:
            return [*EVENT_RATES, *LIKELIHOOD_RATIOS]
        return list(_OF_RISKS) if self.main_metric == "auc" else super().leading_metrics

    def headline(self) -> list[str]:
        return (
            ["auc", "brier"]
            if self.main_metric == "auc" and not self.floors
            else super().headline()
        )

    def calibration_summary(self, figures: Figures) -> str | None:
        if self._positive is None or not (found := figures.get("calibration")):
            return None
        return calibration_text(found, class_text(self.schema, self._positive))

    @property
    def floors(self) -> dict[str, float]:
        least = classes_of(self.schema).min_recall
        return {} if least is None else {"recall": least}

    @classmethod
    def score_sets(cls, trees: Sequence[Tree], schema: Schema) -> list[ScoreSets]:
        return figures.score_sets(trees, schema)

    def stored(self, rows: RowSet) -> Sample | None:
        return Sample.stored(self.tree, rows)

    def sample(self, rows: Rows, leaf: Indexes) -> Sample:
        return Sample.of(rows, leaf, self.n_labels, self.tree.n_leaves)

    def describe(self, sample: Sample, intervals: IntervalChoice | None = "all") -> Metrics:
        return figures.describe_sample(sample, self._predicted, self._shown, intervals)

    @staticmethod
    def impurity(own: Sums) -> float:
        return sum(weight * math.log(own.weight / weight) for weight in own.by_weight if weight)

    @staticmethod
    def needs_rows(test: Rows) -> bool:
        return test.groups is not None

    def kept(self, test: Rows) -> Kept | None:
        return vars(self.routed(test)) if self.needs_rows(test) else None

    def figures(self, test: Rows | Kept | None) -> Figures:
        colours = class_colours(self.schema)
        found: Figures = {
            "metrics": self.metric_sets(),
            "risk_table": None,
            "curves": None,
            "calibration": None,
            "colours": by_class(self.schema, colours) if colours else None,
        }
        on_train, on_test = self.stored("train"), self.stored("test")
        if on_test is not None:
            if isinstance(test, Rows):
                on_test = self.routed(test) if self.needs_rows(test) else on_test
            elif test is not None:
                on_test = Sample(**test)
            found["metrics"]["test"] = self.describe(on_test)
        if (positive := self._positive) is not None:
            risks = self._predicted.rates[positive]
            found["risk_table"] = risk_table(self.tree.leaf_ids, risks, positive, on_train, on_test)
            drawn = [curves(s, risks, positive) if s else None for s in (on_train, on_test)]
            found["curves"] = {"train": drawn[0], "test": drawn[1]}
            found["calibration"] = calibration(on_test, risks, positive) if on_test else None
        return found

    def panels(self, figures: Figures) -> list[Panel]:
        train, test = figures["metrics"]["train"], figures["metrics"]["test"]
        shown = (test, "test rows") if test else (train, "training rows")
        tables = [panels.classes_panel(*shown), panels.confusion_panel(*shown)]
        risks, of_event = figures["risk_table"], figures["curves"]
        if self._positive is None or not risks or not of_event:
            preface = f"Each class is set against the rest, on {shown[1]}. "
            return [*tables, *panels.risk_charts(self._each_against_the_rest(), preface)]
        event, weighted = class_text(self.schema, self._positive), "weighted_confusion" in train
        by_risk = panels.risk_panels(risks, event, "Test rows", weighted=weighted)
        judged = of_event["test"] or of_event["train"]
        benefit = decision_chart(judged["net_benefit"], shown[1]) if judged else []
        return [*by_risk, *tables, *panels.risk_charts(set_series(of_event)), *benefit]

    def _each_against_the_rest(self) -> list[Series]:
        sample = self.stored("test") or self.stored("train")
        colours = class_colours(self.schema)
        return (
            [
                Series(
                    class_text(self.schema, index) if colours else None,
                    curves(sample, self._predicted.rates[index], index),
                    colours[index] if colours else PLAIN_COLOUR,
                    has_intervals=False,
                )
                for index, counts in enumerate(sample.counts())
                if counts.any()
            ]
            if sample
            else []
        )

    def rows_panel(self, metrics: MetricSets) -> TablePanel:
        return panels.rows_panel(self.schema.target, metrics)

    def warnings(self, metrics: MetricSets) -> list[Notice]:
        found = list(tree_warnings.one_label_warnings(self.tree, self.schema))
        found += thin_leaf_warnings(self.tree, "probabilities")
        if (test := metrics["test"]) and self._positive is not None:
            found += tree_warnings.held_out_warnings(self.schema, self._positive, test)
        return found

    def terms(self) -> Terms:
        event = None if self._positive is None else class_text(self.schema, self._positive)
        return Terms(
            answer="probability",
            subject="" if event is None else f"The event, or positive class, is {event}.",
            limit="It is rough where the leaf is small, and it assumes that the classes are as "
            "common as in training.",
            cut_off="Positive where the probability is at least",
            definitions={
                "Probability": "A leaf's rate in training after adding one row, shared out as the "
                "classes are overall, so that none is zero.",
                "Importance": "A column's share of the fall in entropy that the tree's tests "
                "bring on the training rows.",
            },
        )

    def rule_figures(self) -> dict[str, list[str]]:
        labels, rates, positive = self._predicted.labels, self._predicted.rates, self._positive
        shown = rates[labels, np.arange(len(labels))] if positive is None else rates[positive]
        name = "the label" if positive is None else class_text(self.schema, positive)
        return {f"Probability of {name}": list(map(share, shown.tolist()))}

    def for_rows(self, rows: Rows) -> Self:
        is_unknown = rows.labels is not None and rows.labels.max() >= self.schema.outcome.n_labels
        return replace(self, has_unknown_class=bool(is_unknown))

    def scale(self) -> Scale | None:
        positive = self._positive
        if positive is None:
            return None
        return Scale("risk", self._predicted.rates[positive], share, is_share=True)

    def assess(self, everyone: Sample, scored: Sample | None) -> tuple[Assessment, list[Notice]]:
        metrics = self.describe(scored) if scored else None
        found: Assessment = {
            "metrics": metrics,
            "calibration": None,
            "summary": None,
            "curves": None,
        }
        warnings = (
            [*tree_warnings.recall_warnings(self.schema, metrics, "these rows")] if metrics else []
        )
        if (positive := self._positive) is None:
            return found, warnings
        risks, event = self._predicted.rates[positive], class_text(self.schema, positive)
        level: Calibration = {
            "expected": mean_risk(everyone, risks),
            "observed": None,
            "slope": None,
            "slope_interval": None,
        }
        if scored:
            level = calibration(scored, risks, positive)
            found["curves"] = curves(scored, risks, positive)
            warnings += tree_warnings.calibration_warnings(
                scored, risks, positive, self.tree.nodes[0].train.effective_rows, event
            )
        found["calibration"], found["summary"] = level, calibration_text(level, event)
        return found, warnings

    def assessment_panels(self, assessed: Assessment, scored: Sample | None) -> list[Panel]:
        metrics, drawn = assessed["metrics"], assessed["curves"]
        if metrics is None or scored is None:
            return []
        shown, leaves, positive = (metrics, "these rows"), self.tree.leaf_ids, self._positive
        tables = [panels.classes_panel(*shown), panels.confusion_panel(*shown)]
        if positive is None or drawn is None:
            is_right = scored.actual == self._predicted.labels[scored.leaf]
            right = rates_by(scored, scored.leaf, scored.n_leaves, is_right)
            return [panels.leaves_panel(leaves, scored, right), *tables]
        risks = risk_table(leaves, self._predicted.rates[positive], positive, None, scored)
        event = class_text(self.schema, positive)
        return [
            *panels.risk_panels(risks, event, "These rows", weighted=scored.is_weighted),
            *tables,
            *panels.risk_charts([Series(None, drawn)]),
            *decision_chart(drawn["net_benefit"], shown[1]),
        ]

    def leaf_findings(self, scored: Sample | None) -> list[LeafFindings]:
        labels, counts = classes_of(self.schema).labels, scored and scored.counts().T.tolist()
        return [
            {
                "label": labels[label],
                "counts": by_class(self._shown, counts[place]) if counts else None,
            }
            for place, label in enumerate(self._predicted.labels)
        ]

    def group_findings(self, everyone: Sample | None, scored: Sample | None) -> GroupFindings:
        found = selection.selection_rates(everyone, self._predicted, classes_of(self.schema).labels)
        found |= {"predicted": None, "observed": None, "observed_interval": None}
        if (positive := self._positive) is not None and everyone:
            found["predicted"] = mean_risk(scored or everyone, self._predicted.rates[positive])
            if scored:
                rates = rates_by(scored, np.zeros_like(scored.leaf), 1, scored.actual == positive)
                found["observed"], found["observed_interval"] = rates.value(0), rates.interval(0)
        return found

    def relate_groups(self, groups: list[Group]) -> None:
        selection.add_ratios(groups)

    def groups_panel(self, column: str, groups: list[Group]) -> TablePanel:
        keys, positive = list(map(label_key, classes_of(self.schema).labels)), self._positive
        if len(keys) != 2:
            keys = [] if positive is None else [keys[positive]]
        metrics = FAMILIES["class"].usual if positive is None else _OF_AN_EVENT
        return panels.groups_panel(column, groups, keys, metrics, risks=positive is not None)

    def compare(
        self, rival: Self, rows: Rows, reached: tuple[Indexes, Indexes]
    ) -> tuple[Differences, Verdict]:
        return comparison.compare(self._predicted, self.schema, rival, rows, reached)

    def fold_figures(self, stored: Sample, sample: Sample) -> FoldFigures:
        return folds.fold_figures(self._predicted, stored, sample)

    @classmethod
    def always_listed(cls, schema: Schema) -> Sequence[str]:
        return () if classes_of(schema).positive_class is None else EVENT_RATES

    @classmethod
    def most_of_a_row(cls, schema: Schema, metric: str) -> float:
        costs = classes_of(schema).error_costs
        return (max(map(max, costs)) or 1) if costs and metric == "error_cost" else 1

    def answers(self) -> NDArray[Any]:
        return np.array([node.label for node in self.tree.nodes])

    @staticmethod
    def agreement(first: NDArray[Any], second: NDArray[Any]) -> float:
        return float(np.mean(first == second))

    @staticmethod
    def agreement_text(agreement: float) -> str:
        return (
            f"The recommended trees of two folds give the same label to {agreement:.1%} of rows, "
            "on average."
        )
