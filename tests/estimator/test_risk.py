import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier

from mctree import MCTreeClassifier, from_sklearn
from mctree.errors import Invalid
from tests.support.jobs import patients

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"iterations": 60, "teacher": "off", "objective": "log_loss", "max_leaves": 12}


def table(seed, n_rows=600):
    X = pd.DataFrame(patients(n_rows, seed))
    return X, X.pop("outcome").replace("ill", "well")


(X, Y), (NEW_X, NEW_Y) = table(0), table(1)
AGE_RULE = {"test": {"feature": "age", "op": "<", "threshold": 60}, "yes": {}, "no": {}}


@pytest.fixture(scope="module")
def fitted():
    return MCTreeClassifier(**QUICK).fit(X, Y)


def risks(model, rows):
    return model.predict_proba(rows)[:, list(model.classes_).index(model.positive_class_)]


def test_the_event_is_the_rarer_class_unless_it_is_named(fitted):
    assert fitted.positive_class_ == "critical"
    numbers = (Y == "well").astype(np.int8).to_numpy()
    named = MCTreeClassifier(positive_class=numbers.max(), **QUICK).fit(X, numbers)
    assert named.positive_class_ == 1
    with pytest.raises(ValueError, match="Did you mean 'critical'"):
        MCTreeClassifier(positive_class="critcal").fit(X, Y)


def test_leaves_risks_and_the_risk_table_agree(fitted):
    leaves = fitted.apply(X)
    for row in fitted.risk_table_:
        here = leaves == row["leaf_id"]
        assert (row["train"]["n"], row["train"]["events"]) == (
            here.sum(),
            Y[here].eq("critical").sum(),
        )
        assert set(risks(fitted, X)[here]) == {row["probability"]}
    assert len(fitted.risk_table_) == fitted.n_leaves_ > 3


def test_importances_follow_the_columns_of_x():
    model = MCTreeClassifier(ignore=["dose"], **QUICK).fit(X[["dose", "smoker", "age"]], Y)
    dose, smoker, age = model.feature_importances_
    assert dose == 0 <= smoker < 0.2 < age
    assert smoker + age == pytest.approx(1)


def test_a_recall_floor_is_kept():
    model = MCTreeClassifier(
        positive_class="critical", min_recall=0.9, iterations=60, teacher="off"
    ).fit(X, Y)
    assert metrics.recall_score(Y, model.predict(X), pos_label="critical") >= 0.9
    assert metrics.recall_score(NEW_Y, model.predict(NEW_X), pos_label="well") > 0.5


def test_an_ordered_categorical_brings_levels_that_may_be_monotone():
    bands = pd.cut(X["age"], [0, 40, 60, 75, 99], labels=["young", "middle", "old", "eldest"])
    banded = X[["ward"]].assign(band=bands)
    model = MCTreeClassifier(
        positive_class="critical", features={"band": {"monotone": "increasing"}}, **QUICK
    ).fit(banded, Y)
    [band] = [column for column in model.describe()["columns"] if column["name"] == "band"]
    assert (band["ordered"], band["categories"]) == (True, ["young", "middle", "old", "eldest"])
    rising = risks(model, [{"ward": "east", "band": level} for level in band["categories"]])
    assert sorted(rising) == list(rising) and rising[0] < rising[-1]


@pytest.mark.parametrize("ordered_by", ["the frame", "the job"])
def test_a_breakdown_follows_a_scales_order(ordered_by):
    levels = ["young", "middle", "old"]
    bands = pd.cut(X["age"], [0, 30, 45, 99], labels=levels)
    model, banded = MCTreeClassifier(**QUICK, ignore=["band"]), X.assign(band=bands)
    if ordered_by == "the job":
        model = MCTreeClassifier(**QUICK, features={"band": {"levels": levels}})
        banded = X.assign(band=bands.astype(str))
    groups = model.fit(banded, Y).evaluate(banded, Y, by="band", include_training_rows=True)[
        "groups"
    ]
    assert [(group["value"], group["n"]) for group in groups] == [
        (level, (bands == level).sum()) for level in levels
    ]


def test_a_breakdown_puts_a_level_that_training_lacked_last():
    options = {"features": {"pain": {"levels": ["none", "mild"]}}}
    model = MCTreeClassifier(**QUICK, **options).fit(X.assign(pain=["mild", "none"] * 300), Y)
    new = NEW_X.assign(pain=["acute", "mild", "mild", "none"] * 150)
    groups = model.evaluate(new, NEW_Y, by="pain")["groups"]
    sizes = [(group["value"], group["n"]) for group in groups]
    assert sizes == [("none", 150), ("mild", 300), ("acute", 150)]


