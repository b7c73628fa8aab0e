"""Says when `max_leaves`, and not the rows, is what limits the recommended tree."""

import numpy as np

from mctree.errors import Notice
from mctree.learner.kernels.arrays import Floats
from mctree.options import MAX_LEAVES, JobOptions

_DEFAULT_CAP: int = JobOptions.model_fields["max_leaves"].default
_NEAR_THE_CAP = 0.9  # a search seldom fills the last few leaves
_LEAST_GAIN = 0.01  # of score, from half the cap to all of it, beyond what those leaves cost


def leaf_cap_warnings(best_scores: Floats) -> list[Notice]:
    """`best_scores[n - 1]` is the best score with n leaves, up to the cap, or minus infinity."""
    cap, n_leaves = len(best_scores), int(np.argmax(best_scores)) + 1
    # Whoever lowers the cap wants a small tree, and knows what it may cost.
    if not _DEFAULT_CAP <= cap < MAX_LEAVES or n_leaves < _NEAR_THE_CAP * cap:
        return []
    if not _LEAST_GAIN <= best_scores.max() - best_scores[: cap // 2].max() < np.inf:
        return []
    message = (
        f"The recommended tree has {n_leaves} leaves, and trees were still improving at the limit "
        f"of {cap}. Setting max_leaves to {min(2 * cap, MAX_LEAVES)} would probably give a more "
        "accurate tree, though a longer one to read."
    )
    return [{"code": "leaf_cap", "message": message}]
