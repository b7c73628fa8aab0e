"""Concordance and the Brier score of censored times, each as a ratio of sums over the rows.

An event comes before a censoring at the same time.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.quality.sample import share, sum_by


def row_scores(
    time: Floats, event: Mask, weights: Floats | None, value: Floats, risk: Floats, horizon: float
) -> tuple[float, float]:
    """Concordance and the Brier score, or NaN. `value` and `risk` are each row's prediction."""
    weights = np.ones(len(time)) if weights is None else weights
    agreeing, comparable = pairs(time, event, weights, value)
    concordance = share(weights @ agreeing, weights @ comparable, math.nan)
    errors = squared_errors(time, event, weights, risk, horizon)
    return float(concordance), float(weights @ errors / weights.sum())


def pairs(time: Floats, event: Mask, weights: Floats, value: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of the others that it is ordered rightly with, and comparable with.

    Two rows are comparable if one had the event while the other was still followed. They are
    ordered rightly if the first has the higher value, and half so if their values are equal. A
    tree gives few values, so this takes a pass over the rows for each, not for each pair.
    """
    moment = 2 * np.unique(time, return_inverse=True)[1] + ~event
    n_moments, of_events = int(moment.max()) + 1, weights * event
    order = np.argsort(value, kind="stable")
    levels = np.split(order, np.flatnonzero(np.diff(value[order])) + 1)

    def after(by_moment: Floats) -> Floats:
        return np.append(np.cumsum(by_moment[:0:-1])[::-1], 0.0)

    def before(by_moment: Floats) -> Floats:
        return np.append(0.0, np.cumsum(by_moment[:-1]))

    def beside(
        rising: Sequence[Indexes], amounts: Floats, side: Callable[[Floats], Floats]
    ) -> Floats:
        """For each row, the amounts on that side of it in earlier levels, and half of its own."""
        found, passed = np.empty(len(time)), np.zeros(n_moments)
        for rows in rising:
            half = sum_by(moment[rows], amounts[rows], n_moments) / 2
            found[rows] = side(passed + half)[moment[rows]]
            passed += 2 * half
        return found

    agreeing = np.where(event, beside(levels, weights, after), 0.0)
    agreeing += beside(levels[::-1], of_events, before)
    later, earlier = after(sum_by(moment, weights)), before(sum_by(moment, of_events))
    return agreeing, event * later[moment] + earlier[moment]


def squared_errors(
    time: Floats, event: Mask, weights: Floats, risk: Floats, horizon: float
) -> Floats:
    """Each row's part in Graf's Brier score. All are NaN if follow-up ends before the horizon.

    A row that was censored before the horizon counts for nothing. The others stand in for such
    rows, by one over the chance of having been followed so long, which these rows give too.
    """
    if time.max() < horizon and not event[time == time.max()].all():
        return np.full(len(time), math.nan)
    times, place = np.unique(time, return_inverse=True)
    censored, leaving = sum_by(place, weights * ~event), sum_by(place, weights)
    staying = np.append(np.cumsum(leaving[:0:-1])[::-1], 0.0)
    followed = np.append(1.0, np.cumprod(share(staying, staying + censored, 1.0)))
    had_event = event & (time <= horizon)
    # Where follow-up ends at the horizon itself, those who got there are all that is known of it.
    is_beyond = time > horizon if time.max() > horizon else ~event & (time == horizon)
    passed = min(int(np.searchsorted(times, horizon, side="right")), len(times) - 1)
    chance = followed[np.minimum(place, passed)]
    return share((had_event | is_beyond) * (had_event - risk) ** 2, chance)
