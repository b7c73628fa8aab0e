"""How each column's values are spread, coarsely enough to leave a job with its tree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.common import FEWEST_PEOPLE
from mctree.model.quality.sample import sum_by
from mctree.model.ranges import round_cuts, rounded_like
from mctree.model.rows import Rows
from mctree.model.schema import Cohort, Feature, Problem, Profile

_DECILES = np.arange(1, 10) / 10
QUARTILES = (0.25, 0.5, 0.75)
_MOST_CATEGORIES = 20
_ROWS_FOR_CUTS = 20_000
_PEOPLE_FOR_QUARTILES = 2 * FEWEST_PEOPLE


def with_profiles(problem: Problem) -> Problem:
    """Sets `Feature.profile`. It needs `Feature.common`."""
    train, test, features = problem.train, problem.test, []
    n_effective = effective_units(train)
    for index, feature in enumerate(problem.schema.features):
        cuts = tuple(_cuts(feature, train.values[index], train.groups))
        weights = None if train.weights is None else binned(feature, cuts, train, index).tolist()
        profile = Profile(
            cuts,
            cohort(feature, cuts, train, index),
            weights and tuple(weights),
            n_effective,
            cohort(feature, cuts, test, index) if test and is_crowd(test) else None,
        )
        features.append(replace(feature, profile=profile))
    return replace(problem, schema=replace(problem.schema, features=tuple(features)))


def cohort(feature: Feature, cuts: Sequence[float], rows: Rows, index: int) -> Cohort:
    """Of the feature at `index`, in real rows."""
    values = rows.values[index]
    counts = binned(feature, cuts, replace(rows, weights=None), index).astype(int)
    is_present, quartiles = ~np.isnan(values), []
    if feature.kind != "categorical" and _has_people(
        rows.groups, is_present, _PEOPLE_FOR_QUARTILES
    ):
        present = values[is_present]
        exact = 2 * np.quantile(present / 2, QUARTILES)  # halved, since a difference may overflow
        quartiles = rounded_like(feature, np.unique(present[_some(len(present))]), exact)
    return Cohort(tuple(counts.tolist()), tuple(quartiles))


def binned(feature: Feature, cuts: Sequence[float], rows: Rows, index: int) -> Floats:
    """The weight of the rows in each bin."""
    values, n_cuts = rows.values[index], len(cuts)
    bins = np.searchsorted(cuts, values, side="right")
    if feature.kind == "categorical":
        bins = np.where(np.isin(values, cuts), bins - 1, n_cuts)
    bins[np.isnan(values)] = n_cuts + 1
    return np.bincount(bins, rows.weights, n_cuts + 2).astype(np.float64)


def effective_units(rows: Rows) -> float:
    """Kish's number of equal rows, or of equal groups if there are any."""
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    weights = weights if rows.groups is None else sum_by(rows.groups, weights)
    return float(weights.sum() ** 2 / (weights @ weights))


def is_crowd(rows: Rows) -> bool:
    """A table of these rows tells nothing of one person."""
    return _has_people(rows.groups, np.ones(len(rows), np.bool_), FEWEST_PEOPLE)


def _cuts(feature: Feature, values: Floats, groups: Indexes | None) -> list[float]:
    some = _some(len(values))
    values, groups = values[some], None if groups is None else groups[some]
    present = values[~np.isnan(values)]
    if feature.kind == "categorical":
        counts = np.bincount(present.astype(np.intp), minlength=len(feature.categories))
        return sorted(sorted(feature.common, key=lambda code: -counts[code])[:_MOST_CATEGORIES])
    if len(distinct := np.unique(present)) < 2:
        return []
    is_few = len(distinct) <= len(_DECILES) + 1
    above = distinct if is_few else np.quantile(present, _DECILES, method="higher")
    kept = [-np.inf]
    for cut in round_cuts(feature, distinct, above):
        sides = (values >= kept[-1]) & (values < cut), values >= cut
        if all(_has_people(groups, side, FEWEST_PEOPLE) for side in sides):
            kept.append(cut)
    return kept[1:]


def _some(n_rows: int) -> slice:
    return slice(None, None, n_rows // _ROWS_FOR_CUTS + 1)


def _has_people(groups: Indexes | None, chosen: Mask, fewest: int) -> bool:
    people = chosen if groups is None else np.bincount(groups[chosen])
    return bool(np.count_nonzero(people) >= fewest)
