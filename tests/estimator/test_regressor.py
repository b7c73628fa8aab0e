import pickle
import pickletools

import numpy as np
import pytest
import sklearn
from sklearn.metrics import d2_tweedie_score, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from mctree import MCTreeClassifier, MCTreeRegressor, from_sklearn
from tests.outcomes.kinds import split_target
from tests.support.outcomes import claims, houses

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"iterations": 30, "teacher": "off", "max_leaves": 8}
HOUSES, PRICES = split_target(houses())
POLICIES, CLAIMS = split_target(claims())
RISKS, YEARS = POLICIES.drop(columns="years"), POLICIES["years"]


@pytest.fixture(scope="module")
def tariff():
    return MCTreeRegressor(**QUICK).fit(RISKS, CLAIMS, exposure=YEARS)


@pytest.mark.slow
@pytest.mark.parametrize("objective", [None, "poisson"])
def test_scikit_learns_checks(objective):
    model = MCTreeRegressor(objective=objective, **QUICK | {"iterations": 8})
    results = check_estimator(model, on_skip=None, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    # A weight says how much a row matters, not how often it was seen.
    assert failed.keys() == {"check_sample_weight_equivalence_on_dense_data"}, failed


def test_the_estimator_says_what_the_target_is_whatever_it_looks_like():
    rooms, quarters = HOUSES["area"] // 10, HOUSES["area"] // 50
    assert len(MCTreeClassifier(**QUICK).fit(HOUSES, rooms).classes_) == 16
    assert MCTreeRegressor(**QUICK).fit(HOUSES, quarters).options_["outcome"] == "number"
    with pytest.raises(ValueError, match="objective"):
        MCTreeClassifier(objective="squared_error").fit(HOUSES, quarters)
    with pytest.raises(ValueError, match="objective"):
        MCTreeRegressor(objective="accuracy").fit(HOUSES, quarters)


def test_every_way_to_give_the_exposure_learns_one_tariff_that_never_tests_it(tariff):
    assert tariff.options_["objective"] == "poisson"
    for model in (
        MCTreeRegressor(exposure_column="years", **QUICK).fit(POLICIES, CLAIMS),
        MCTreeRegressor(**QUICK).fit(POLICIES, CLAIMS, exposure=YEARS),
    ):
        assert model.export() == tariff.export()
        assert model.options_["exposure_column"] == "years"
        assert model.predict(RISKS).tolist() == tariff.predict(RISKS).tolist()


def test_the_score_is_r2_or_the_deviance_explained(tariff):
    weights = np.arange(len(PRICES)) % 3
    model = MCTreeRegressor(**QUICK).fit(HOUSES, PRICES)
    right = r2_score(PRICES, model.predict(HOUSES), sample_weight=weights)
    assert model.score(HOUSES, PRICES, weights) == pytest.approx(right)
    right = d2_tweedie_score(CLAIMS / YEARS, tariff.predict(RISKS), sample_weight=YEARS, power=1)
    assert tariff.score(RISKS, CLAIMS, exposure=YEARS) == pytest.approx(right)


def test_a_grid_search_scores_with_the_exposure():
    grid = {"max_leaves": [1, 3]}
    named = GridSearchCV(MCTreeRegressor(exposure_column="years", **QUICK), grid, cv=2)
    with sklearn.config_context(enable_metadata_routing=True):
        model = MCTreeRegressor(**QUICK).set_fit_request(exposure=True)
        routed = GridSearchCV(model.set_score_request(exposure=True), grid, cv=2)
        routed.fit(RISKS, CLAIMS, exposure=YEARS)
    assert named.fit(POLICIES, CLAIMS).best_score_ == routed.best_score_ > 0.3


def test_an_exposure_is_never_assumed_or_ignored(tariff):
    plain = MCTreeRegressor(**QUICK).fit(RISKS, CLAIMS)
    for cause, call in {
        "cannot be scored without it": lambda: tariff.score(RISKS, CLAIMS),
        "fitted with one": lambda: tariff.evaluate(RISKS, CLAIMS),
        "fitted without one": lambda: plain.evaluate(RISKS, CLAIMS, exposure=YEARS),
        "needs the outcome count": lambda: MCTreeRegressor(objective="squared_error").fit(
            RISKS, CLAIMS, exposure=YEARS
        ),
        "gives other exposures": lambda: MCTreeRegressor(exposure_column="years").fit(
            POLICIES, CLAIMS, exposure=YEARS * 2
        ),
    }.items():
        with pytest.raises(ValueError, match=cause):
            call()


def test_evidence_takes_the_exposure(tariff):
    X, y = split_target(claims(seed=1))
    years = X.pop("years").to_numpy()
    found = tariff.evaluate(X, y, exposure=years, by="region", against=tariff.with_leaves(1))
    assert found["metrics"]["d2"] == pytest.approx(tariff.score(X, y, exposure=years))
    folds = tariff.cross_validate(RISKS, CLAIMS, exposure=YEARS, folds=2)
    assert "Cross-validation" in tariff.report(X, y, exposure=years, cross_validation=folds)


def test_what_needs_classes_is_refused_by_name(tariff):
    for name, call in {
        "reasons_for": lambda: tariff.explain(RISKS[:1], reasons_for=1),
        "class": lambda: tariff.export("sql", class_=1),
        "threshold": lambda: tariff.with_tree({"root": {}}, RISKS, CLAIMS, threshold=0.5),
        "method": lambda: MCTreeRegressor(method="c45").fit(HOUSES, PRICES),
    }.items():
        with pytest.raises(ValueError, match=name):
            call()


def test_a_scikit_learn_regression_tree_predicts_the_same_here():
    X = HOUSES[["area", "age"]]
    theirs = DecisionTreeRegressor(max_leaf_nodes=9, min_samples_leaf=15, random_state=0)
    ours = MCTreeRegressor().with_tree(from_sklearn(theirs.fit(X, PRICES)), X, PRICES)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


def test_a_pickle_names_no_inner_class(tariff):
    words = {
        word for _, word, _ in pickletools.genops(pickle.dumps(tariff)) if isinstance(word, str)
    }
    assert {word for word in words if word.startswith("mctree")} == {"mctree.estimator"}
