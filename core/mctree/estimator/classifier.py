"""The estimator of classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mctree.editing import broken_constraints, with_cut_off, with_event
from mctree.errors import Notice
from mctree.estimator.arguments import Given, plain
from mctree.estimator.base import TreeEstimator
from mctree.estimator.fitted import Fitted, Own
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.rows import Label
from mctree.model.schema import Kind
from mctree.options import JobOptions


class MCTreeClassifier(ClassifierMixin, TreeEstimator):  # type: ignore[misc]
    """A small decision tree found by Monte Carlo tree search, which explains its predictions.

    X may be an array, a data frame with text, dates and gaps, or a list of dicts. The parameters
    are the options of a training job, and None means the method's default. A column's `monotone`
    direction and its `levels` go in `features`. Unlike a job, the classifier holds out no test
    rows unless `test_fraction` is set. Three more parameters:

    - `kinds`: column name to "numeric", "categorical" or "date", overriding what is inferred.
    - `random_state`: the job's `seed`.
    - `n_jobs`: threads; None uses all, up to 8. The trees do not depend on it.

    After `fit`, `warnings_` lists what was noticed in the data, and `stop_reason_` says why the
    search ended.
    """

    def __init__(
        self,
        *,
        method: str = "frontier",
        objective: str | None = None,
        max_leaves: int = 64,
        max_depth: int | None = None,
        min_leaf_rows: int | None = None,
        iterations: int | None = None,
        time_limit_s: float = 300.0,
        teacher: str | None = None,
        uct: Mapping[str, Any] | None = None,
        error_costs: Sequence[Mapping[str, Any]] | None = None,
        features: Mapping[str, Mapping[str, Any]] | None = None,
        max_feature_cost: float | None = None,
        ignore: Sequence[str] | None = None,
        group_column: str | Literal[False] | None = None,
        test_fraction: float = 0.0,
        kinds: Mapping[str, Kind] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        positive_class: Label | None = None,
        min_recall: float | None = None,
        weight_column: str | None = None,
        start_tree: Mapping[str, Any] | None = None,
        count_column: str | None = None,
        order_column: str | None = None,
        min_leaf_share: float | None = None,
    ) -> None:
        self.method = method
        self.objective = objective
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf_rows = min_leaf_rows
        self.iterations = iterations
        self.time_limit_s = time_limit_s
        self.teacher = teacher
        self.uct = uct
        self.error_costs = error_costs
        self.features = features
        self.max_feature_cost = max_feature_cost
        self.ignore = ignore
        self.group_column = group_column
        self.test_fraction = test_fraction
        self.kinds = kinds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.positive_class = positive_class
        self.min_recall = min_recall
        self.weight_column = weight_column
        self.start_tree = start_tree
        self.count_column = count_column
        self.order_column = order_column
        self.min_leaf_share = min_leaf_share

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A weight says how much a row matters. For how often it was seen, use `count_column`."""
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray[Any]:
        """The leaves' labels. An objective may favour a class that is not the most probable."""
        rows = self._tested_columns(X)
        labels: NDArray[Any] = self.classes_[self._class_places]
        return labels[self._fitted.predictor.label_indexes(rows)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The leaves' observed class rates, smoothed, in the order of `classes_`."""
        rows = self._tested_columns(X)
        return self._fitted.predictor.probabilities(rows)[:, np.argsort(self._class_places)]

    def with_threshold(self, threshold: float, *, positive_class: Label | None = None) -> Self:
        """A fitted copy that labels a leaf positive if, and only if, its risk is at least this.

        The event must be named, here or as the classifier's parameter.
        """
        fitted = self._checked()
        if (event := plain(positive_class)) is not None:
            options = {**fitted.options, "positive_class": event}
            fitted = replace(fitted, schema=with_event(fitted.schema, event), options=options)
        tree = with_cut_off(fitted.tree, fitted.schema, threshold)
        broken = broken_constraints(tree, fitted.schema, JobOptions.parse(fitted.options))
        return self._holding(replace(fitted, own=Own(tree, float(threshold), broken)))

    @property
    def positive_class_(self) -> Any:
        """The event, as `classes_` has it; None if there is none."""
        fitted = self._checked()
        event = classes_of(fitted.schema).positive_class
        return None if event is None else self.classes_[self._class_places[event]]

    @property
    def risk_table_(self) -> list[dict[str, Any]] | None:
        """The leaves, riskiest first; None without a positive class."""
        return cast(list[dict[str, Any]] | None, self.describe()["risk_table"])

    def _checked_target(self, y: Any) -> NDArray[Any]:
        labels: NDArray[Any] = column_or_1d(y, warn=True)
        check_array(labels, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        return labels

    def _outcome_options(self, given: Given) -> dict[str, Any]:
        return {"outcome": "class"}

    def _keep(
        self, fitted: Fitted, given: Given, notices: list[Notice], stop_reason: str | None
    ) -> None:
        assert given.y is not None
        in_y = np.unique(given.y)  # of the type that y gave them
        places = {label: place for place, label in enumerate(in_y.tolist())}
        labels = in_y[[places[label] for label in classes_of(fitted.schema).labels]]
        self.classes_, self._class_places = np.unique(labels, return_inverse=True)
        super()._keep(fitted, given, notices, stop_reason)
