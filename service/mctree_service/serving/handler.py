"""The one handler behind every way of asking for predictions."""

import functools
from typing import Any

from pydantic import Field

from mctree.tables import Bound
from mctree.validation import StrictModel
from mctree_service import metrics
from mctree_service.http.bodies import as_records
from mctree_service.http.fields import refuse_unknown
from mctree_service.serving.tree_cache import LoadedTree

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
    refuse_unknown(body, PredictRequest)
    records = as_records(body.pop("records", None))
    return records, PredictOptions.parse(body, strict=True) if body else _DEFAULTS


def as_json(tree: LoadedTree, predictions: list[dict[str, Any]]) -> dict[str, Any]:
    return {"tree_id": tree.tree_id, "model": tree.model, "predictions": predictions}


def predict(tree: LoadedTree, bound: Bound, options: PredictOptions) -> list[dict[str, Any]]:
    predictions = tree.predictor.predict(
        bound.rows,
        explain=options.explain,
        counterfactuals=options.counterfactuals,
        strict=options.strict,
    )
    for row, warnings in bound.warnings.items():
        predictions[row]["warnings"] += warnings
    _counter(tree.model["name"] if tree.model else "").inc(len(predictions))
    return predictions
