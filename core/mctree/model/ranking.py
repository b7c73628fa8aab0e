"""The order of a job's candidates: best score first, then fewer leaves, then older.

Each function takes arrays with an item per candidate, oldest first, and returns indexes into them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]
Sizes = NDArray[np.integer[Any]]


def best_first(score: Scores, n_leaves: Sizes, limit: int | None = None) -> NDArray[np.intp]:
    contenders = np.arange(len(score))
    if limit is not None and limit < len(score):
        contenders = np.flatnonzero(score >= np.partition(score, -limit)[-limit])
    return contenders[np.lexsort((n_leaves[contenders], -score[contenders]))[:limit]]


def behind(score: Scores, n_leaves: Sizes, other: int) -> NDArray[np.bool_]:
    """Which candidates come after `other`."""
    is_younger = np.arange(len(score)) > other
    loses_tie = (n_leaves > n_leaves[other]) | ((n_leaves == n_leaves[other]) & is_younger)
    return np.asarray((score < score[other]) | ((score == score[other]) & loses_tie))


def best_of_each_size(score: Scores, n_leaves: Sizes) -> NDArray[np.intp]:
    """One candidate per leaf count, fewest leaves first."""
    leaves = n_leaves.astype(np.intp)
    best = np.full(leaves.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, leaves, score)
    winners = np.flatnonzero(score == best[leaves])
    return np.take(winners, np.unique(leaves[winners], return_index=True)[1])
