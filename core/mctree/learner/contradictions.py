"""Finding the monotone directions that the training rows contradict.

The search obeys a direction whatever the rows say, so it drops such a column.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
from scipy.stats import rankdata

from mctree.errors import Notice
from mctree.learner.outcomes import observed_levels
from mctree.learner.task import Observed
from mctree.messages import notice, quote
from mctree.model.arrays import Floats, Indexes
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Problem, Schema

_FALSE_ALARM_CHANCE = 0.001  # for a job whose columns with directions are all noise
_SUPPORTING_DEVIATIONS = 2.0
_MAX_ADJUSTED_CELLS = 2_000_000
_MAX_OTHER_COLUMNS = 100


def contradicted_directions(problem: Problem) -> list[Notice]:
    """Those with a clear trend the other way, unless the other columns account for it."""
    schema, rows = problem.schema, problem.train
    directed = [index for index, feature in enumerate(schema.features) if feature.monotone]
    if not directed or (observed := observed_levels(problem)) is None:
        return []
    levels, rows = observed.levels, replace(rows, weights=observed.weights)
    clear = NormalDist().inv_cdf(_FALSE_ALARM_CHANCE / len(directed))
    notices = []
    for index in directed:
        feature, present = schema.features[index], np.flatnonzero(~np.isnan(rows.values[index]))
        ranks = rankdata(rows.values[index, present])
        if (
            feature.direction * _trend(ranks, levels[present], rows, present) < clear
            and feature.direction * _adjusted_trend(schema, rows, index, levels, present)
            < _SUPPORTING_DEVIATIONS
        ):
            means = _means_by_half(ranks, levels[present], _weights(rows, present))
            notices.append(_notice(feature, observed, means))
    return notices


def _weights(rows: Rows, chosen: Indexes) -> Floats:
    return np.ones(len(chosen)) if rows.weights is None else rows.weights[chosen]


def _trend(values: Floats, levels: Floats, rows: Rows, chosen: Indexes) -> float:
    """Their covariance, in standard errors. The rows of a group count as one witness."""
    weights = _weights(rows, chosen)
    if not weights.any():
        return 0.0
    pulls = weights * (values - np.average(values, weights=weights))
    surprises = levels - np.average(levels, weights=weights)
    terms = pulls * surprises
    by_group = terms if rows.groups is None else np.bincount(rows.groups[chosen], terms)
    # The observed spread is too small where a rare value happens to have no event.
    by_chance = pulls @ pulls * np.average(surprises**2, weights=weights)
    variance = max(by_group @ by_group, by_chance)
    return float(terms.sum() / np.sqrt(variance)) if variance > 0 else 0.0


def _adjusted_trend(
    schema: Schema, rows: Rows, index: int, levels: Floats, present: Indexes
) -> float:
    """The trend that is left once the columns most like this one are regressed out."""
    features = schema.features
    chosen = present[:: 1 + len(present) * len(features) // _MAX_ADJUSTED_CELLS]
    ranks = rankdata(rows.values[index, chosen])
    others = np.array(
        [np.ones(len(chosen))]
        + [
            _as_number(feature, rows.values[other, chosen], levels[chosen])
            for other, feature in enumerate(features)
            if other != index
        ]
    )
    likeness = np.abs(others[1:] @ ranks)
    others = others[[0, *(1 + np.argsort(-likeness)[:_MAX_OTHER_COLUMNS])]]
    both, scale = np.column_stack([ranks, levels[chosen]]), np.sqrt(_weights(rows, chosen))[:, None]
    left = both - others.T @ np.linalg.lstsq(others.T * scale, both * scale)[0]
    if left[:, 0].std() < 1e-6 * ranks.std():  # another column is its copy
        return 0.0
    return _trend(left[:, 0], left[:, 1], rows, chosen)


def _as_number(feature: Feature, column: Floats, levels: Floats) -> Floats:
    """Centred ranks, with 0 for a gap. Categories are ranked by their mean level."""
    if feature.kind == "categorical" and not feature.ordered:
        codes = np.unique(column, return_inverse=True)[1]
        column = (np.bincount(codes, levels) / np.bincount(codes))[codes]
    present, numbers = ~np.isnan(column), np.zeros(len(column))
    numbers[present] = rankdata(column[present]) / (present.sum() + 1) - 0.5
    return numbers


def _means_by_half(ranks: Floats, levels: Floats, weights: Floats) -> tuple[float, float]:
    is_low = ranks < np.average(ranks, weights=weights)
    low, high = (np.average(levels[half], weights=weights[half]) for half in (is_low, ~is_low))
    return float(low), float(high)


def _notice(feature: Feature, observed: Observed, means: tuple[float, float]) -> Notice:
    subject, advice, (low, high) = observed.subject, observed.advice, map(observed.form, means)
    message = (
        f"The direction of {quote(feature.name)} is {feature.monotone}, but the training rows say "
        f"the opposite: {subject} {low} among its lower values and {high} among its higher ones. "
        f"Trees obey the direction, so they make little or no use of this column. {advice}"
    )
    return notice("direction_contradicted", message, feature.name)
