"""95% intervals for a fixed tree's figures on new rows like those of a sample."""

from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.quality import bootstrap
from mctree.model.quality.bootstrap import Intervals, Units
from mctree.model.quality.metrics import METRICS
from mctree.model.quality.sample import Sample, share, sum_by
from mctree.model.quality.scoring import Scorer, label_scores

_Z = NormalDist().inv_cdf(0.975)


class Rates(NamedTuple):
    rate: Floats
    low: Floats
    high: Floats
    n: Floats  # the equal, independent rows that would give a rate as precisely

    def value(self, key: int) -> float | None:
        return float(self.rate[key]) if self.n[key] else None

    def interval(self, key: int) -> list[float] | None:
        return [float(self.low[key]), float(self.high[key])] if self.n[key] else None


def rates_by(sample: Sample, key: Indexes, n_keys: int, hit: Mask) -> Rates:
    """For each key, the share of its cells' weight that is `hit`, with Wilson's interval."""
    total = sum_by(key, sample.weight, n_keys)
    rate = share(sum_by(key, sample.weight * hit, n_keys), total)
    by_weights = share(total**2, sample.variance_of_sums(np.ones(len(key)), key, n_keys))
    # The number of equal, independent rows that would give the rate its variance.
    variance = sample.variance_of_sums(hit - rate[key], key, n_keys)
    by_variance = share(rate * (1 - rate) * total**2, variance)
    n = np.where(by_variance > 0, by_variance, by_weights)
    if sample.n_groups:  # a few groups may agree by chance, and then show no variance
        n = np.minimum(n * (1 - share(1, by_weights)), sum_by(key, sample.rows, n_keys))
        n = np.maximum(n, by_weights)
    return wilson(rate, n)


def wilson(rate: Floats, n: Floats) -> Rates:
    centre = (n * rate + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * np.sqrt(n * rate * (1 - rate) + _Z**2 / 4) / (n + _Z**2)
    return Rates(rate, np.clip(centre - reach, 0, rate), np.clip(centre + reach, rate, 1), n)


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


def metric_intervals(sample: Sample, scorer: Scorer, *, resample: bool) -> Intervals:
    """Without `resample`, only those of the rates, which cost next to nothing."""
    confusion = sample.merged(scorer.labels, sample.n_classes)
    found: Intervals = {}
    if resample:
        found = _label_intervals(confusion, scorer) | _probability_intervals(sample, scorer)
    if scorer.positive is not None:
        for name, (rates, key) in event_rates(confusion, scorer.positive).items():
            found[name] = rates.interval(key)
    points = scorer.scores(sample.table())
    return {name: _bounded(name, found[name], points[name]) for name in METRICS if name in found}


def _bounded(name: str, interval: list[float] | None, point: Floats) -> list[float] | None:
    """Within the metric's range, and around its value, which was summed in another order."""
    if interval is None:
        return None
    low, high = interval
    high = min(high, METRICS[name].ceiling or high)
    return [min(max(low, 0.0), float(point)), max(high, float(point))]


def _label_intervals(confusion: Sample, scorer: Scorer) -> Intervals:
    """Stored trees keep these figures from release to release, so the draws must not change."""
    observed, n_classes = confusion.table(), confusion.n_classes
    score = partial(label_scores, error_costs=scorer.error_costs, observed=observed)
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


def _probability_intervals(sample: Sample, scorer: Scorer) -> Intervals:
    observed = sample.table()
    # A prior of one row, spread over every leaf and every class that has rows.
    actual, leaf = np.nonzero(np.broadcast_to(observed.any(axis=1, keepdims=True), observed.shape))
    copies = np.full(len(leaf), 1 / len(leaf))
    prior = Units.single(copies, actual, leaf, bootstrap.unit_weights(sample)[actual])
    units, shape = Units.of(sample).joined(prior), (sample.n_classes, sample.n_leaves)
    n_draws = units.affordable_draws(observed.size)
    draws = bootstrap.resample(units, shape, n_draws, scorer.probability_scores)
    return bootstrap.central_intervals(draws, scorer.probability_scores(observed), _tail(sample))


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
    return NormalDist().cdf(-_Z * (1 + 2.2 / max(n_rarer, 10)))
