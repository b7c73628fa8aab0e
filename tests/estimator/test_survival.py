import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV

from mctree import MCTreeSurvival
from tests.outcomes.kinds import split_target
from tests.support.outcomes import relapses

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"iterations": 30, "teacher": "off", "max_leaves": 8, "horizon": 24}
X, Y = split_target(relapses())


@pytest.fixture(scope="module")
def fitted():
    return MCTreeSurvival(**QUICK).fit(X, Y)


@pytest.mark.parametrize("weighted", [False, True])
def test_curves_risks_and_medians_equal_scipys(weighted):
    weights = 1 + weighted * (np.arange(len(Y)) % 3)
    model = MCTreeSurvival(**QUICK).fit(X, Y, weights * 0.7)
    leaf_ids, curves = model.apply(X), model.predict_survival_function(X)
    assert model.n_leaves_ > 1
    for leaf_id, row in zip(*np.unique(leaf_ids, return_index=True), strict=True):
        y = np.repeat(Y, weights * (leaf_ids == leaf_id))
        right = stats.ecdf(stats.CensoredData.right_censored(y["months"], ~y["status"])).sf
        assert curves[row](right.quantiles) == pytest.approx(right.probabilities)
        [answer] = model.explain(X[row : row + 1])
        assert answer["risk"] == pytest.approx(1 - right.evaluate(24))
        assert answer["median"] == min(right.quantiles[right.probabilities <= 0.5], default=None)
        if not weighted:
            ends = right.confidence_interval(method="log-log")
            interval = 1 - ends.high.evaluate(24), 1 - ends.low.evaluate(24)
            assert (answer["low"], answer["high"]) == pytest.approx(interval)


def test_curves_come_as_an_array_too(fitted):
    curves = fitted.predict_survival_function(X[:9])
    array = fitted.predict_survival_function(X[:9], return_array=True)
    np.testing.assert_array_equal(array, [curve(fitted.unique_times_) for curve in curves])


def test_risks_pool_the_leaves_into_groups_that_a_pickle_keeps(fitted):
    pooled = pickle.loads(pickle.dumps(fitted.with_threshold([0.2, 0.6])))
    answers = pooled.explain(X)
    assert [a["group"] for a in answers] == [
        1 + (a["risk"] >= 0.2) + (a["risk"] >= 0.6) for a in answers
    ]
    assert {answer["group"] for answer in answers} == {1, 2, 3}
    assert pooled.with_leaves(8).explain(X[:5]) == fitted.explain(X[:5])


def test_a_grid_search_scores_by_concordance(fitted):
    search = GridSearchCV(MCTreeSurvival(**QUICK), {"max_leaves": [1, 3]}, cv=2).fit(X, Y)
    assert search.cv_results_["mean_test_score"][0] == 0.5 < 0.7 < search.best_score_
    assert fitted.score(X, Y) == pytest.approx(fitted.describe()["metrics"]["train"]["concordance"])


def test_y_may_be_a_frame_but_its_event_is_never_guessed_or_tested(fitted):
    y = pd.DataFrame(Y)
    assert MCTreeSurvival(**QUICK).fit(X, y).export() == fitted.export()
    for wrong in (y["months"], y.assign(status=y["status"] + 1), y[["months", "status"]]):
        with pytest.raises(ValueError, match="as booleans"):
            MCTreeSurvival().fit(X, wrong)
    with pytest.raises(ValueError, match="'months' of y"):
        MCTreeSurvival().fit(X.assign(months=y["months"]), y)