def test_sample_weight_is_the_weight_column(fitted):
    weights = np.where(Y == "critical", 1, 4)
    weighted = MCTreeClassifier(**QUICK).fit(X, Y, weights)
    by_column = MCTreeClassifier(weight_column="w", **QUICK).fit(X.assign(w=2.5 * weights), Y)
    assert by_column.predict_proba(X).tolist() == weighted.predict_proba(X).tolist()
    assert by_column.predict(X.assign(w=1)).tolist() == weighted.predict(X).tolist()
    rate = np.average(Y == "critical", weights=weights)
    assert np.average(risks(weighted, X), weights=weights) == pytest.approx(rate, rel=0.2)
    assert MCTreeClassifier(**QUICK).fit(X, Y, np.full(len(Y), 7)).export() == fitted.export()


@pytest.mark.parametrize(
    ("weights", "options", "cause"),
    [
        (np.arange(600) - 1, {}, "one is -1"),
        (np.zeros(600), {}, "Every weight is zero"),
        (np.full(600, np.nan), {}, "NaN"),
        (np.arange(5), {}, "inconsistent numbers"),
        (np.arange(600), {"method": "c45"}, "Method c45 does not use it"),
        (np.arange(600), {"weight_column": "pulse"}, "Drop one"),
    ],
)
def test_bad_weights_are_refused_with_the_cause(weights, options, cause):
    with pytest.raises(ValueError, match=cause):
        MCTreeClassifier(**options).fit(X, Y, weights)


def test_reasons_may_argue_for_another_class(fitted):
    record = [{"age": 20, "ward": "east", "dose": 6}]
    [usual], [adverse] = fitted.explain(record), fitted.explain(record, reasons_for="critical")
    assert usual["label"] == adverse["label"] == "well"
    assert usual["reasons"] != adverse["reasons"]


def test_a_cut_off_relabels_a_copy_and_survives_a_pickle(fitted):
    with pytest.raises(Invalid, match="positive_class: A threshold needs it"):
        fitted.with_threshold(0.05)
    other = fitted.with_threshold(0.7, positive_class="well")
    assert other.positive_class_ == other.options_["positive_class"] == "well"
    assert (other.predict(X) == "well").tolist() == (1 - risks(fitted, X) >= 0.7).tolist()
    before, cut = fitted.predict(X).tolist(), fitted.with_threshold(0.05, positive_class="critical")
    opened = pickle.loads(pickle.dumps(cut))
    assert (opened.predict(X) == "critical").tolist() == (risks(fitted, X) >= 0.05).tolist()
    assert (opened.describe()["origin"], opened.describe()["threshold"]) == ("user", 0.05)
    assert fitted.predict(X).tolist() == before != cut.predict(X).tolist()
    assert opened.with_leaves(64).predict(X).tolist() == before


def test_a_tree_of_ones_own_is_counted_without_a_search():
    model = MCTreeClassifier(min_leaf_rows=500, positive_class="critical")
    own = model.with_tree(AGE_RULE, X, Y, threshold=0.2)
    assert own.predict(X).tolist() == np.where(X["age"] < 60, "well", "critical").tolist()
    assert own.describe()["rules"][0]["counts"] == Y[X["age"] < 60].value_counts().to_dict()
    assert "breaks_min_leaf_rows" in [warning["code"] for warning in own.describe()["warnings"]]
    with pytest.raises(ValueError, match="Call fit"):
        own.with_leaves(2)


def test_a_scikit_learn_tree_routes_as_it_did():
    numbers = X[["age", "dose", "pulse"]]
    theirs = DecisionTreeClassifier(max_depth=4, random_state=0).fit(numbers, Y)
    ours = MCTreeClassifier().with_tree(from_sklearn(theirs), numbers, Y)
    new = NEW_X[numbers.columns]
    assert ours.predict(new).tolist() == theirs.predict(new).tolist()
    assert ours.apply(new).tolist() == theirs.apply(new).tolist()


def test_a_start_tree_is_the_top_of_every_size():
    model = MCTreeClassifier(start_tree=AGE_RULE, **QUICK).fit(X, Y)
    for size in (tree["n_leaves"] for tree in model.frontier_):
        sized = model.with_leaves(size, largest=True)
        assert sized.n_leaves_ == size
        assert sized.describe()["tree"]["root"]["test"]["threshold"] == 60
    assert model.frontier_[0]["n_leaves"] == 2 < model.n_leaves_


