"""The order of a job's candidates: best score first, then fewer leaves, then older.

Each function takes arrays with an item per candidate, oldest first, and returns indexes into them.
"""

import numpy as np
from numpy.typing import NDArray

from mctree.model.arrays import Floats, Indexes, Mask


def best_first(score: Floats, n_leaves: Indexes, limit: int | None = None) -> NDArray[np.intp]:
    contenders = np.arange(len(score))
    if limit is not None and limit < len(score):
        contenders = np.flatnonzero(score >= np.partition(score, -limit)[-limit])
    return contenders[np.lexsort((n_leaves[contenders], -score[contenders]))[:limit]]


def behind(score: Floats, n_leaves: Indexes, other: int) -> Mask:
    """Which candidates come after `other`."""
    is_younger = np.arange(len(score)) > other
    loses_tie = (n_leaves > n_leaves[other]) | ((n_leaves == n_leaves[other]) & is_younger)
    return np.asarray((score < score[other]) | ((score == score[other]) & loses_tie))


def best_of_each_size(score: Floats, n_leaves: Indexes) -> NDArray[np.intp]:
    """One candidate per leaf count, fewest leaves first."""
    leaves = n_leaves.astype(np.intp)
    best = np.full(leaves.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, leaves, score)
    winners = np.flatnonzero(score == best[leaves])
    return np.take(winners, np.unique(leaves[winners], return_index=True)[1])
