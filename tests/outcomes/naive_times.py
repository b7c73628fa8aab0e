"""Figures of censored times, straight from their definitions. At a tie, events come first."""

import numpy as np


def cumulative_hazard(times, events):
    """Nelson and Aalen's, at each row's time."""
    return np.array(
        [sum(1 / (times >= t).sum() for t in times[events] if t <= end) for end in times]
    )


def concordance(times, events, weights, values):
    """Harrell's, over every pair of an event and a row that was still followed then."""
    outlives = (times > times[:, None]) | ((times == times[:, None]) & ~events)
    pairs = np.outer(weights * events, weights) * outlives
    return np.average((np.sign(values[:, None] - values) + 1) / 2, weights=pairs)


def brier(times, events, weights, risks, horizon):
    """Graf's: the rows whose fate is known, each over the chance of being followed up to it."""
    chances = np.ones(len(times))
    for time in np.unique(times[~events & (times <= horizon)]):
        censored = weights[(times == time) & ~events].sum()
        share = censored / (censored + weights[times > time].sum())
        chances[times > time] *= 1 - share
    happened = events & (times <= horizon)
    is_known = happened | (times > horizon)
    return np.average(is_known * (happened - risks) ** 2 / chances, weights=weights)
