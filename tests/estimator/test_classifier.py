import pickle
import pickletools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

from mctree import MCTreeClassifier
from tests.support.jobs import patients

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"iterations": 100, "teacher": "off"}
TABLE = pd.DataFrame(patients())
X, Y = TABLE.drop(columns="outcome"), TABLE["outcome"]


@pytest.fixture(scope="module")
def fitted():
    return MCTreeClassifier(**QUICK).fit(X, Y)


def failed_checks(**options):
    results = check_estimator(MCTreeClassifier(**options), on_skip=None, on_fail=None)
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


def test_scikit_learns_checks():
    # A weight says how much a row matters, not how often it was seen, so smoothing differs.
    assert failed_checks(**QUICK).keys() == {"check_sample_weight_equivalence_on_dense_data"}


@pytest.mark.slow
def test_another_method_fails_scikit_learns_checks_only_by_refusing_weights():
    for error in failed_checks(method="greedy").values():
        assert "Method greedy does not use it" in str(error.__cause__ or error)


def test_column_names_are_checked_as_scikit_learn_checks_them():
    check_dataframe_column_names_consistency("MCTreeClassifier", MCTreeClassifier(**QUICK))


def test_it_learns_from_text_and_gaps(fitted):
    fresh = pd.DataFrame(patients(seed=1))
    assert X["dose"].isna().any()
    assert fitted.score(fresh[X.columns], fresh["outcome"]) > 0.6 > (Y.mode()[0] == Y).mean()
    assert "ward" in [column["name"] for column in fitted.describe()["columns"]]


def test_explanations_match_predictions(fitted):
    explained = fitted.explain(X, counterfactuals=True)
    assert [e["label"] for e in explained] == fitted.predict(X).tolist()
    rates = [[e["probabilities"][label] for label in fitted.classes_] for e in explained]
    assert rates == fitted.predict_proba(X).tolist()
    assert explained[0]["text"].startswith(f"Predicted {explained[0]['label']} because")
    assert explained[0]["counterfactuals"]


def test_dicts_bind_by_name(fitted):
    [explained] = fitted.explain([{"ward": "east", "age": 80, "dose": 4, "puls": 70}])
    assert "unknown_field" in [warning["code"] for warning in explained["warnings"]]
    records = X.to_dict("records")
    assert fitted.predict(records).tolist() == fitted.predict(X).tolist()
    assert MCTreeClassifier(**QUICK).fit(records, Y).export() == fitted.export()


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas], ids=["polars", "arrow"])
def test_other_frames_keep_their_names(fitted, convert):
    frame = convert(X)
    model = MCTreeClassifier(**QUICK).fit(frame, Y.to_numpy())
    assert model.export() == fitted.export().replace("outcome", "target")
    assert model.predict(frame).tolist() == fitted.predict(frame).tolist()
    ours = model.evaluate(frame, Y, include_training_rows=True)
    assert ours["metrics"] == fitted.evaluate(X, Y, include_training_rows=True)["metrics"]


def test_named_and_unnamed_columns_mix_by_position(fitted):
    assert fitted.predict(X.to_numpy()).tolist() == fitted.predict(X).tolist()
    unnamed = MCTreeClassifier(**QUICK).fit(X.to_numpy(), Y)
    assert unnamed.predict(X).tolist() == unnamed.predict(X.to_numpy()).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        (" <=50K", " >50K"),
        ("A", "a"),
        ("NA", "?"),
        ("b", "C"),
        ("10", "9"),
        (True, False),
        (-1.0, 3.0),
        (7, -2),
    ],
)
def test_labels_come_back_as_given_and_columns_follow_classes(labels):
    y = np.where(X["age"] < 40, *labels)
    model = MCTreeClassifier(**QUICK).fit(X, y)
    assert model.predict(X).dtype == y.dtype
    assert model.predict(X).tolist() == y.tolist()
    assert model.classes_.tolist() == sorted(labels)
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y.tolist()


def test_with_leaves_gives_the_best_small_tree_and_leaves_the_original(fitted):
    before = fitted.export()
    small = fitted.with_leaves(3)
    best = max((t for t in fitted.frontier_ if t["n_leaves"] <= 3), key=lambda t: t["score"])
    assert small.n_leaves_ == best["n_leaves"] == len(small.describe()["rules"]) < fitted.n_leaves_
    assert small.score(X, Y) == pytest.approx(best["metrics"]["train"]["accuracy"])
    assert small.with_leaves(64).export() == fitted.export() == before
    with pytest.raises(ValueError, match="at most 0 leaves"):
        fitted.with_leaves(0)
    with pytest.raises(NotFittedError):
        MCTreeClassifier().with_leaves(3)


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), MCTreeClassifier(**QUICK))
    grid = {"mctreeclassifier__max_leaves": np.array([1, 6])}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X[["age", "dose"]], Y)
    assert search.best_params_ == {"mctreeclassifier__max_leaves": 6}


def test_a_column_that_is_left_out_is_warned_of_and_can_be_kept():
    numbered = X.assign(patient_id=range(len(X)))
    with pytest.warns(UserWarning, match="'patient_id' looks like an identifier"):
        model = MCTreeClassifier(method="c45").fit(numbered, Y)
    assert [warning["column"] for warning in model.warnings_] == ["patient_id"]
    assert model.set_params(kinds={"patient_id": "numeric"}).fit(numbered, Y).warnings_ == []


def test_a_bad_parameter_is_named():
    with pytest.raises(ValueError, match="max_leaves"):
        MCTreeClassifier(max_leaves=0).fit(X, Y)
    with pytest.raises(ValueError, match="Did you mean 'age'"):
        MCTreeClassifier(ignore=["agee"]).fit(X, Y)


def test_a_pickle_keeps_every_tree_and_names_no_inner_class(fitted):
    packed = pickle.dumps(fitted.with_leaves(3))
    words = {argument for _, argument, _ in pickletools.genops(packed) if isinstance(argument, str)}
    assert {word for word in words if word.startswith("mctree")} == {"mctree.estimator"}
    opened = pickle.loads(packed)
    assert opened.explain(X) == fitted.with_leaves(3).explain(X)
    assert opened.with_leaves(64).explain(X) == fitted.explain(X)
