import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import mctree
from mctree.editing import own_tree
from mctree.errors import Invalid
from mctree.model.predictor import Predictor
from mctree.options import JobOptions
from mctree.problems import build_problem
from mctree.tables import Binder, ReadOptions, read_frame
from tests.tables.samples import LIMITS

LABELS = (np.array(["no", "yes"]), np.array([3, 1, 2]), np.array([False, True]))


def brought_in(estimator, X, y, **arguments):
    """Gives a function from new rows to their leaf ids and labels."""
    options = JobOptions(target="y", test_fraction=0).resolved()
    problem, _ = build_problem(read_frame(X, y, target="y", options=ReadOptions()), options, LIMITS)
    given = json.loads(json.dumps(mctree.from_sklearn(estimator, **arguments), allow_nan=False))
    predictor = Predictor(own_tree(given, problem, options), problem.schema)

    def predict(new):
        served = predictor.predict(Binder(problem.schema).frame(new).rows, explain=False)
        return [p["leaf_id"] for p in served], [p["label"] for p in served]

    return predict


def edge_rows(rng, estimator, X):
    """For each split, rows that reach it, with values on and beside all that could be its edge."""
    arrays, reached = estimator.tree_, estimator.decision_path(X).toarray()
    rows = []
    for node in np.flatnonzero(arrays.children_left >= 0):
        cut = arrays.threshold[node] if np.isfinite(arrays.threshold[node]) else 1e30
        singles = [np.nextafter(np.float32(cut), np.float32(to)) for to in (-np.inf, cut, np.inf)]
        points = np.array([cut, *singles], dtype=np.float64)
        points = np.append(points, (points[1:3] + points[2:4]) / 2)
        for value in [
            np.nan,
            *points,
            *np.nextafter(points, np.inf),
            *np.nextafter(points, -np.inf),
        ]:
            rows.append(X[rng.choice(np.flatnonzero(reached[:, node]))].copy())
            rows[-1][arrays.feature[node]] = value
    return np.array(rows)


@pytest.mark.parametrize("seed", range(12))
def test_every_row_is_routed_as_scikit_learn_routes_it(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 5)) * [1, 1e-4, 1e9, 3, 1]
    X[:, 0], X[:, 3] = X[:, 0] > 0, X[:, 3].round()
    X[:, :2][rng.random((300, 2)) < 0.2] = np.nan
    labels = LABELS[seed % 3]
    y = np.where(np.isnan(X[:, 0]), labels[0], rng.choice(labels, 300))
    kind = ExtraTreeClassifier if seed % 4 == 3 else DecisionTreeClassifier
    limit = {"max_leaf_nodes": 30} if seed % 2 else {"max_depth": 6}
    estimator = kind(random_state=seed, class_weight="balanced", **limit).fit(X, y)
    assert kind is ExtraTreeClassifier or np.isinf(estimator.tree_.threshold).any()

    new = edge_rows(rng, estimator, X)
    leaf_ids, served = brought_in(estimator, X, y)(new)
    theirs = estimator.apply(new).tolist()
    assert len(set(zip(leaf_ids, theirs, strict=True))) == len(set(leaf_ids)) == len(set(theirs))
    assert served == estimator.predict(new).tolist()


def test_a_frame_brings_its_names_and_codes_become_categories():
    rng = np.random.default_rng(0)
    jobs = ["clerk", "driver", "nurse"]
    X = pd.DataFrame({"job": rng.choice(jobs, 200), "smokes": rng.random(200) < 0.5})
    y = np.where((X["job"] == "driver") & X["smokes"], "bad", "good")
    coded = X.assign(job=X["job"].map(jobs.index))
    estimator = DecisionTreeClassifier(random_state=0).fit(coded, y)
    predict = brought_in(estimator, X, y, categories={"job": jobs, "smokes": [False, True]})
    assert predict(X)[1] == y.tolist()


def test_names_can_be_given_and_labels_left_to_the_job():
    estimator = DecisionTreeClassifier().fit([[1], [3]], [0, 1])
    root = mctree.from_sklearn(estimator, ["age"], keep_labels=False)["root"]
    assert (root["test"]["feature"], root["yes"], root["no"]) == ("age", {}, {})
    assert root["test"]["threshold"] == pytest.approx(2)


def test_what_is_no_fitted_tree_is_refused_with_the_cause():
    fitted = DecisionTreeClassifier().fit([[1], [3]], [0, 1])
    with pytest.raises(NotFittedError):
        mctree.from_sklearn(DecisionTreeClassifier())
    with pytest.raises(Invalid, match="not a DummyRegressor"):
        mctree.from_sklearn(DummyRegressor().fit([[1], [3]], [0, 1]))
    with pytest.raises(Invalid, match="2 targets"):
        mctree.from_sklearn(DecisionTreeClassifier().fit([[1], [3]], [[0, 1], [1, 0]]))
    with pytest.raises(Invalid, match="feature_names has 2"):
        mctree.from_sklearn(fitted, ["a", "b"])
    with pytest.raises(Invalid, match="no column 'jobs'"):
        mctree.from_sklearn(fitted, ["job"], categories={"jobs": ["a", "b"]})
