"""95% intervals of shares, and what the intervals of all metrics have in common."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.quality.metrics import METRICS
from mctree.model.quality.sample import Sample, share, sum_by

Z_95 = NormalDist().inv_cdf(0.975)
FALSE_ALARMS = 0.01  # the level of each test behind a warning
Z_OF_A_WARNING = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2)
# Leaves are cut where the training rows happen to suit them, so new rows differ from those by more
# than chance. Counting each training row as this much of one allows for it.
WORTH_OF_A_FITTED_ROW = 0.5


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
    centre = (n * rate + Z_95**2 / 2) / (n + Z_95**2)
    reach = Z_95 * np.sqrt(n * rate * (1 - rate) + Z_95**2 / 4) / (n + Z_95**2)
    return Rates(rate, np.clip(centre - reach, 0, rate), np.clip(centre + reach, rate, 1), n)


def bounded(name: str, interval: list[float] | None, point: Floats) -> list[float] | None:
    """Within the metric's range, and around its value, which was summed in another order."""
    if interval is None or math.isnan(point):
        return None
    low, high = (METRICS[name].clipped(end) for end in interval)
    return [min(low, float(point)), max(high, float(point))]


def beyond_chance(difference: float, variance: float, level: float = FALSE_ALARMS) -> bool:
    return variance > 0 and math.erfc(abs(difference) / math.sqrt(2 * variance)) < level
