"""A scikit-learn tree in the form that a job takes as `tree` or `start_tree`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted

from mctree.errors import Invalid, suggest
from mctree.model.explain.structure import TREE_JSON_FORMAT

_NO_CHILD = -1

DecisionTree: TypeAlias = DecisionTreeClassifier | DecisionTreeRegressor


def from_sklearn(
    estimator: DecisionTree,
    feature_names: Sequence[str] | None = None,
    *,
    categories: Mapping[str, Sequence[Any]] | None = None,
    keep_labels: bool = True,
) -> dict[str, Any]:
    """A fitted decision tree as JSON that routes every value, and NaN, as it does.

    - `feature_names`: the columns, in order. The default is those that it was fitted with, or
      x0, x1, ... for an array, as mctree's estimators name them.
    - `categories`: for a column that mctree reads as categorical, the categories that the codes
      0, 1, ... stood for. For a column of booleans, [False, True].
    - `keep_labels`: without it, the job labels the leaves by its own objective. A regression
      tree gives only its tests, since a leaf's value always comes from the job's rows.
    """
    if not isinstance(estimator, DecisionTree):
        raise Invalid(
            "from_sklearn takes a DecisionTreeClassifier or a DecisionTreeRegressor, not a "
            f"{type(estimator).__name__}. "
            "Of a search, give its best_estimator_; of a pipeline, its last step."
        )
    check_is_fitted(estimator)
    if estimator.n_outputs_ != 1:
        raise Invalid(f"The tree has {estimator.n_outputs_} targets, and mctree's trees have one.")
    names, categories = _names(estimator, feature_names), categories or {}
    for name in categories.keys() - set(names):
        raise Invalid(f"categories: The tree has no column {name!r}.{suggest(name, names)}")

    arrays = estimator.tree_
    labels = None
    if keep_labels and is_classifier(estimator):
        labels = estimator.classes_[arrays.value[:, 0].argmax(axis=1)]
    nodes: dict[int, dict[str, Any]] = {}
    for node in reversed(range(arrays.node_count)):  # children come after their parent
        if arrays.children_left[node] == _NO_CHILD:
            nodes[node] = {} if labels is None else {"label": _plain(labels[node])}
            continue
        name, threshold = names[arrays.feature[node]], float(arrays.threshold[node])
        left, right = nodes[arrays.children_left[node]], nodes[arrays.children_right[node]]
        gaps = "yes" if arrays.missing_go_to_left[node] else "no"
        if threshold < math.inf:
            test = {"feature": name, **_left_side(threshold, categories.get(name)), "missing": gaps}
            nodes[node] = {"test": test, "yes": left, "no": right}
        elif gaps == "no":  # every value goes left, and only gaps go right
            test = {"feature": name, "op": "missing", "missing": "yes"}
            nodes[node] = {"test": test, "yes": right, "no": left}
        else:
            nodes[node] = left
    return {"format": TREE_JSON_FORMAT, "root": nodes[0]}


def _names(estimator: DecisionTree, given: Sequence[str] | None) -> list[str]:
    n_features = estimator.n_features_in_
    if given is None:
        given = getattr(estimator, "feature_names_in_", [f"x{i}" for i in range(n_features)])
    if len(given) != n_features:
        raise Invalid(f"The tree has {n_features} columns, but feature_names has {len(given)}.")
    return [str(name) for name in given]


def _left_side(threshold: float, categories: Sequence[Any] | None) -> dict[str, Any]:
    if categories is None:
        return {"op": "<", "threshold": _first_on_the_right(threshold)}
    left = [_plain(value) for code, value in enumerate(categories) if code <= threshold]
    return {"op": "in", "values": left}


def _first_on_the_right(threshold: float) -> float:
    """scikit-learn asks whether float32(x) <= threshold. This is the least x for which it isn't."""
    last_left = np.float32(threshold)
    if float(last_left) > threshold:
        last_left = np.nextafter(last_left, np.float32(-np.inf))
    halfway = (float(last_left) + float(np.nextafter(last_left, np.float32(np.inf)))) / 2
    return math.nextafter(halfway, math.inf) if np.float32(halfway) == last_left else halfway


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
