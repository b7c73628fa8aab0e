"""The estimator of numbers and counts."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import d2_tweedie_score, r2_score
from sklearn.utils import check_array, column_or_1d

from mctree.estimator import new_rows
from mctree.estimator.arguments import Given
from mctree.estimator.base import TreeEstimator
from mctree.model.arrays import Floats
from mctree.model.rows import Rows
from mctree.model.schema import Kind

_SCORES = {"squared_error": r2_score, "poisson": partial(d2_tweedie_score, power=1)}


class MCTreeRegressor(RegressorMixin, TreeEstimator):  # type: ignore[misc]
    """A small regression tree found by Monte Carlo tree search, which explains its predictions.

    With the `objective` "squared_error", a leaf predicts its mean. With "poisson", y is an amount
    such as a number of claims, and a leaf predicts the rate for one unit of exposure. The default
    is "poisson" if there is an exposure, as `fit`'s argument or as the `exposure_column` of X.

    X and the other parameters are as for `MCTreeClassifier`.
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
        features: Mapping[str, Mapping[str, Any]] | None = None,
        max_feature_cost: float | None = None,
        ignore: Sequence[str] | None = None,
        group_column: str | Literal[False] | None = None,
        test_fraction: float = 0.0,
        kinds: Mapping[str, Kind] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        weight_column: str | None = None,
        start_tree: Mapping[str, Any] | None = None,
        count_column: str | None = None,
        exposure_column: str | None = None,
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
        self.features = features
        self.max_feature_cost = max_feature_cost
        self.ignore = ignore
        self.group_column = group_column
        self.test_fraction = test_fraction
        self.kinds = kinds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.weight_column = weight_column
        self.start_tree = start_tree
        self.count_column = count_column
        self.exposure_column = exposure_column
        self.order_column = order_column
        self.min_leaf_share = min_leaf_share

    def fit(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> Self:
        """`exposure` is each row's years at risk, or the like. y is the amount, not the rate."""
        return self._fit(X, y, sample_weight, exposure)

    def predict(self, X: Any) -> Floats:
        """The leaves' means, or their rates. A rate times an exposure is the expected amount."""
        return self._values(self._tested_columns(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R², or for a count the share of Poisson deviance explained, as in `PoissonRegressor`."""
        fitted = self._checked()
        given = Given.of(self._by_name(X), self._checked_target(y), sample_weight, exposure)
        rows = new_rows.scored_rows(fitted, given)
        assert rows.target is not None
        exposures = np.ones(len(rows)) if rows.exposure is None else rows.exposure
        weights = exposures if rows.weights is None else exposures * rows.weights
        score = _SCORES[fitted.schema.objective]
        return float(score(rows.target / exposures, self._values(rows), sample_weight=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.objective == "poisson"
        return tags

    def _values(self, rows: Rows) -> Floats:
        return self._fitted.predictor.output("value", rows)

    def _checked_target(self, y: Any) -> NDArray[Any]:
        values = column_or_1d(y, warn=True)
        return np.asarray(check_array(values, ensure_2d=False, dtype=np.float64, input_name="y"))

    def _outcome_options(self, given: Given) -> dict[str, Any]:
        has_exposure = given.exposure is not None or self.exposure_column is not None
        is_count = self.objective == "poisson" or (self.objective is None and has_exposure)
        return {"outcome": "count" if is_count else "number"}
