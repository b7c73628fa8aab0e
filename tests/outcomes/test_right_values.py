"""Leaves small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest

from mctree import MCTreeRegressor, MCTreeSurvival
from tests.outcomes.kinds import followed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ONE_LEAF = {"root": {}}
SPLIT = {"root": {"test": {"feature": "x", "op": "<", "threshold": 0.5}, "yes": {}, "no": {}}}


def counted(tree, x, y, **arguments):
    return MCTreeRegressor().with_tree(tree, pd.DataFrame({"x": x}), y, **arguments)


def test_a_mean_is_weighted():
    model = counted(ONE_LEAF, [0, 1, 1], [10, 20, 100], sample_weight=[1, 1, 3])
    assert model.predict([{"x": 0}]) == pytest.approx([66])


def test_a_rate_is_the_amount_over_the_exposure_and_not_the_mean_ratio():
    model = counted(ONE_LEAF, [0, 1, 1], [1, 0, 2], exposure=[0.5, 1.5, 2])
    [answer] = model.explain([{"x": 0, "exposure": 0.5}])
    assert (answer["value"], answer["expected"]) == pytest.approx((0.75, 0.375))


def test_a_leaf_without_events_has_a_rate_above_zero():
    model = counted(SPLIT, [0, 0, 1, 1], [0, 0, 2, 4], exposure=[4, 6, 3, 7])
    assert model.predict([{"x": 0}]) == pytest.approx([0.075])


def test_a_row_with_neither_event_nor_exposure_adds_nothing():
    model = counted(ONE_LEAF, [0, 1, 1, 0], [1, 0, 2, 0], exposure=[0.5, 1.5, 2, 0])
    root = model.describe()["tree"]["root"]
    assert (root["n"], root["value"]) == (3, pytest.approx(0.75))


@pytest.mark.parametrize(
    ("y", "exposure", "cause"),
    [
        ([1, 3, 2], [1, 0, 2], "'exposure' is 0 in data row 2"),
        ([1, 3, 2], [1, 1, -2], "'exposure' is negative in data row 3"),
        ([-1, 3, 2], [1, 1, 2], "'target' is negative in data row 1"),
    ],
)
def test_an_impossible_row_is_refused_by_its_number(y, exposure, cause):
    with pytest.raises(ValueError, match=cause):
        counted(ONE_LEAF, [0, 1, 1], y, exposure=exposure)


def one_curve(times, events):
    X = pd.DataFrame({"x": np.arange(len(times)) % 2})
    return MCTreeSurvival(horizon=2).with_tree(ONE_LEAF, X, followed(times, events))


@pytest.mark.parametrize(
    ("times", "events", "survival", "median"),
    [
        ([2, 4, 6, 8], [1, 0, 1, 0], {1: 1, 2: 0.75, 6: 0.375, 8: 0.375, 10: np.nan}, 6),
        ([3, 3, 3, 5, 7], [1, 1, 0, 1, 0], {3: 0.6, 5: 0.3}, 5),
        ([0, 0, 2, 4], [1, 0, 1, 0], {0: 0.75, 2: 0.375}, 2),
        ([1, 3, 4, 5], [1, 0, 0, 0], {2: 0.75}, None),
    ],
)
def test_a_curve_with_ties_time_zero_and_an_end(times, events, survival, median):
    model = one_curve(times, events)
    [curve], [answer] = model.predict_survival_function([{"x": 0}]), model.explain([{"x": 0}])
    assert {time: curve(time) for time in survival} == pytest.approx(survival, nan_ok=True)
    assert (answer["median"], answer["risk"]) == (median, pytest.approx(1 - curve(2)))


def test_a_negative_time_is_refused_by_its_row():
    with pytest.raises(ValueError, match="'months' is negative in data row 2"):
        one_curve([2, -4, 6], [1, 0, 1])
