"""The classifier treats people, copies, counts and the event as a job does."""

import numpy as np
import pandas as pd
import pytest

from mctree import MCTreeClassifier
from mctree.errors import Invalid
from tests.tables.test_repeats import CELLS, REPEATS, noise

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RISK = {"objective": "log_loss", "iterations": 20, "teacher": "off"}


@pytest.mark.slow
@pytest.mark.parametrize("repeat", ["visits", "numbered", "oversampled"])
def test_a_large_tree_of_noise_is_tested_and_cross_validated_at_chance(repeat):
    X = REPEATS[repeat](noise(rng := np.random.default_rng(0), 400), rng)
    y, model = X.pop("y"), MCTreeClassifier(method="c45", max_leaves=128, test_fraction=0.4)
    assert model.fit(X, y).frontier_[-1]["metrics"]["test"]["auc"] == pytest.approx(0.5, abs=0.12)
    folds = model.set_params(test_fraction=0).cross_validate(X, y, folds=3)
    assert folds["recommended"]["metrics"]["auc"]["mean"] == pytest.approx(0.5, abs=0.08)


def test_counts_give_the_risk_of_their_cases_and_are_refused_as_weights():
    X, y = CELLS.drop(columns="y"), CELLS["y"]
    model = MCTreeClassifier(count_column="loans", **RISK).fit(X, y)
    risks = model.predict_proba(pd.DataFrame({"grade": ["A", "C"]}))[:, 0]
    np.testing.assert_allclose(risks, [4 / 500, 24 / 200], atol=0.015)
    assert (model.options_["positive_class"], model.options_["min_leaf_rows"]) == ("bad", 20)
    with pytest.raises(Invalid, match="count_column"):
        MCTreeClassifier(**RISK).fit(X[["grade"]], y, sample_weight=X["loans"])


def test_a_recall_floor_needs_a_named_event():
    X = noise(np.random.default_rng(0))
    with pytest.raises(Invalid, match="positive_class: min_recall needs it"):
        MCTreeClassifier(min_recall=0.9).fit(X.drop(columns="y"), X["y"])