@pytest.mark.parametrize("weights", [None, np.arange(600) % 5], ids=["plain", "weighted"])
def test_evaluation_scores_what_is_predicted(fitted, weights):
    small, sexes = fitted.with_leaves(2), np.resize(["f", "m", "f"], 600)
    found = fitted.evaluate(NEW_X.assign(sex=sexes), NEW_Y, weights, by="sex", against=small)
    auc, small_auc = (
        metrics.roc_auc_score(NEW_Y == "critical", risks(model, NEW_X), sample_weight=weights)
        for model in (fitted, small)
    )
    assert found["metrics"]["auc"] == pytest.approx(auc)
    assert found["difference"]["auc"]["value"] == pytest.approx(auc - small_auc)
    sizes = {"f": 400, "m": 200} if weights is None else {"f": 320, "m": 160}  # 0 is no case
    assert {group["value"]: group["n"] for group in found["groups"]} == sizes


def test_drift_is_seen_without_outcomes(fitted):
    same, older = (fitted.evaluate(NEW_X.assign(age=NEW_X["age"] + years)) for years in (0, 30))
    assert same["metrics"] is None
    assert same["psi"] < 0.1 < older["psi"]


def test_rows_without_names_are_evaluated_by_position(fitted):
    named = fitted.evaluate(NEW_X, NEW_Y)
    assert fitted.evaluate(NEW_X.to_numpy(), NEW_Y)["metrics"] == named["metrics"]
    unnamed = MCTreeClassifier(**QUICK).fit(X.to_numpy(), Y)
    assert unnamed.evaluate(NEW_X, NEW_Y)["metrics"] == named["metrics"]


def test_the_report_holds_cross_validation_and_a_breakdown(fitted):
    folded = fitted.cross_validate(X, Y, folds=3)
    auc = folded["recommended"]["metrics"]["auc"]
    assert auc["low"] < fitted.evaluate(NEW_X, NEW_Y)["metrics"]["auc"] < auc["high"]
    plain = fitted.report()
    full = fitted.report(NEW_X, NEW_Y, by="smoker", cross_validation=folded, name="<b>wards")
    assert "&lt;b&gt;wards" in full and "<svg" in plain
    assert f"{auc['mean']:.3f}" in full and full.count("<table") > plain.count("<table")
    with pytest.raises(ValueError, match="Pass X"):
        fitted.report(by="smoker")
    with pytest.raises(ValueError, match="folds"):
        fitted.cross_validate(X, Y, folds=1)


def test_exports_take_their_options(fitted):
    sql = fitted.export("sql", output="probability", dialect="mysql", class_=fitted.classes_[0])
    assert "`age`" in sql and repr(fitted.risk_table_[0]["probability"]) in sql
    assert isinstance(fitted.export("onnx"), bytes)


@pytest.mark.parametrize("rows", [X, X.to_numpy(), X[["age", "dose"]].fillna(0).to_numpy()])
def test_of_its_own_table_only_the_held_out_rows_are_scored(rows):
    model = pickle.loads(pickle.dumps(MCTreeClassifier(test_fraction=0.25, **QUICK).fit(rows, Y)))
    found = model.evaluate(rows, Y)
    assert (found["n"], found["n_left_out"]) == (150, 450)
    assert found["metrics"]["confusion"] == model.describe()["metrics"]["test"]["confusion"]
    assert model.evaluate(rows, Y, include_training_rows=True)["n"] == 600


def test_rows_that_either_classifier_learned_from_are_refused(fitted):
    other = fitted.with_tree(AGE_RULE, NEW_X, NEW_Y)
    for asked in (X, Y, None), (NEW_X, NEW_Y, other):
        with pytest.raises(ValueError, match="include_training_rows"):
            fitted.evaluate(*asked[:2], against=asked[2])
    assert "600 rows that the tree learned from" in fitted.report(X, Y, include_training_rows=True)
    assert fitted.evaluate(X)["psi"] == 0


def test_the_intervals_of_test_rows_go_by_groups():
    visits = X[:150].assign(person=range(150)).loc[np.repeat(range(150), 8)]
    labels = Y[:150].repeat(8)
    model = MCTreeClassifier(group_column="person", test_fraction=0.4, **QUICK).fit(visits, labels)
    for held in model, pickle.loads(pickle.dumps(model)).with_leaves(2):
        test = held.describe()["metrics"]["test"]
        people = sum(test["confusion"]["well"].values()) // 8
        by_people = stats.binomtest(round(test["specificity"] * people), people)
        expected = list(by_people.proportion_ci(method="wilson"))
        assert test["intervals"]["specificity"] == pytest.approx(expected, abs=0.01)
