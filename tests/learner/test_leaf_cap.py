import numpy as np
import pytest

from mctree.learner.leaf_cap import leaf_cap_warnings


def scores(cap, best, gain=0.2):
    """They rise by `gain` up to the best size, and then fall."""
    return -gain * np.abs(np.arange(1, cap + 1) - best) / best


@pytest.mark.parametrize(
    ("cap", "best", "advised"), [(64, 64, 128), (64, 60, 128), (200, 200, 256)]
)
def test_trees_that_still_improve_at_the_cap_get_advice(cap, best, advised):
    [warning] = leaf_cap_warnings(scores(cap, best))
    assert warning["code"] == "leaf_cap"
    assert f"has {best} leaves" in warning["message"]
    assert f"max_leaves to {advised} " in warning["message"]


@pytest.mark.parametrize(
    "best_scores",
    [
        pytest.param(scores(64, 45), id="the best is well under the cap"),
        pytest.param(scores(64, 64, gain=0.005), id="the last leaves add little"),
        pytest.param(scores(16, 16), id="the user asked for a small tree"),
        pytest.param(scores(256, 256), id="no larger cap is allowed"),
        pytest.param(np.where(np.arange(64) < 60, -np.inf, 0.5), id="a start tree fills the cap"),
    ],
)
def test_no_advice_where_a_larger_cap_is_no_help(best_scores):
    assert leaf_cap_warnings(best_scores) == []
