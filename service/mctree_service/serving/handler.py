"""The one handler behind every way of asking for predictions."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from mctree.model.predictor import Sentences
from mctree.model.rows import Label
from mctree.tables import Bound, csv_answer
from mctree.validation import StrictModel
from mctree_service import metrics
from mctree_service.http.bodies import as_records
from mctree_service.http.fields import refuse_unknown
from mctree_service.http.observation import Observation
from mctree_service.http.replies import array_items
from mctree_service.tree_cache import LoadedTree
from mctree_service.wiring import Wiring

Prediction = dict[str, Any]

_counter = functools.lru_cache(maxsize=1024)(metrics.PREDICTIONS.labels)


class PredictOptions(StrictModel):
    explain: bool = True
    strict: bool = Field(False, description="Refuse unknown fields or categories, and new gaps.")
    counterfactuals: bool = Field(False, description="Say what would change the answer.")
    reasons_for: Label | None = Field(
        None, description="The class that the reasons argue toward. Default: the label."
    )
    allow_absent_columns: bool = Field(
        False, description="Take a tested column that is absent as a gap in every row."
    )
    trial: bool = Field(False, description="Answer, but do not count. It needs a full key.")

    def for_binder(self) -> dict[str, Any]:
        return {"strict": self.strict, "allow_absent_columns": self.allow_absent_columns}

    def for_predictor(self) -> dict[str, Any]:
        return {
            "explain": self.explain,
            "strict": self.strict,
            "counterfactuals": self.counterfactuals,
            "reasons_for": self.reasons_for,
        }


class PredictRequest(PredictOptions):
    records: list[dict[str, Any]] = Field(description="Null or absent fields are missing values.")


_DEFAULTS = PredictOptions()


def read_request(body: dict[str, Any]) -> tuple[list[Any], PredictOptions]:
    """A `PredictRequest`, whose records are left for the binder to check."""
    records = body.pop("records", None)
    if not body:
        return as_records(records), _DEFAULTS
    refuse_unknown(body, PredictRequest)
    return as_records(records), PredictOptions.parse(body, strict=True)


@dataclass
class Batch:
    """A request's rows, answered in pieces. Every refusal comes before the first piece."""

    tree: LoadedTree
    bound: Bound
    options: PredictOptions
    parts: Wiring
    observation: Observation

    def __post_init__(self) -> None:
        self.observation.model = self.tree.model or {}

    def as_json(self) -> Iterator[bytes]:
        pieces = self.tree.predictor.pieces(self.bound.rows, **self.options.for_predictor())
        self.bound = Bound(self.bound.rows, self.bound.warnings, ())  # the input is not echoed
        yield self.tree.json_opening
        yield from array_items(self._completed(pieces))
        yield b"]}\n"

    def as_csv(self) -> Iterator[bytes]:
        tree, options = self.tree, self.options.for_predictor()
        yield from csv_answer(
            self.bound,
            tree.predictor,
            tree.schema,
            tree_id=tree.tree_id,
            model=tree.model,
            **options,
        )
        self._count(tree.predictor.leaf_ids(self.bound.rows).tolist())

    def as_sentences(self) -> Iterator[Sentences]:
        """Unlike the predictor's, their warnings are all of a row's, by its place in the batch."""
        start = 0
        for leaf_ids, texts, found in self.tree.predictor.sentences(
            self.bound.rows, **self.options.for_predictor()
        ):
            warnings = {}
            for place in range(len(leaf_ids)):
                if notices := [*found.get(place, ()), *self.bound.warnings.get(start + place, ())]:
                    warnings[start + place] = notices
            start += len(leaf_ids)
            self._count(leaf_ids)
            yield Sentences(leaf_ids, texts, warnings)

    def _completed(self, pieces: Iterator[list[Prediction]]) -> Iterator[list[Prediction]]:
        start, warnings = 0, self.bound.warnings
        for piece in pieces:
            if warnings:
                for row, prediction in enumerate(piece, start):
                    prediction["warnings"] += warnings.get(row, ())
            start += len(piece)
            self._count([prediction["leaf_id"] for prediction in piece])
            yield piece

    def _count(self, leaf_ids: Sequence[int]) -> None:
        if self.options.trial:
            return
        model = self.tree.model or {}
        _counter(model.get("name", ""), model.get("version", "")).inc(len(leaf_ids))
        if model:
            self.parts.traffic.count(model["name"], model["version"], leaf_ids)
