"""Serving one tree: labels, probabilities, explanations and warnings."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid, Notice, suggest
from mctree.model.explain import wording
from mctree.model.explain.conditions import leaf_paths
from mctree.model.explain.counterfactuals import CounterfactualFinder
from mctree.model.explain.explanation import LeafExplainer
from mctree.model.rates import by_class, smoothed_rates
from mctree.model.routing import route, walk
from mctree.model.schema import Feature, Label, Rows, Schema
from mctree.model.tree import Tree

# Rows become Python floats a slice at a time, so that a wide batch needs little memory.
_ROWS_A_SLICE = 2048
# Finding the nearest spelling is slow, so only small batches and category lists get one.
_SUGGESTIONS_A_BATCH = 20
_CATEGORIES_TO_SUGGEST_FROM = 200


class _Leaf(NamedTuple):
    label: Label
    probabilities: dict[str, float]
    features: tuple[int, ...]  # those tested on the way here
    explainer: LeafExplainer


class Predictor:
    """Build once per tree. Threads may share it: its caches only ever gain equal values."""

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self._tree = tree
        self._schema = schema
        self._paths = dict(leaf_paths(tree))
        self._leaves: dict[int, _Leaf] = {}

    def leaf_ids(self, rows: Rows) -> NDArray[np.intp]:
        return route(self._tree, rows.values)

    def label_indexes(self, rows: Rows) -> NDArray[np.intp]:
        labels = np.array([node.label for node in self._tree.nodes], dtype=np.intp)
        return labels[self.leaf_ids(rows)]

    def probabilities(self, rows: Rows) -> NDArray[np.float64]:
        """[row, class], with classes in the schema's order."""
        return self._rates[self.leaf_ids(rows)]

    def predict(
        self,
        rows: Rows,
        *,
        explain: bool = True,
        counterfactuals: bool = False,
        strict: bool = False,
    ) -> list[dict[str, Any]]:
        """One JSON-ready prediction a row. Counterfactuals bring the explanation with them."""
        predictions: list[dict[str, Any]] = []
        for start in range(0, len(rows), _ROWS_A_SLICE):
            values = rows.values[:, start : start + _ROWS_A_SLICE]
            listed = values.T.tolist()
            if len(listed) == 1:
                leaf_ids = [walk(self._tree, listed[0])]
            else:
                leaf_ids = route(self._tree, values).tolist()
            for row, leaf_id in zip(listed, leaf_ids, strict=True):
                leaf = self._leaves.get(leaf_id) or self._prepare(leaf_id)
                gaps = [feature for feature in leaf.features if row[feature] != row[feature]]
                prediction = {
                    "label": leaf.label,
                    "probabilities": leaf.probabilities.copy(),
                    "leaf_id": leaf_id,
                    "warnings": self._gap_warnings(gaps, len(predictions), strict) if gaps else [],
                }
                if explain or counterfactuals:
                    explanation = leaf.explainer.explain(row, rows.unseen)
                    if counterfactuals:
                        self._add_counterfactuals(explanation, row, rows, leaf_id)
                    prediction["explanation"] = explanation
                predictions.append(prediction)
        if rows.unseen:
            self._warn_of_unseen(rows, predictions, strict)
        return predictions

    @cached_property
    def _rates(self) -> NDArray[np.float64]:
        return np.array([smoothed_rates(self._tree, i) for i in range(len(self._tree.nodes))])

    @cached_property
    def _finder(self) -> CounterfactualFinder:
        return CounterfactualFinder(self._tree, self._schema)

    def _prepare(self, leaf_id: int) -> _Leaf:
        tree, schema, path = self._tree, self._schema, self._paths[leaf_id]
        leaf = self._leaves[leaf_id] = _Leaf(
            label=schema.classes[tree.nodes[leaf_id].label],
            probabilities=by_class(schema, smoothed_rates(tree, leaf_id)),
            features=tuple(dict.fromkeys(step.test.feature for step in path)),
            explainer=LeafExplainer(tree, schema, leaf_id, path),
        )
        return leaf

    def _add_counterfactuals(
        self, explanation: dict[str, Any], row: Sequence[float], rows: Rows, leaf_id: int
    ) -> None:
        found = self._finder.find(row, rows.unseen, self._tree.nodes[leaf_id].label)
        explanation["counterfactuals"] = found
        if not found:
            explanation["text"] += f" {self._finder.none_text}"

    def _gap_warnings(self, gaps: Sequence[int], record: int, strict: bool) -> list[Notice]:
        warnings: list[Notice] = []
        for feature in (self._schema.features[index] for index in gaps):
            if feature.had_gaps:
                message = f"{feature.name!r} is missing, and the prediction depends on it."
            else:
                message = f"{feature.name!r} is missing, which it never was in training."
                if strict:
                    raise _refusal(record, feature, f"{message} Give a value, or turn strict off.")
                message += " The record followed the default branch, so treat it with care."
            warnings.append({"code": "missing_value", "message": message, "column": feature.name})
        return warnings

    def _warn_of_unseen(
        self, rows: Rows, predictions: Sequence[dict[str, Any]], strict: bool
    ) -> None:
        for index, spellings in rows.unseen.items():
            feature, column = self._schema.features[index], rows.values[index]
            messages = _unseen_messages(feature, spellings)
            for record in np.flatnonzero(column >= len(feature.categories)).tolist():
                message = messages[int(column[record]) - len(feature.categories)]
                if strict:
                    raise _refusal(record, feature, f"{message} Mend it, or turn strict off.")
                if index in self._leaves[predictions[record]["leaf_id"]].features:
                    message += " The record followed the branch for all other values."
                else:
                    message += " The prediction does not depend on it."
                predictions[record]["warnings"].append(
                    {"code": "unseen_category", "message": message, "column": feature.name}
                )


def _unseen_messages(feature: Feature, spellings: Sequence[Label]) -> list[str]:
    known: list[str] = []
    if (
        len(spellings) <= _SUGGESTIONS_A_BATCH
        and len(feature.categories) <= _CATEGORIES_TO_SUGGEST_FROM
    ):
        known = [category for category in feature.categories if isinstance(category, str)]
    return [
        f"{feature.name!r} is {wording.quoted(spelling)}, a value that training never saw."
        + (suggest(str(spelling), known) if known else "")
        for spelling in spellings
    ]


def _refusal(record: int, feature: Feature, message: str) -> Invalid:
    return Invalid(f"Record {record + 1}: {message}", field=f"records.{record}.{feature.name}")
