"""Kaplan-Meier curves, and how a node keeps one. Stored trees depend on these formulas."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.quality.intervals import Z_95
from mctree.model.tree import Sums

_TAIL = 0.025
_HALF = 0.5 + 1e-12  # a product that is one half may be rounded just above it


class Curve(NamedTuple):
    """A step for each time at which a row ends. At a tie, events come before censoring."""

    times: Floats
    survival: Floats  # from that time on
    variance: Floats  # of its logarithm, by Greenwood's formula
    at_risk: Floats  # real rows, just before that time
    ended: Floats  # the weight of the events up to and at that time
    gone: Floats  # and that of all rows, censored ones too

    @classmethod
    def of(cls, times: Floats, events: Floats, weights: Floats | None = None) -> Self:
        """`events` is 1 or 0 for each row. Weights widen the variance, as in Xie and Liu (2005)."""
        weights = np.ones(len(times)) if weights is None else weights
        steps, step = np.unique(times, return_inverse=True)
        ended = np.bincount(step, weights * events)
        exposed, squares, rows = (_from_each(step, w) for w in (weights, weights**2, None))
        hazard = np.minimum(ended / exposed, 1.0)
        terms = np.divide(
            hazard * squares, (1 - hazard) * exposed**2, out=np.zeros(len(steps)), where=hazard < 1
        )
        return cls(
            steps,
            np.cumprod(1 - hazard),
            np.cumsum(terms),
            rows,
            np.cumsum(ended),
            np.cumsum(np.bincount(step, weights)),
        )

    @classmethod
    def pooled(cls, curves: Sequence["Curve"]) -> Self:
        """Of all their rows. Exact unless one was thinned; its variance ignores weights."""
        steps, step = np.unique(np.concatenate([c.times for c in curves]), return_inverse=True)
        ended, gone = (
            np.bincount(step, np.concatenate([np.diff(part, prepend=0) for part in parts]))
            for parts in ([c.ended for c in curves], [c.gone for c in curves])
        )
        rows = np.sum([curve.rows_at(steps) for curve in curves], axis=0)
        hazard = np.minimum(ended / np.cumsum(gone[::-1])[::-1], 1.0)
        terms = np.divide(hazard, (1 - hazard) * rows, out=np.zeros(len(steps)), where=hazard < 1)
        return cls(
            steps, np.cumprod(1 - hazard), np.cumsum(terms), rows, ended.cumsum(), gone.cumsum()
        )

    @property
    def median(self) -> float:
        """The first time by which half have had the event. NaN if they never have."""
        reached = self.times[self.survival <= _HALF]
        return float(reached[0]) if len(reached) else math.nan

    def at(self, times: Floats | float) -> Floats:
        """[..., (survival, low, high)], with a 95% interval. NaN past the end of follow-up."""
        step = np.searchsorted(self.times, times, side="right")
        survival, variance = np.r_[1.0, self.survival][step], np.r_[0.0, self.variance][step]
        with np.errstate(divide="ignore", invalid="ignore"):
            power = np.exp(Z_95 * np.sqrt(variance) / -np.log(survival))  # on the log-log scale
            low, high = survival**power, survival ** (1 / power)
            # Without events, or without survivors, the variance is 0. These ends are exact.
            low = np.where(survival == 1, _TAIL ** (1 / self.rows_at(times)), low)
        high = np.where(survival == 0, 1 - _TAIL ** (1 / self.at_risk[0]), high)
        ends = [survival, np.where(survival == 0, 0.0, low), np.where(survival == 1, 1.0, high)]
        is_unknown = (times > self.times[-1]) & (survival > 0)
        return np.where(is_unknown[..., None], np.nan, np.stack(ends, axis=-1))

    def rows_at(self, times: Floats | float) -> Floats:
        """The numbers at risk."""
        return np.asarray(np.r_[self.at_risk, 0.0][np.searchsorted(self.times, times)])

    def thinned(self, n_steps: int, horizon: float) -> "Curve":
        """So many even steps, and those of the median and of each tenth of the horizon."""
        if len(self.times) <= n_steps:
            return self
        after = np.searchsorted(self.times, np.r_[horizon, horizon * np.arange(1, 101) / 10])
        exact = np.r_[after - 1, after, np.argmax(self.survival <= _HALF)]
        even = np.linspace(0, len(self.times) - 1, n_steps).astype(np.intp)
        kept = np.union1d(even, exact.clip(0, len(self.times) - 1))
        return Curve(*(column[kept] for column in self))


class TimeSums(NamedTuple):
    """`Sums.target` of a node that has rows."""

    expected: float  # events by weight, at the hazard of all the rows of its set
    events: float  # by weight
    n_events: int
    figures: tuple[float, ...]  # at the root, those of the whole tree that need its rows
    curve: Curve

    @classmethod
    def of(cls, sums: Sums) -> Self:
        expected, events, n_events, n_figures = sums.target[:4]
        figures = sums.target[4 : 4 + int(n_figures)]
        steps = np.reshape(sums.target[4 + len(figures) :], (len(Curve._fields), -1))
        return cls(expected, events, int(n_events), figures, Curve(*steps))

    def flat(self) -> tuple[float, ...]:
        head = self.expected, self.events, self.n_events, len(self.figures), *self.figures
        return tuple(np.concatenate([head, *self.curve]).tolist())


def cumulative_hazard(times: Floats, events: Floats, weights: Floats | None, at: Floats) -> Floats:
    """Nelson and Aalen's, of these rows, at the times `at`."""
    steps, step = np.unique(times, return_inverse=True)
    ended = np.bincount(step, events if weights is None else weights * events)
    hazard = np.r_[0.0, np.cumsum(ended / _from_each(step, weights))]
    return np.asarray(hazard[np.searchsorted(steps, at, side="right")])


def _from_each(step: Indexes, amounts: Floats | None) -> Floats:
    """By step, the sum over the rows that end there or later."""
    return np.cumsum(np.bincount(step, amounts)[::-1], dtype=np.float64)[::-1]
