"""Picks a run's candidates by their packed columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctree.model import ranking
from mctree.model.feature_costs import lenient_cap
from mctree.store.blocks import Series

Seqs = NDArray[np.intp]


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


def matching(filters: Filters, load: Callable[[Series], NDArray[Any]]) -> Seqs:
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
    return np.flatnonzero(keep)


def best_first(ranks: NDArray[Any], seqs: Seqs, limit: int, after: int | None = None) -> Seqs:
    """The first `limit` of `seqs` that rank behind the candidate `after`."""
    score, n_leaves = ranks["score"], ranks["n_leaves"]
    if after is not None:
        seqs = seqs[ranking.behind(score, n_leaves, after)[seqs]]
    return seqs[ranking.best_first(score[seqs], n_leaves[seqs], limit)]


def best_of_each_size(ranks: NDArray[Any], seqs: Seqs) -> Seqs:
    return seqs[ranking.best_of_each_size(ranks["score"][seqs], ranks["n_leaves"][seqs])]
