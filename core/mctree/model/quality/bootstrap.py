"""A seeded Bayesian bootstrap: each resample gives every independent unit a random weight."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.quality.sample import Sample, share

Draws = dict[str, Floats]  # by metric, a value for each resample
Intervals = dict[str, list[float] | None]  # by metric; None where the rows leave it undefined

MOST_DRAWS = 2000
_FEWEST_DRAWS = 250
_CELLS_IN_ALL_DRAWS = 1_000_000
_CELLS_AT_ONCE = 250_000
_FEWEST_POOLS, _POOLS_OF_SUMS = 5, 200
_WIDENING = 4.0  # see benchmarks/intervals.py


class Units(NamedTuple):
    """Each unit stands for `copies` rows or groups that are alike, and has weight in some cells."""

    copies: Floats  # by unit; the rest are by cell
    unit: Indexes
    actual: Indexes
    leaf: Indexes
    weight: Floats  # of one copy

    @classmethod
    def of(cls, sample: Sample) -> Self:
        if sample.n_groups:
            copies = np.ones(sample.pool.max() + 1)
            return cls(copies, sample.pool, sample.actual, sample.leaf, sample.weight)
        # Its effective number of equal rows gives a cell's weight the same mean and variance.
        typical = share(sample.squares, sample.weight)
        # NumPy draws shapes under, at and over 1 by different methods, so rounding error must go.
        copies = share(sample.weight, typical).round(6)
        return cls.single(copies, sample.actual, sample.leaf, typical)

    @classmethod
    def single(cls, copies: Floats, actual: Indexes, leaf: Indexes, weight: Floats) -> Self:
        """Units of one cell each."""
        return cls(copies, np.arange(len(copies)), actual, leaf, weight)

    def joined(self, other: Self) -> Self:
        renumbered = other._replace(unit=other.unit + len(self.copies))
        joined: list[Any] = [np.concatenate(pair) for pair in zip(self, renumbered, strict=True)]
        return type(self)(*joined)

    def affordable_draws(self, n_cells: int) -> int:
        affordable = _CELLS_IN_ALL_DRAWS // max(n_cells, len(self.unit))
        return min(max(affordable, _FEWEST_DRAWS), MOST_DRAWS)


def unit_weights(sample: Sample) -> Floats:
    """By class, what a typical row weighs, or a group: the scale of a prior."""
    if sample.n_groups:
        return np.full(sample.n_classes, sample.weight.sum() / sample.n_groups)
    squares = np.bincount(sample.actual, sample.squares, sample.n_classes)
    return share(squares, sample.table().sum(axis=1))


def resample(
    units: Units, shape: tuple[int, int], n_draws: int, score: Callable[[Floats], Draws]
) -> Draws:
    """Score tables of `shape`, [class, leaf]. Units with the same copies get the same weights."""
    cell_of = np.ravel_multi_index((units.actual, units.leaf), shape)
    order = np.argsort(cell_of, kind="stable")
    cells, starts = np.unique(cell_of[order], return_index=True)
    rng, n_cells = np.random.default_rng(0), shape[0] * shape[1]
    at_once = max(_CELLS_AT_ONCE // max(n_cells, len(order)), 1)
    parts = []
    for first in range(0, n_draws, at_once):
        n = min(at_once, n_draws - first)
        drawn = rng.standard_gamma(units.copies, size=(n, len(units.copies)))
        tables = np.zeros((n, n_cells))
        weights = drawn.take(units.unit[order], axis=1) * units.weight[order]
        tables[:, cells] = np.add.reduceat(weights, starts, axis=1)
        parts.append(score(tables.reshape(n, *shape)))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def central_intervals(draws: Draws, points: Mapping[str, Floats], tail: float = 0.025) -> Intervals:
    """The middle of each metric's draws, widened if need be to hold its value."""
    intervals: Intervals = dict.fromkeys(draws)
    for name, drawn in draws.items():
        if np.isnan(point := points[name]):
            continue
        ends = np.nanquantile(drawn, [tail, 1 - tail])
        if name == "ks":
            # Noise raises a maximum: in the draws, and by up to as much in the value itself.
            ends = ends - np.array([[1], [2]]) * (np.median(drawn) - point)
        low, high = ends.min(), ends.max()
        intervals[name] = [float(min(low, point)), float(max(high, point))]
    return intervals


def can_resample(sample: Sample) -> bool:
    """Its `sums` are known by pool, and there are enough pools to say anything."""
    return sample.n_groups >= _FEWEST_POOLS


def pooled_sums(sample: Sample) -> Floats:
    """[statistic, pool]"""
    return sample.sums_by(sample.pool % _POOLS_OF_SUMS, min(sample.n_groups, _POOLS_OF_SUMS))


def resample_sums(
    sums: Floats, losses: Floats, n_draws: int, score: Callable[[Floats], Draws]
) -> Draws:
    """Score totals, [statistic, draw], of `sums[statistic, pool]`.

    Where a few pools hold most of the `losses`, resamples spread too little. So the pools' weights
    are made to vary more, much as Student's t widens a normal interval.
    """
    n_telling = float(share(losses.sum() ** 2, losses @ losses, float(len(losses))))
    copies = np.full(len(losses), (1 + _WIDENING / n_telling) ** -2).round(6)
    statistic, pool = np.indices(sums.shape).reshape(2, -1)
    units = Units(copies, pool, statistic, np.zeros_like(pool), sums.ravel() / copies[0])
    return resample(units, (len(sums), 1), n_draws, lambda tables: score(tables[..., 0].T))
