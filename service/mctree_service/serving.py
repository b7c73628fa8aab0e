"""The one handler behind every way of asking for predictions."""

import functools
from typing import Any

from pydantic import Field

from mctree.tables import Bound
from mctree.validation import StrictModel
from mctree_service import metrics
from mctree_service.tree_cache import LoadedTree

_counter = functools.lru_cache(maxsize=1024)(metrics.PREDICTIONS.labels)


class PredictOptions(StrictModel):
    explain: bool = True
    strict: bool = Field(False, description="Refuse what would otherwise give a warning.")
    counterfactuals: bool = Field(False, description="Say what would change the label.")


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
