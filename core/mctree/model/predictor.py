"""Serving one tree: answers, explanations and warnings."""

import gc
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.model.arrays import Floats
from mctree.model.explain.counterfactuals import CounterfactualFinder
from mctree.model.explain.explanation import LeafExplainer
from mctree.model.explain.record_warnings import RecordWarner
from mctree.model.explain.spelling import Speller
from mctree.model.routing import route, walk
from mctree.model.rows import Label, Rows
from mctree.model.schema import Schema
from mctree.model.tree import Tree

# A piece of an answer says about this many JSON values. As objects, they are written out fastest
# while they fit the processor's cache.
_VALUES_A_PIECE = 10_000
_VALUES_A_PIECE_OF_SENTENCES = 100_000
_VALUES_A_STEP = 10
_MANY_ROWS = 5000

# A row's leaf id, its values by feature, and its warnings.
_Routed = tuple[int, Sequence[float], list[Notice]]
# A leaf's fields, the names of those that a reader could alter, and its explainer. Plain tuples
# are the fastest to unpack.
_Prepared = tuple[dict[str, Any], tuple[str, ...], LeafExplainer]


class Sentences(NamedTuple):
    """Some rows' answers, less what `Predictor.answers` gives."""

    leaf_ids: list[int]
    texts: list[str]  # the explanation, then any counterfactuals
    warnings: dict[int, list[Notice]]  # by place in this piece


