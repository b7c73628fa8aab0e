"""The service's reader, learner and predictor behind scikit-learn's classifier interface."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mctree.errors import Invalid, UnsupportedFormat
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.evaluate.description import describe_tree
from mctree.model.evaluate.figures import describe_metrics
from mctree.model.explain.conditions import leaf_paths, tested_features
from mctree.model.export import export
from mctree.model.predictor import Predictor
from mctree.model.schema import Kind, Label, Schema
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from mctree.model.tree import Tree
from mctree.options import JobOptions
from mctree.tables import Binder, Bound, ReadOptions, build_problem, frame_names, read_frame
from mctree.tables.formats.frames import NO_LIMITS, has_names
from mctree.tables.values.spelling import fold

PICKLE_FORMAT = 1

_DERIVED = ("_binder", "_predictor")


class MCTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A small decision tree found by Monte Carlo tree search, which explains its predictions.

    X may be an array, a data frame with text, dates and gaps, or a list of dicts. The parameters
    are the options of a training job, and None means the method's default. Unlike a job, the
    classifier holds out no test rows unless `test_fraction` is set. Three more parameters:

    - `kinds`: column name to "numeric", "categorical" or "date", overriding what is inferred.
    - `random_state`: the job's `seed`.
    - `n_jobs`: threads for large tables; None uses all. The trees do not depend on it.

    After `fit`, `n_leaves_` is the size of the tree that predicts, `frontier_` describes the best
    tree of each size, `warnings_` lists what was noticed in the data, and `stop_reason_` says why
    the search ended.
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
        group_column: str | None = None,
        test_fraction: float = 0.0,
        kinds: Mapping[str, Kind] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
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

    def fit(self, X: Any, y: Any) -> Self:
        names = frame_names(X)
        options = self._job_options(_target_name(y, names))
        y = _checked_labels(y)
        check_consistent_length(X, y)
        reading = ReadOptions.parse({"kinds": self.kinds or {}})
        table = read_frame(X, y, target=options.target, options=reading)
        problem, notices = build_problem(table, options, NO_LIMITS)
        collector = Collector()
        threads = None if self.n_jobs is None else effective_n_jobs(self.n_jobs)
        outcome = learn(problem, options, collector, threads=threads)

        if _is_list_of_dicts(X):
            self.n_features_in_, self.feature_names_in_ = len(names), np.array(names, dtype=object)
        else:
            validate_data(self, X, skip_check_array=True)
        self._names, self._schema = names, problem.schema
        self._trees = [collector.tree(seq) for seq in collector.frontier()]
        self.classes_, self._class_places = np.unique(
            _as_given(problem.schema.classes, y), return_inverse=True
        )
        self.frontier_ = [
            _summary(tree, problem.schema, collector, seq)
            for tree, seq in zip(self._trees, collector.frontier(), strict=True)
        ]
        self.stop_reason_ = outcome.stop_reason
        self.warnings_ = [*notices, *outcome.warnings]
        self._hold_best(options.max_leaves)
        for notice in self.warnings_:
            warnings.warn(notice["message"], stacklevel=2)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The leaves' labels. An objective may favour a class that is not the most probable."""
        rows = self._bind(X).rows
        labels: NDArray[Any] = self.classes_[self._class_places]
        return labels[self._predictor.label_indexes(rows)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The leaves' observed class rates, smoothed, in the order of `classes_`."""
        rows = self._bind(X).rows
        return self._predictor.probabilities(rows)[:, np.argsort(self._class_places)]

    def explain(self, X: Any, *, counterfactuals: bool = False) -> list[dict[str, Any]]:
        """For each row, the fields of the service's prediction and of its `explanation`."""
        bound = self._bind(X)
        predictions = self._predictor.predict(bound.rows, counterfactuals=counterfactuals)
        for row, prediction in enumerate(predictions):
            prediction.update(prediction.pop("explanation"))
            prediction["warnings"] += bound.warnings.get(row, [])
        return predictions

    def with_leaves(self, n: int) -> Self:
        """A fitted copy that holds the best-scored tree of at most `n` leaves. Nothing is refit."""
        check_is_fitted(self)
        other = copy.copy(self)
        other._hold_best(n)
        return other

    def describe(self) -> dict[str, Any]:
        """The tree's `classes`, `metrics`, `rules`, nodes (`tree`) and `columns`."""
        check_is_fitted(self)
        return dict(describe_tree(self._tree, self._schema))

    def export(self, format: str = "text") -> str | bytes:
        """The tree as text, json, sql, python, dot or svg."""
        check_is_fitted(self)
        return export(self._tree, self._schema, format).content

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Versioned plain data, so that a pickle does not depend on this release's classes."""
        state = {name: value for name, value in vars(self).items() if name not in _DERIVED}
        if "_schema" in state:
            state["_schema"] = self._schema.to_json()
            state["_trees"] = [tree_to_stored(tree) for tree in self._trees]
        return {"format": PICKLE_FORMAT, "attributes": state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] != PICKLE_FORMAT:
            raise UnsupportedFormat("A later release of mctree pickled this. Upgrade mctree.")
        # Parameters added since it was pickled take their defaults.
        self.__dict__.update({**vars(MCTreeClassifier()), **state["attributes"]})
        if "_schema" in state["attributes"]:
            self._schema = Schema.from_json(state["attributes"]["_schema"])
            self._trees = [tree_from_stored(tree) for tree in state["attributes"]["_trees"]]
            self._prepare()

    @property
    def _tree(self) -> Tree:
        return next(tree for tree in self._trees if tree.n_leaves == self.n_leaves_)

    def _job_options(self, target: str) -> JobOptions:
        given = {
            name: value
            for name in JobOptions.model_fields
            if (value := getattr(self, name, None)) is not None
        }
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        return JobOptions.parse({**given, "target": target, "seed": seed}).resolved()

    def _hold_best(self, max_leaves: int) -> None:
        allowed = [tree for tree in self.frontier_ if tree["n_leaves"] <= max_leaves]
        if not allowed:
            fewest = self.frontier_[0]["n_leaves"]
            raise Invalid(f"No tree has at most {max_leaves} leaves. The smallest has {fewest}.")
        # The frontier has fewer leaves first, so they win a tie.
        self.n_leaves_ = max(allowed, key=lambda tree: tree["score"])["n_leaves"]
        self._prepare()

    def _prepare(self) -> None:
        self._binder = Binder(self._schema)
        self._predictor = Predictor(self._tree, self._schema)

    def _bind(self, X: Any) -> Bound:
        check_is_fitted(self)
        if _is_list_of_dicts(X):
            return self._binder.frame(X)
        frame_names(X)  # refuses what is no table, in words that say how to mend it
        validate_data(self, X, reset=False, skip_check_array=True)
        if hasattr(X, "columns") and not hasattr(self, "feature_names_in_"):
            X = np.asarray(X, dtype=object)  # fitted without names, so bound by position
        return self._binder.frame(X, self._names)


def _is_list_of_dicts(X: Any) -> bool:
    return has_names(X) and not hasattr(X, "columns")


def _target_name(y: Any, columns: Sequence[str]) -> str:
    name = getattr(y, "name", None)
    name = name.strip() if isinstance(name, str) and name.strip() else "target"
    while fold(name) in map(fold, columns):
        name += "_"
    return name


def _checked_labels(y: Any) -> NDArray[Any]:
    if y is None:
        raise Invalid("MCTreeClassifier requires y to be passed, but the target y is None.")
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    check_array(labels, ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(labels)
    return labels


def _as_given(classes: Sequence[Label], y: NDArray[Any]) -> NDArray[Any]:
    """Each class as y most often spells it. The reader trims labels and merges their cases."""

    def key(label: Any) -> Any:
        return fold(label) if isinstance(label, str) else label

    labels, counts = np.unique(y, return_counts=True)
    places = {key(labels[place]): place for place in np.argsort(counts, kind="stable")}
    given: NDArray[Any] = labels[[places[key(label)] for label in classes]]
    return given


def _summary(tree: Tree, schema: Schema, collector: Collector, seq: int) -> dict[str, Any]:
    figures = ("score", "size_bits", "error_bound", "max_feature_cost", "mean_feature_cost")
    return {
        "n_leaves": tree.n_leaves,
        "depth": max(len(path) for _, path in leaf_paths(tree)),
        "features": [schema.features[index].name for index in tested_features(tree)],
        **{name: float(getattr(collector, name)[seq]) for name in figures},
        "metrics": describe_metrics(tree, schema),
    }
