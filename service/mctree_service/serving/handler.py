"""The one handler behind every way of asking for predictions."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from mctree.tables import Bound, predictions_csv
from mctree.validation import StrictModel
from mctree_service import metrics
from mctree_service.http.bodies import as_records
from mctree_service.http.fields import refuse_unknown
from mctree_service.http.observation import Observation
from mctree_service.http.replies import encode
from mctree_service.serving.tree_cache import LoadedTree
from mctree_service.wiring import Parts

_counter = functools.lru_cache(maxsize=1024)(metrics.PREDICTIONS.labels)


class PredictOptions(StrictModel):
    explain: bool = True
    strict: bool = Field(False, description="Refuse what would otherwise give a warning.")
    counterfactuals: bool = Field(False, description="Say what would change the label.")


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
    parts: Parts
    observation: Observation

    def predictions(self) -> Iterator[list[dict[str, Any]]]:
        predictions = self.tree.predictor.predict(self.bound.rows, **vars(self.options))
        for row, warnings in self.bound.warnings.items():
            predictions[row]["warnings"] += warnings
        self._count([p["leaf_id"] for p in predictions])
        return iter([predictions])

    def as_json(self) -> Iterator[bytes]:
        (predictions,) = self.predictions()
        yield encode(
            {"tree_id": self.tree.tree_id, "model": self.tree.model, "predictions": predictions}
        )

    def as_csv(self) -> Iterator[bytes]:
        (predictions,) = self.predictions()
        yield predictions_csv(
            self.bound,
            predictions,
            self.tree.schema,
            tree_id=self.tree.tree_id,
            model=self.tree.model,
        )

    def _count(self, leaf_ids: Sequence[int]) -> None:
        model = self.observation.model = self.tree.model or {}
        _counter(model.get("name", ""), model.get("version", "")).inc(len(leaf_ids))
