"""Filters and orders a run's candidates: best score first, then fewer leaves, then older."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctree.store.blocks import Series

Seqs = NDArray[np.intp]


@dataclass(frozen=True)
class Filters:
    leaves: Sequence[int] = ()
    min_leaves: int | None = None
    max_leaves: int | None = None
    max_depth: int | None = None
    parent_seq: int | None = None
    max_feature_cost: float | None = None
    exclude_features: Sequence[int] = ()
    min_recall: Mapping[int, float] = field(default_factory=dict)  # by class index


def matching(filters: Filters, load: Callable[[Series], NDArray[Any]]) -> Seqs:
    ranking = load("ranking")
    keep = np.ones(len(ranking), dtype=bool)
    if filters.leaves:
        keep &= np.isin(ranking["n_leaves"], filters.leaves)
    if filters.min_leaves is not None:
        keep &= ranking["n_leaves"] >= filters.min_leaves
    if filters.max_leaves is not None:
        keep &= ranking["n_leaves"] <= filters.max_leaves
    if filters.max_depth is not None:
        keep &= ranking["depth"] <= filters.max_depth
    if filters.parent_seq is not None:
        keep &= ranking["parent_seq"] == filters.parent_seq
    if filters.max_feature_cost is not None:
        # Costs of 0.1 and 0.2 must pass a cap of 0.3, though their float sum is above it.
        keep &= ranking["max_feature_cost"] <= filters.max_feature_cost * (1 + 1e-12)
    for feature in filters.exclude_features:
        keep &= (load("features")[:, feature // 8] & (0x80 >> feature % 8)) == 0
    for class_index, least in filters.min_recall.items():
        keep &= load("recall")[:, class_index] >= least
    return np.flatnonzero(keep)


def best_first(ranking: NDArray[Any], seqs: Seqs, limit: int, after: int | None = None) -> Seqs:
    """The first `limit` of `seqs` that rank behind the candidate `after`."""
    score, leaves = ranking["score"][seqs], ranking["n_leaves"][seqs]
    if after is not None:
        last = ranking[after]
        later_tie = (leaves > last["n_leaves"]) | ((leaves == last["n_leaves"]) & (seqs > after))
        behind = (score < last["score"]) | ((score == last["score"]) & later_tie)
        seqs, score, leaves = seqs[behind], score[behind], leaves[behind]
    if len(seqs) > limit:
        contenders = score >= np.partition(score, -limit)[-limit]
        seqs, score, leaves = seqs[contenders], score[contenders], leaves[contenders]
    return seqs[np.lexsort((leaves, -score))[:limit]]


def best_of_each_size(ranking: NDArray[Any], seqs: Seqs) -> Seqs:
    """One candidate per leaf count, fewest leaves first."""
    score, leaves = ranking["score"][seqs], ranking["n_leaves"][seqs].astype(np.intp)
    best = np.full(leaves.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, leaves, score)
    winners = score == best[leaves]
    _, oldest = np.unique(leaves[winners], return_index=True)
    return np.take(seqs[winners], oldest)
