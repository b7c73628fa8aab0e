"""Picks a run's candidates by their packed columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctree.model import ranking
from mctree.model.candidates import FurtherSearch
from mctree.model.feature_costs import lenient_cap
from mctree.store.blocks import Series

Seqs = NDArray[np.intp]
Load = Callable[[Series], NDArray[Any]]


@dataclass(frozen=True)
class Filters:
    leaves: Sequence[int] = ()
    min_leaves: int | None = None
    max_leaves: int | None = None
    max_depth: int | None = None
    parent_seq: int | None = None  # in the uct search
    edit_of: str | None = None  # the parent of users' trees
    max_feature_cost: float | None = None
    exclude_features: Sequence[int] = ()
    min_recall: Mapping[int, float] = field(default_factory=dict)  # by class index
    distinct: bool = False  # only the best of each set of features


def matching(filters: Filters, load: Load) -> Seqs:
    ranks = load("ranking")
    keep = np.ones(len(ranks), dtype=bool)
    if filters.leaves:
        keep &= np.isin(ranks["n_leaves"], filters.leaves)
    if filters.min_leaves is not None:
        keep &= ranks["n_leaves"] >= filters.min_leaves
    if filters.max_leaves is not None:
        keep &= ranks["n_leaves"] <= filters.max_leaves
    if filters.max_depth is not None:
        keep &= ranks["depth"] <= filters.max_depth
    if filters.parent_seq is not None:
        keep &= ranks["parent_seq"] == filters.parent_seq
    if filters.max_feature_cost is not None:
        keep &= ranks["max_feature_cost"] <= lenient_cap(filters.max_feature_cost)
    for feature in filters.exclude_features:
        keep &= (load("features")[:, feature // 8] & (0x80 >> feature % 8)) == 0
    for class_index, least in filters.min_recall.items():
        keep &= load("recall")[:, class_index] >= least
    seqs = np.flatnonzero(keep)
    if not filters.distinct:
        return seqs
    seqs = best_first(ranks, seqs, len(seqs))
    features = load("features")[seqs]
    sets = features.view(f"V{features.shape[1]}").ravel()
    return np.sort(seqs[np.unique(sets, return_index=True)[1]])


def are_covered(
    filters: Filters, further: Sequence[FurtherSearch], costs: Sequence[float], load: Load
) -> bool:
    """Whether a search under the filters' columns and cost could be expected to add nothing.

    That is so if a search that was at least as free has a best tree which passes them.
    """
    cap = np.inf if filters.max_feature_cost is None else filters.max_feature_cost
    too_dear = (index for index, cost in enumerate(costs) if cost > lenient_cap(cap))
    barred = {*filters.exclude_features, *too_dear}
    if len(barred) == len(costs):
        return True
    filters = replace(filters, distinct=False)
    passing = matching(filters, load)
    for without, budget in FurtherSearch(), *further:
        if without not in (None, *barred) or (budget is not None and cap > lenient_cap(budget)):
            continue
        excluded = [] if without is None else [without]
        found = matching(replace(filters, exclude_features=excluded, max_feature_cost=budget), load)
        if np.isin(best_first(load("ranking"), found, 1), passing).all():
            return True
    return False


def best_first(ranks: NDArray[Any], seqs: Seqs, limit: int, after: int | None = None) -> Seqs:
    """The first `limit` of `seqs` that rank behind the candidate `after`."""
    score, n_leaves = ranks["score"], ranks["n_leaves"]
    if after is not None:
        seqs = seqs[ranking.behind(score, n_leaves, after)[seqs]]
    return seqs[ranking.best_first(score[seqs], n_leaves[seqs], limit)]


def best_of_each_size(ranks: NDArray[Any], seqs: Seqs) -> Seqs:
    return seqs[ranking.best_of_each_size(ranks["score"][seqs], ranks["n_leaves"][seqs])]
