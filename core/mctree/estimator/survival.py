"""The estimator of times to an event."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from mctree.estimator import new_rows
from mctree.estimator.arguments import Given, plain
from mctree.estimator.base import TreeEstimator
from mctree.estimator.fitted import Own
from mctree.messages import refused
from mctree.model.arrays import Floats
from mctree.model.outcomes.times.curve import Curve
from mctree.model.outcomes.times.outcome import Time
from mctree.model.schema import Kind


class SurvivalFunction:
    """The chance of no event by a time. It steps to `y` at the times `x`."""

    def __init__(self, curve: Curve) -> None:
        self._curve, self.x, self.y = curve, curve.times, curve.survival

    def __call__(self, times: Any) -> Any:
        """NaN beyond the follow-up of the leaf's rows."""
        return self._curve.at(np.asarray(times, dtype=np.float64))[..., 0][()]


class MCTreeSurvival(TreeEstimator):
    """A small survival tree found by Monte Carlo tree search, which explains its predictions.

    y is a structured array, as in scikit-survival: a boolean field that says whether the event
    happened, then the time followed. A data frame of those two columns will do too. `horizon` is
    the time at which risks are stated. X and the other parameters are as for `MCTreeClassifier`.
    """

    def __init__(
        self,
        *,
        method: str = "frontier",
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
        horizon: float | None = None,
        order_column: str | None = None,
        min_leaf_share: float | None = None,
    ) -> None:
        self.method = method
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
        self.horizon = horizon
        self.order_column = order_column
        self.min_leaf_share = min_leaf_share

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> Floats:
        """The leaves' hazard ratios against all training rows. Higher means a sooner event."""
        rows = self._tested_columns(X)
        return self._fitted.predictor.output("value", rows)

    def predict_survival_function(self, X: Any, return_array: bool = False) -> NDArray[Any]:
        """For each row, its leaf's Kaplan-Meier curve; or that curve at each of `unique_times_`."""
        leaf_ids, by_node = self.apply(X), self._functions()
        if return_array:
            times = self.unique_times_
            return np.array([function(times) for function in by_node])[leaf_ids]
        return np.array(by_node, dtype=object)[leaf_ids]

    def with_threshold(self, threshold: Sequence[float]) -> Self:
        """A fitted copy whose leaves are pooled into prognostic groups, cut at these risks."""
        fitted, risks = self._checked(), plain(threshold)
        schema = fitted.schema.outcome.editor(fitted.schema).with_choices(threshold=risks)
        own = Own(fitted.tree, risks, fitted.own_warnings)
        return self._holding(replace(fitted, schema=schema, own=own))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance."""
        fitted = self._checked()
        given = Given.of(self._by_name(X), self._checked_target(y), sample_weight, None)
        scorer = fitted.schema.outcome.scorer(fitted.tree, fitted.schema)
        sample = scorer.routed(new_rows.scored_rows(fitted, given))
        concordance = scorer.describe(sample, None)["concordance"]
        return np.nan if concordance is None else concordance

    @property
    def unique_times_(self) -> Floats:
        """The times at which some leaf's curve has a step."""
        by_node, leaf_ids = self._functions(), self._fitted.tree.leaf_ids
        return np.unique(np.concatenate([by_node[leaf_id].x for leaf_id in leaf_ids]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _functions(self) -> list[SurvivalFunction]:
        """By node."""
        tree, schema = self._checked().served
        return list(map(SurvivalFunction, cast(Time, schema.outcome).curves(tree)))

    def _checked_target(self, y: Any) -> NDArray[Any]:
        names = getattr(y, "columns", None)
        if names is None:
            names = getattr(getattr(y, "dtype", None), "names", None) or ()
        columns = [np.asarray(y[name]) for name in names]
        if len(columns) != 2 or columns[0].dtype != bool:
            raise refused(
                "y",
                "It needs two fields: whether the event happened, as booleans, and then the time "
                'followed. Such as numpy.rec.fromarrays([status == 2, days], names="died,days").',
            )
        times = check_array(columns[1], ensure_2d=False, dtype=np.float64, input_name="y")
        event, time = map(str, names)
        followed = np.empty(len(times), dtype=[(event, bool), (time, np.float64)])
        followed[event], followed[time] = columns[0], times
        return followed

    def _outcome_options(self, given: Given) -> dict[str, Any]:
        return {"outcome": "time", "event_column": given.event_name, "event_value": 1}
