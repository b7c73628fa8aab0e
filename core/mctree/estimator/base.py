"""What the estimators share, which is all but their parameters and what they predict."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from mctree.errors import Invalid, Notice
from mctree.estimator import new_rows
from mctree.estimator.arguments import Given, column_name, plain
from mctree.estimator.fitted import Fitted
from mctree.estimator.job import LocalJob
from mctree.estimator.pickles import PICKLE_FORMAT, opened_attributes
from mctree.messages import refuse_unknown_format, refused
from mctree.model.disclosure import disclosed_warnings
from mctree.model.export import export
from mctree.model.outcomes.editor import Threshold
from mctree.model.quality.importances import importances
from mctree.model.rows import Label, Rows
from mctree.report import Provenance, report
from mctree.tables import Bound, frame_names
from mctree.tables.formats.frames import has_names, is_records

# The options that name a column of X which a prediction does without.
_NO_FEATURES = ("weight_column", "group_column", "count_column", "exposure_column", "order_column")


class TreeEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    @abstractmethod
    def _checked_target(self, y: Any) -> NDArray[Any]: ...

    @abstractmethod
    def _outcome_options(self, given: Given) -> dict[str, Any]:
        """The job options that say what the target is. They are never left to its values."""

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

    def with_tree(
        self,
        tree: Mapping[str, Any],
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        threshold: Threshold | None = None,
        exposure: Any = None,
    ) -> Self:
        """A fitted copy that holds a tree of your own, counted on these rows. No search is run."""
        job, other = self._job(X, y, sample_weight, exposure), clone(self)
        fitted = job.count(tree, plain(threshold))
        other._keep(fitted, job.given, [*job.warnings, *fitted.own_warnings], None)
        _warn(other.warnings_, stacklevel=3)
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
        against: Self | None = None,
        include_training_rows: bool = False,
        exposure: Any = None,
    ) -> dict[str, Any]:
        """Figures on new rows, with intervals, drift and calibration. Without y, drift alone.

        `by` names a column of X to break them down by; `against` is an estimator to compare with.
        Of the table that either was fitted on, only the rows that both held out are scored.
        """
        if against is not None and not isinstance(against, type(self)):
            raise refused("against", f"It must be a fitted {type(self).__name__}.")
        fitted, rival = self._checked(), None if against is None else against._checked()
        target = None if y is None else self._checked_target(y)
        given = Given.of(self._by_name(X), target, sample_weight, exposure)
        return new_rows.evaluate(fitted, given, by, rival, include_training_rows)

    def cross_validate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        folds: int = 5,
        repeats: int = 1,
        exposure: Any = None,
    ) -> dict[str, Any]:
        """Held-out figures for every size of tree, and stability. The estimator is unchanged."""
        return self._job(X, y, sample_weight, exposure).cross_validate(folds, repeats)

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
        exposure: Any = None,
    ) -> str:
        """One HTML document, with `evaluate`'s figures if X is given, and `cross_validate`'s."""
        fitted = self._checked()
        if X is None and any(given is not None for given in (y, sample_weight, by, exposure)):
            raise Invalid("The estimator keeps no rows. Pass X too, to evaluate it.", field="X")
        evaluation = None
        if X is not None:
            evaluation = self.evaluate(
                X,
                y,
                sample_weight,
                by=by,
                include_training_rows=include_training_rows,
                exposure=exposure,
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
    def feature_importances_(self) -> NDArray[np.float64]:
        """For each column of X, its share of the tree's fall in impurity."""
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
        self.__dict__.update(vars(type(self)()))  # newer parameters take their defaults
        what = self.__sklearn_tags__().estimator_type or "estimator"
        refuse_unknown_format(what, state["format"], PICKLE_FORMAT)
        self.__dict__.update(opened_attributes(state))

    def _fit(self, X: Any, y: Any, sample_weight: Any, exposure: Any = None) -> Self:
        job = self._job(X, y, sample_weight, exposure)
        fitted, ending = job.search()
        self._keep(fitted, job.given, [*job.warnings, *ending.warnings], ending.stop_reason)
        _warn(self.warnings_, stacklevel=4)
        return self

    def _job(self, X: Any, y: Any, sample_weight: Any, exposure: Any) -> LocalJob:
        if y is None:
            name = type(self).__name__
            raise Invalid(f"{name} requires y to be passed, but the target y is None.")
        if len(target := self._checked_target(y)) == 1:
            raise Invalid("There is only one sample, so there is nothing to learn.")
        given = Given.of(X, target, sample_weight, exposure)
        parameters = self.get_params() | self._outcome_options(given)
        name = given.target_name or column_name(y, "target", frame_names(X))
        return LocalJob.of(parameters, given, name)

    def _keep(
        self, fitted: Fitted, given: Given, notices: list[Notice], stop_reason: str | None
    ) -> None:
        self._names = frame_names(given.X)
        if is_records(given.X):
            self.n_features_in_ = len(self._names)
            self.feature_names_in_ = np.array(self._names, dtype=object)
        else:
            validate_data(self, given.X, skip_check_array=True)
        self._fitted, self.warnings_, self.stop_reason_ = fitted, notices, stop_reason

    def _checked(self) -> Fitted:
        check_is_fitted(self)
        return self._fitted

    def _holding(self, fitted: Fitted) -> Self:
        other: Self = object.__new__(type(self))  # copy.copy would pack and unpack every tree
        other.__dict__.update(vars(self), _fitted=fitted)
        return other

    def _by_name(self, X: Any) -> Any:
        """Where X or the training table has no names, the columns are bound by position."""
        if is_records(X) or (has_names(X) and hasattr(self, "feature_names_in_")):
            return X
        validate_data(self, X, reset=False, skip_check_array=True)
        rows = np.asarray(X, dtype=object).tolist()
        return [dict(zip(self._names, row, strict=True)) for row in rows]

    def _tested_columns(self, X: Any) -> Rows:
        bound = self._bind(X)
        _warn(bound.notices, stacklevel=4)
        return bound.rows

    def _bind(self, X: Any) -> Bound:
        fitted = self._checked()
        binder = fitted.binder
        if is_records(X):
            return binder.frame(X)
        names = frame_names(X)  # refuses what is no table, in words that say how to mend it
        spared = {fitted.options.get(option) for option in _NO_FEATURES} - set(names)
        wanted = [name for name in self._names if name not in spared]
        if not (has_names(X) and names == wanted != self._names):
            validate_data(self, X, reset=False, skip_check_array=True)
        if hasattr(X, "columns") and not hasattr(self, "feature_names_in_"):
            X = np.asarray(X, dtype=object)  # fitted without names, so bound by position
        return binder.frame(X, self._names)


def _warn(notices: Sequence[Notice], stacklevel: int) -> None:
    for notice in notices:
        warnings.warn(notice["message"], stacklevel=stacklevel)
