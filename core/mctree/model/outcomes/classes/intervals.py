"""95% intervals for a fixed tree's figures on new rows like those of a sample."""

import math
from functools import partial
from statistics import NormalDist

import numpy as np

from mctree.model.outcomes.classes.formulas import LeafPredictions, label_scores
from mctree.model.quality import bootstrap
from mctree.model.quality.bootstrap import Intervals, Units
from mctree.model.quality.intervals import Z_95, Rates, bounded, rates_by
from mctree.model.quality.metrics import METRICS
from mctree.model.quality.sample import Sample, share

_WIDEST = 20.0  # in logarithms; a row of next to no weight would overflow


def recall_and_precision(confusion: Sample) -> tuple[Rates, Rates]:
    """By class, of a sample whose leaves are the labels."""
    right, n_classes = confusion.actual == confusion.leaf, confusion.n_classes
    return (
        rates_by(confusion, confusion.actual, n_classes, right),
        rates_by(confusion, confusion.leaf, n_classes, right),
    )


def event_rates(confusion: Sample, positive: int) -> dict[str, tuple[Rates, int]]:
    """By metric, the rates that hold it and its key among them."""
    is_event, flagged = confusion.actual == positive, confusion.leaf == positive
    by_truth, by_label = (
        rates_by(confusion, side.astype(np.intp), 2, is_event == flagged)
        for side in (is_event, flagged)
    )
    return {
        "recall": (by_truth, 1),
        "specificity": (by_truth, 0),
        "precision": (by_label, 1),
        "npv": (by_label, 0),
    }


def metric_intervals(sample: Sample, predicted: LeafPredictions, *, resample: bool) -> Intervals:
    """Without `resample`, only those of the rates, which cost next to nothing."""
    confusion = sample.merged(predicted.labels, sample.n_classes)
    found: Intervals = {}
    if resample:
        found = _label_intervals(confusion, predicted) | _probability_intervals(sample, predicted)
    if predicted.positive is not None:
        of_event = event_rates(confusion, predicted.positive)
        found |= {name: rates.interval(key) for name, (rates, key) in of_event.items()}
        found |= _likelihood_intervals(of_event["recall"][0])
    points = predicted.scores(sample.table())
    return {name: bounded(name, found[name], points[name]) for name in METRICS if name in found}


def _likelihood_intervals(right: Rates) -> Intervals:
    """Of the rates of right labels among other rows, and among events."""
    (specificity, recall), (n_others, n_events) = right.rate.tolist(), right.n.tolist()
    return {
        "lr_positive": _ratio_interval(recall, n_events, 1 - specificity, n_others),
        "lr_negative": _ratio_interval(1 - recall, n_events, specificity, n_others),
    }


def _ratio_interval(top: float, n_top: float, bottom: float, n_bottom: float) -> list[float] | None:
    """The log method (Simel and others, 1991), on effective rows.

    A rate of 0 or 1 shows no variance, so then half a row is added to each of the four cells.
    """
    if not (n_top and n_bottom and bottom > 0):
        return None
    hits, sizes = np.array([top * n_top, bottom * n_bottom]), np.array([n_top, n_bottom])
    if top in (0, 1) or bottom == 1:
        hits, sizes = hits + 0.5, sizes + 1
    ratio = float(hits[0] / sizes[0] * sizes[1] / hits[1])
    factor = math.exp(min(Z_95 * math.sqrt((1 / hits - 1 / sizes).sum()), _WIDEST))
    return [ratio / factor, ratio * factor]


def _label_intervals(confusion: Sample, predicted: LeafPredictions) -> Intervals:
    """Stored trees keep these figures from release to release, so the draws must not change."""
    observed, n_classes = confusion.table(), confusion.n_classes
    score = partial(label_scores, error_costs=predicted.error_costs, observed=observed)
    units = Units.of(confusion).joined(_right_and_wrong(confusion))
    draws = bootstrap.resample(units, (n_classes, n_classes), bootstrap.MOST_DRAWS, score)
    return bootstrap.central_intervals(draws, score(observed))


def _right_and_wrong(confusion: Sample) -> Units:
    """A prior of half a right and half a wrong label, so that ten of ten is not certainty.

    Each class that has rows gets a right unit, then one that is spread over the wrong labels.
    """
    n_classes, has_rows = confusion.n_classes, confusion.table().any(axis=1)
    place, label = np.indices((has_rows.sum(), n_classes)).reshape(2, -1)
    actual = np.flatnonzero(has_rows)[place]
    is_wrong = label != actual
    weight = bootstrap.unit_weights(confusion)[actual] / np.where(is_wrong, n_classes - 1, 1)
    n_units = 2 * has_rows.sum()
    return Units(np.full(n_units, 1 / n_units), 2 * place + is_wrong, actual, label, weight)


def _probability_intervals(sample: Sample, predicted: LeafPredictions) -> Intervals:
    observed = sample.table()
    # A prior of one row, spread over every leaf and every class that has rows.
    actual, leaf = np.nonzero(np.broadcast_to(observed.any(axis=1, keepdims=True), observed.shape))
    copies = np.full(len(leaf), 1 / len(leaf))
    prior = Units.single(copies, actual, leaf, bootstrap.unit_weights(sample)[actual])
    units, shape = Units.of(sample).joined(prior), (sample.n_classes, sample.n_leaves)
    n_draws = units.affordable_draws(observed.size)
    draws = bootstrap.resample(units, shape, n_draws, predicted.probability_scores)
    return bootstrap.central_intervals(draws, predicted.probability_scores(observed), _tail(sample))


def _tail(sample: Sample) -> float:
    """Resamples of a few events spread too little, so less than 2.5% is cut from each end.

    To first order, the factor turns the normal quantile into Student's and undoes that narrowness.
    """
    by_class = sample.table().sum(axis=1)
    is_rarer = sample.actual != by_class.argmax()
    if sample.n_groups:
        n_rarer = sample.effective_units() * (1 - by_class.max() / by_class.sum())
    else:
        n_rarer = float(share(sample.weight[is_rarer].sum() ** 2, sample.squares[is_rarer].sum()))
    return NormalDist().cdf(-Z_95 * (1 + 2.2 / max(n_rarer, 10)))
