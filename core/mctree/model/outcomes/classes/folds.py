"""What cross-validation keeps of a tree's figures on one fold."""

import math

import numpy as np

from mctree.model.arrays import Floats
from mctree.model.outcomes.classes.formulas import LeafPredictions
from mctree.model.outcomes.classes.intervals import event_rates, recall_and_precision
from mctree.model.outcomes.scorer import FoldFigures
from mctree.model.quality.intervals import rates_by
from mctree.model.quality.metrics import LIKELIHOOD_RATIOS
from mctree.model.quality.sample import Sample


def fold_figures(predicted: LeafPredictions, stored: Sample, sample: Sample) -> FoldFigures:
    """Both are of the held-out rows, but only `sample` knows their groups."""
    scores = {name: float(value) for name, value in predicted.scores(stored.table()).items()}
    if math.isnan(scores["auc"]):  # of one class alone, these means would flatter
        scores |= dict.fromkeys(("f1_macro", "balanced_accuracy"), math.nan)
    # The best folds have no finite ratio, so a mean over the others would mislead.
    scores |= dict.fromkeys(LIKELIHOOD_RATIOS, math.nan)
    return {
        "metrics": {name: value for name, value in scores.items() if not math.isnan(value)},
        "rows": _rows_behind(sample.merged(predicted.labels, sample.n_classes), predicted.positive),
        "variances": {
            name: _variance_of_mean(sample, loss[sample.actual, sample.leaf] - scores[name])
            for name, loss in predicted.losses().items()
        },
    }


def _variance_of_mean(sample: Sample, deviations: Floats) -> float:
    [of_sum] = sample.variance_of_sums(deviations, np.zeros_like(sample.leaf), 1)
    return float(of_sum / sample.weight.sum() ** 2)


def _rows_behind(confusion: Sample, positive: int | None) -> dict[str, float]:
    is_right = confusion.actual == confusion.leaf
    n_rows = float(rates_by(confusion, np.zeros_like(confusion.leaf), 1, is_right).n[0])
    by_class = recall_and_precision(confusion)[0].n
    by_class = by_class[by_class > 0]
    # A mean over the classes is as precise as so many rows.
    of_means = float(len(by_class) ** 2 / (1 / by_class).sum())
    rows = {"accuracy": n_rows, "error_cost": n_rows, "ks": float(by_class.min())}
    rows |= dict.fromkeys(("f1_macro", "balanced_accuracy", "auc"), of_means)
    if positive is not None:
        for name, (rates, key) in event_rates(confusion, positive).items():
            rows[name] = float(rates.n[key])
    return rows