class Predictor:
    """Build once per tree. Threads may share it: its caches only ever gain equal values."""

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self._tree = tree
        self._schema = schema
        self.answers = schema.outcome.answers(tree, schema)
        self._paths = tree.paths()
        self._spellers = {index: Speller(index, schema) for index in tree.tested_features}
        self._warner = RecordWarner(tree, schema, self._paths)
        self._leaves: dict[int, _Prepared] = {}

    def leaf_ids(self, rows: Rows) -> NDArray[np.intp]:
        return route(self._tree, rows.values)

    def label_indexes(self, rows: Rows) -> NDArray[np.intp]:
        labels = np.array([node.label for node in self._tree.nodes], dtype=np.intp)
        return labels[self.leaf_ids(rows)]

    def output(self, name: str, rows: Rows) -> Floats:
        """One of the answers' numeric outputs, such as `value` or `probabilities`, by row."""
        [by_node] = (output.by_node for output in self.answers.outputs if output.name == name)
        return np.asarray(by_node)[self.leaf_ids(rows)]

    def probabilities(self, rows: Rows) -> Floats:
        """[row, class], with classes in the schema's order."""
        return self.output("probabilities", rows)

    def by_row(self, rows: Rows) -> dict[str, list[float | None]]:
        """The fields that depend on more of a record than its leaf. None where it lacks that."""
        if rows.exposure is None:
            return {}
        found = self.answers.by_row(rows, self.leaf_ids(rows))
        return {name: [x if x == x else None for x in of.tolist()] for name, of in found.items()}

    def predict(
        self,
        rows: Rows,
        *,
        explain: bool = True,
        counterfactuals: bool = False,
        strict: bool = False,
        reasons_for: Label | None = None,
    ) -> list[dict[str, Any]]:
        """One JSON-ready prediction a row. Counterfactuals bring the explanation with them."""
        toward = self._checked(rows, strict, reasons_for)
        routed = chain.from_iterable(self._routed(rows, counterfactuals))
        if len(rows) < _MANY_ROWS:
            predictions = self._predictions(routed, rows, explain, counterfactuals, toward)
        else:
            with _collector_paused():
                predictions = self._predictions(routed, rows, explain, counterfactuals, toward)
        if by_row := self.by_row(rows):
            [predictions] = _with_fields([predictions], by_row)
        return predictions

    def pieces(
        self,
        rows: Rows,
        *,
        explain: bool = True,
        counterfactuals: bool = False,
        strict: bool = False,
        reasons_for: Label | None = None,
    ) -> Iterator[list[dict[str, Any]]]:
        """`predict` in pieces of bounded size. This call raises any refusal, not a later piece."""
        toward = self._checked(rows, strict, reasons_for)
        pieces = (
            self._predictions(piece, rows, explain, counterfactuals, toward)
            for piece in self._routed(rows, counterfactuals)
        )
        return _with_fields(pieces, by_row) if (by_row := self.by_row(rows)) else pieces

    def sentences(
        self,
        rows: Rows,
        *,
        explain: bool = True,
        counterfactuals: bool = False,
        strict: bool = False,
        reasons_for: Label | None = None,
    ) -> Iterator[Sentences]:
        """Like `pieces`, for an answer that is a table and needs no object for each row."""
        self._checked(rows, strict, reasons_for)
        return (
            self._sentences(piece, rows, explain, counterfactuals)
            for piece in self._routed(rows, counterfactuals, _VALUES_A_PIECE_OF_SENTENCES)
        )

    def reason_codes(self, leaf_id: int, reasons_for: Label | None = None) -> list[str]:
        _, _, explainer = self._leaves.get(leaf_id) or self._prepare(leaf_id)
        return explainer.reason_codes(self._toward(reasons_for))

    @cached_property
    def _finder(self) -> CounterfactualFinder:
        return CounterfactualFinder(self.answers, self._spellers)

    def _checked(self, rows: Rows, strict: bool, reasons_for: Label | None) -> int | None:
        """Refuse what must be refused, and return what reasons argue toward."""
        if strict:
            self._warner.refuse_novelties(rows)
        return self._toward(reasons_for)

    def _toward(self, reasons_for: Label | None) -> int | None:
        return None if reasons_for is None else self.answers.class_index(reasons_for, "reasons_for")

    def _routed(
        self, rows: Rows, counterfactuals: bool, n_values: int = _VALUES_A_PIECE
    ) -> Iterable[Iterable[_Routed]]:
        if len(rows) != 1:
            n_rows = max(n_values // self._values_a_row(counterfactuals), 1)
            return self._routed_in_pieces(rows, n_rows)
        row = rows.values[:, 0].tolist()
        leaf_id = walk(self._tree, row)
        return [[(leaf_id, row, self._warner.for_rows(rows)(leaf_id, row))]]

    def _routed_in_pieces(self, rows: Rows, n_rows: int) -> Iterator[Iterable[_Routed]]:
        all_leaf_ids, warn = self.leaf_ids(rows), self._warner.for_rows(rows)
        # Only the columns that an answer mentions become Python floats.
        columns: list[Iterable[float]] = [repeat(math.nan)] * len(self._schema.features)
        for start in range(0, len(rows), n_rows):
            leaf_ids = all_leaf_ids[start : start + n_rows].tolist()
            for index in self._spellers:
                columns[index] = rows.values[index, start : start + n_rows].tolist()
            by_row = zip(leaf_ids, zip(*columns, repeat(math.nan)), strict=False)
            yield ((leaf_id, row, warn(leaf_id, row)) for leaf_id, row in by_row)

    def _values_a_row(self, counterfactuals: bool) -> int:
        n_labels, depth = self._schema.outcome.n_labels, max(map(len, self._paths.values()))
        n_paths = 1 + (self._finder.most_found if counterfactuals else 0)
        return 2 * n_labels + _VALUES_A_STEP * (depth + 1) * n_paths

    def _predictions(
        self,
        piece: Iterable[_Routed],
        rows: Rows,
        explain: bool,
        counterfactuals: bool,
        toward: int | None,
    ) -> list[dict[str, Any]]:
        predictions, leaves, unseen = [], self._leaves, rows.unseen
        for leaf_id, row, warnings in piece:
            fields, nested, explainer = leaves.get(leaf_id) or self._prepare(leaf_id)
            prediction = fields.copy()
            prediction["warnings"] = warnings
            for name in nested:
                prediction[name] = fields[name].copy()
            if explain or counterfactuals:
                explanation = prediction["explanation"] = explainer.explain(row, unseen, toward)
                if counterfactuals:
                    found = explanation["counterfactuals"] = self._finder.find(row, unseen, leaf_id)
                    if not found:
                        explanation["text"] += f" {self._finder.none_text}"
            predictions.append(prediction)
        return predictions

    def _sentences(
        self, piece: Iterable[_Routed], rows: Rows, explain: bool, counterfactuals: bool
    ) -> Sentences:
        leaf_ids, texts, warnings = said = Sentences([], [], {})
        leaves, unseen = self._leaves, rows.unseen
        for leaf_id, row, of_row in piece:
            if of_row:
                warnings[len(leaf_ids)] = of_row
            text = ""
            if explain or counterfactuals:
                _, _, explainer = leaves.get(leaf_id) or self._prepare(leaf_id)
                text = explainer.text(row, unseen)
            if counterfactuals:
                ways = [way["text"] for way in self._finder.find(row, unseen, leaf_id)]
                text = " ".join([text, *(ways or [self._finder.none_text])])
            leaf_ids.append(leaf_id)
            texts.append(text)
        return said

    def _prepare(self, leaf_id: int) -> _Prepared:
        answer = self.answers.answer(leaf_id)
        leaf = self._leaves[leaf_id] = (
            {**answer, "leaf_id": leaf_id, "warnings": None},
            tuple(name for name, value in answer.items() if isinstance(value, dict)),
            LeafExplainer(self.answers, leaf_id, self._paths[leaf_id], self._spellers),
        )
        return leaf


def _with_fields(
    pieces: Iterable[list[dict[str, Any]]], by_row: dict[str, list[float | None]]
) -> Iterator[list[dict[str, Any]]]:
    columns = {name: iter(values) for name, values in by_row.items()}
    for piece in pieces:
        for name, values in columns.items():
            for prediction, value in zip(piece, values, strict=False):
                if value is not None:
                    prediction[name] = value
        yield piece


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Answers hold no cycles, yet searching a growing list for them takes most of its time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
