"""The classifier's parameters and methods."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from mctree.editing import broken_constraints, with_cut_off, with_event
from mctree.errors import Invalid, Notice
from mctree.estimator import new_rows
from mctree.estimator.arguments import as_in_y, is_list_of_dicts, plain
from mctree.estimator.fitted import PICKLE_FORMAT, Fitted, Own, from_format_1
from mctree.estimator.job import LocalJob
from mctree.messages import refuse_unknown_format, refused
from mctree.model.disclosure import disclosed_warnings
from mctree.model.export import export
from mctree.model.outcomes.classes.access import classes_of, with_classes
from mctree.model.quality.importances import importances
from mctree.model.rows import Label, Rows
from mctree.model.schema import Kind
from mctree.options import JobOptions
from mctree.report import Provenance, report
from mctree.tables import Bound, frame_names
from mctree.tables.formats.frames import has_names


class MCTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A small decision tree found by Monte Carlo tree search, which explains its predictions.

    X may be an array, a data frame with text, dates and gaps, or a list of dicts. The parameters
    are the options of a training job, and None means the method's default. A column's `monotone`
    direction and its `levels` go in `features`. Unlike a job, the classifier holds out no test
    rows unless `test_fraction` is set. Three more parameters:

    - `kinds`: column name to "numeric", "categorical" or "date", overriding what is inferred.
    - `random_state`: the job's `seed`.
    - `n_jobs`: threads; None uses all. The trees do not depend on it.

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A weight says how much a row matters. For how often it was seen, use `count_column`."""
        job = LocalJob.of(self.get_params(), X, y, sample_weight)
        fitted, outcome = job.search()
        self._keep(fitted, X, job.labels, [*job.warnings, *outcome.warnings])
        self.stop_reason_: str | None = outcome.stop_reason
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The leaves' labels. An objective may favour a class that is not the most probable."""
        rows = self._tested_columns(X)
        labels: NDArray[Any] = self.classes_[self._class_places]
        return labels[self._fitted.predictor.label_indexes(rows)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The leaves' observed class rates, smoothed, in the order of `classes_`."""
        rows = self._tested_columns(X)
        return self._fitted.predictor.probabilities(rows)[:, np.argsort(self._class_places)]

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Each row's `leaf_id`, as the rules and the risk table give it."""
        rows = self._tested_columns(X)
        return self._fitted.predictor.leaf_ids(rows)

    def explain(
        self, X: Any, *, counterfactuals: bool = False, reasons_for: Label | None = None
    ) -> list[dict[str, Any]]:
        """For each row, the fields of the service's prediction and of its `explanation`."""
        bound = self._bind(X)
        predictions = self._fitted.predictor.predict(
            bound.rows, counterfactuals=counterfactuals, reasons_for=plain(reasons_for)
        )
        for row, prediction in enumerate(predictions):
            prediction.update(prediction.pop("explanation"))
            prediction["warnings"] = [*prediction["warnings"], *bound.warnings.get(row, ())]
        return predictions

    def with_leaves(self, n: int, *, largest: bool = False) -> Self:
        """A fitted copy that holds the best-scored, or the largest, tree of at most `n` leaves."""
        return self._holding(self._checked().with_leaves(n, largest))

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

    def with_tree(
        self,
        tree: Mapping[str, Any],
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        threshold: float | None = None,
    ) -> Self:
        """A fitted copy that holds a tree of your own, counted on these rows. No search is run."""
        job, other = LocalJob.of(self.get_params(), X, y, sample_weight), clone(self)
        fitted = job.count(tree, threshold)
        other._keep(fitted, X, job.labels, [*job.warnings, *fitted.own_warnings])
        other.stop_reason_ = None
        return cast(Self, other)

    def describe(self) -> dict[str, Any]:
        """The tree as the service describes it: `metrics`, `rules`, `risk_table` and the rest."""
        fitted = self._checked()
        described = new_rows.describe(fitted)
        described["warnings"] += fitted.own_warnings
        if fitted.own is None:
            return described | {"origin": "search", "threshold": None}
        return described | {"origin": "user", "threshold": fitted.own.threshold}

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        by: str | None = None,
        against: "MCTreeClassifier | None" = None,
        include_training_rows: bool = False,
    ) -> dict[str, Any]:
        """Figures on new rows, with intervals, drift and calibration. Without y, drift alone.

        `by` names a column of X to break them down by; `against` is a classifier to compare with.
        Of the table that either was fitted on, only the rows that both held out are scored.
        """
        if not isinstance(against, MCTreeClassifier | None):
            raise refused("against", "It must be a fitted MCTreeClassifier.")
        rival = None if against is None else against._checked()
        return new_rows.evaluate(
            self._checked(), self._by_name(X), y, sample_weight, by, rival, include_training_rows
        )

    def cross_validate(
        self, X: Any, y: Any, sample_weight: Any = None, *, folds: int = 5, repeats: int = 1
    ) -> dict[str, Any]:
        """Held-out figures for every size of tree, and stability. The classifier is unchanged."""
        return LocalJob.of(self.get_params(), X, y, sample_weight).cross_validate(folds, repeats)

    def report(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        by: str | None = None,
        cross_validation: Mapping[str, Any] | None = None,
        name: str | None = None,
        include_training_rows: bool = False,
    ) -> str:
        """One HTML document, with `evaluate`'s figures if X is given, and `cross_validate`'s."""
        fitted = self._checked()
        if X is None and not (y is None and sample_weight is None and by is None):
            raise Invalid("The classifier keeps no rows. Pass X too, to evaluate it.", field="X")
        evaluation = None
        if X is not None:
            evaluation = self.evaluate(
                X, y, sample_weight, by=by, include_training_rows=include_training_rows
            )
        provenance = Provenance(
            fitted.options,
            fitted.version,
            name=name,
            stop_reason=self.stop_reason_,
            warnings=[notice for notice in self.warnings_ if notice not in fitted.own_warnings],
        )
        return report(
            fitted.tree,
            fitted.schema,
            self.describe(),
            provenance,
            cross_validation=cross_validation,
            evaluation=evaluation,
            by=by,
            evaluated_on=None if X is None else "the rows given",
        )

    def export(
        self,
        format: str = "text",
        *,
        output: str | None = None,
        dialect: str | None = None,
        class_: Label | None = None,
    ) -> Any:
        """The tree as text, json, sql, python, dot, svg or pmml; or as onnx, which is bytes."""
        fitted = self._checked()
        options = {"output": output, "dialect": dialect, "class_": plain(class_)}
        return export(fitted.tree, fitted.schema, format, **options).content

    @property
    def n_leaves_(self) -> int:
        """The size of the tree that predicts."""
        return self._checked().tree.n_leaves

    @property
    def options_(self) -> dict[str, Any]:
        """The options with every value that was used, as a job shows them."""
        return dict(self._checked().options)

    @property
    def frontier_(self) -> list[dict[str, Any]]:
        """The best tree of each size, described."""
        return self._checked().frontier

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

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """For each column of X, its share of the tree's fall in entropy."""
        fitted = self._checked()
        shares = importances(fitted.tree, fitted.schema)
        return np.array([shares.get(name, 0.0) for name in self._names])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Versioned plain data, so that a pickle does not depend on this release's classes."""
        attributes = dict(vars(self))
        if "_fitted" in attributes:
            attributes["_fitted"] = self._fitted.to_stored()
            attributes["warnings_"] = disclosed_warnings(self.warnings_)
        return {"format": PICKLE_FORMAT, "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        refuse_unknown_format("classifier", state["format"], PICKLE_FORMAT)
        attributes = state["attributes"]
        if state["format"] == 1 and "_schema" in attributes:
            attributes = from_format_1(attributes)
        # Parameters added since it was pickled take their defaults.
        self.__dict__.update({**vars(MCTreeClassifier()), **attributes})
        if "_fitted" in attributes:
            self._fitted = fitted = Fitted.from_stored(attributes["_fitted"])
            # Before schemas said so, the options held only an event that the user had named.
            is_older = "event_is_named" not in attributes["_fitted"]["schema"]
            if is_older and fitted.options.get("positive_class") is not None:
                self._fitted = replace(
                    fitted, schema=with_classes(fitted.schema, event_is_named=True)
                )

    def _keep(self, fitted: Fitted, X: Any, y: NDArray[Any], notices: list[Notice]) -> None:
        self._names = frame_names(X)
        if is_list_of_dicts(X):
            self.n_features_in_ = len(self._names)
            self.feature_names_in_ = np.array(self._names, dtype=object)
        else:
            validate_data(self, X, skip_check_array=True)
        self.classes_, self._class_places = np.unique(
            as_in_y(classes_of(fitted.schema).labels, y), return_inverse=True
        )
        self._fitted, self.warnings_ = fitted, notices
        for notice in notices:
            warnings.warn(notice["message"], stacklevel=3)

    def _checked(self) -> Fitted:
        check_is_fitted(self)
        return self._fitted

    def _holding(self, fitted: Fitted) -> Self:
        other: Self = object.__new__(type(self))  # copy.copy would pack and unpack every tree
        other.__dict__.update(vars(self), _fitted=fitted)
        return other

    def _by_name(self, X: Any) -> Any:
        """Where X or the training table has no names, the columns are bound by position."""
        if is_list_of_dicts(X) or (has_names(X) and hasattr(self, "feature_names_in_")):
            return X
        validate_data(self, X, reset=False, skip_check_array=True)
        rows = np.asarray(X, dtype=object).tolist()
        return [dict(zip(self._names, row, strict=True)) for row in rows]

    def _tested_columns(self, X: Any) -> Rows:
        bound = self._bind(X)
        for notice in bound.notices:
            warnings.warn(notice["message"], stacklevel=3)
        return bound.rows

    def _bind(self, X: Any) -> Bound:
        fitted = self._checked()
        binder = fitted.binder
        if is_list_of_dicts(X):
            return binder.frame(X)
        names = frame_names(X)  # refuses what is no table, in words that say how to mend it
        schema = fitted.schema
        spared = {schema.weight_column, schema.group_column, schema.count_column} - set(names)
        wanted = [name for name in self._names if name not in spared]
        if not (has_names(X) and names == wanted != self._names):
            validate_data(self, X, reset=False, skip_check_array=True)
        if hasattr(X, "columns") and not hasattr(self, "feature_names_in_"):
            X = np.asarray(X, dtype=object)  # fitted without names, so bound by position
        return binder.frame(X, self._names)
