"""The formulas, over `table[..., class, leaf]`: the weight of each class in each leaf.

Leading axes hold many trees, or many resamples of one tree's rows. A metric that the rows leave
undefined is NaN, and one that the tree has not is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.quality.sample import share
from mctree.model.schema import Schema
from mctree.model.tree import Tree


@dataclass(frozen=True)
class LeafPredictions:
    """What a tree's leaves predict, and how that is judged."""

    labels: Indexes  # [..., leaf]
    rates: Floats  # [..., class, leaf]
    positive: int | None
    error_costs: Sequence[Sequence[float]] | None
    has_unknown_class: bool = False

    @classmethod
    def of(cls, tree: Tree, schema: Schema) -> Self:
        classes = classes_of(schema)
        leaves = tree.leaf_ids
        labels = np.array([tree.nodes[leaf].label for leaf in leaves])
        rates = node_rates(tree)[leaves].T
        return cls(labels, rates, classes.positive_class, classes.error_costs)

    def with_unknown_class(self, n_training_rows: float) -> Self:
        """With a last class that no leaf predicts, and that is as dear to miss as any.

        Its probability is that of one more training row, which keeps the log loss finite.
        """
        rates = np.vstack([self.rates, np.full(len(self.labels), 1 / (n_training_rows + 1))])
        costs = self.error_costs and np.pad(self.error_costs, (0, 1), "maximum").tolist()
        return replace(self, rates=rates, error_costs=costs, has_unknown_class=True)

    def scores(self, table: Floats, observed: Floats | None = None) -> dict[str, Floats]:
        """Every metric. Where `table` holds resamples, `observed` is the table of the real rows."""
        confusion = self.confusion(table)
        seen = None if observed is None else self.confusion(observed)
        scores = label_scores(confusion, self.error_costs, seen) | self.probability_scores(table)
        if self.positive is not None:
            scores |= _event_scores(confusion, self.positive)
        return scores

    def confusion(self, table: Floats) -> Floats:
        """[..., actual, predicted]"""
        return np.asarray(table @ np.eye(table.shape[-2])[self.labels])

    def losses(self) -> dict[str, Floats]:
        """[..., class, leaf]: what one row adds to each metric that is a mean loss."""
        squared_errors = 1 - 2 * self.rates + (self.rates**2).sum(axis=-2, keepdims=True)
        # Of two classes, each has the same error, and Brier's score counts only one.
        n_counted = 2 if self.rates.shape[-2] - self.has_unknown_class == 2 else 1
        return {"log_loss": -np.log(self.rates), "brier": squared_errors / n_counted}

    def probability_scores(self, table: Floats) -> dict[str, Floats]:
        rates, positive, cells = self.rates, self.positive, (-2, -1)
        in_leaf, total = table.sum(axis=-2, keepdims=True), table.sum(axis=cells)
        ranked = slice(None) if positive is None else slice(positive, positive + 1)
        events = table[..., ranked, :]
        found, alarms = roc_points(events, in_leaf - events, rates[..., ranked, :])
        areas = np.trapezoid(found, alarms)
        scores = {
            **{
                name: (table * loss).sum(axis=cells) / total for name, loss in self.losses().items()
            },
            "auc": _mean(areas, ~np.isnan(areas)),
        }
        if positive is not None:
            scores["ks"] = np.abs(found - alarms).max(axis=cells)
        return scores


def roc_points(events: Floats, others: Floats, risks: Floats) -> tuple[Floats, Floats]:
    """The shares of `events[..., leaf]` and of `others` in the 0, 1, 2, ... riskiest leaves.

    No cut-off parts leaves of equal risk, so all but the last of them repeat the point before.
    """
    order = np.argsort(-risks, kind="stable")
    can_cut = np.diff(np.take_along_axis(risks, order, -1), append=-1) < 0

    def cumulative(weights: Floats) -> Floats:
        sums = np.take_along_axis(weights, np.broadcast_to(order, weights.shape), -1).cumsum(-1)
        points = np.maximum.accumulate(np.insert(sums * can_cut, 0, 0, axis=-1), axis=-1)
        return share(points, sums[..., -1:], np.nan)

    return cumulative(events), cumulative(others)


def label_scores(
    confusion: Floats,
    error_costs: Sequence[Sequence[float]] | None,
    observed: Floats | None = None,
) -> dict[str, Floats]:
    """Of `confusion[..., actual, predicted]`, averaged over the classes that `observed` holds."""
    observed = confusion if observed is None else observed
    right, actual = confusion.diagonal(0, -2, -1), confusion.sum(axis=-1)
    has_rows, total = observed.any(axis=-1), actual.sum(axis=-1)
    f1 = share(2 * right, actual + confusion.sum(axis=-2))
    scores = {
        "accuracy": right.sum(axis=-1) / total,
        "f1_macro": _mean(f1, has_rows | observed.any(axis=-2)),
        "balanced_accuracy": _mean(share(right, actual), has_rows),
    }
    if error_costs is not None:
        scores["error_cost"] = (confusion * np.array(error_costs)).sum(axis=(-2, -1)) / total
    return scores


def _event_scores(confusion: Floats, positive: int) -> dict[str, Floats]:
    is_event = np.arange(confusion.shape[-1]) == positive
    sides = np.array([is_event, ~is_event], dtype=np.float64)
    (found, missed), (alarms, cleared) = np.moveaxis(sides @ confusion @ sides.T, (-2, -1), (0, 1))
    events, others = found + missed, cleared + alarms
    return {
        "recall": share(found, events, np.nan),
        "specificity": share(cleared, others, np.nan),
        "lr_positive": share(found * others, alarms * events, np.nan),
        "lr_negative": share(missed * others, cleared * events, np.nan),
        "precision": share(found, found + alarms, np.nan),
        "npv": share(cleared, cleared + missed, np.nan),
    }


def _mean(by_class: ArrayLike, counts: ArrayLike) -> Floats:
    return share(np.where(counts, by_class, 0).sum(axis=-1), np.sum(counts, axis=-1), np.nan)
