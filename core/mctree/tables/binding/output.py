"""Predictions as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from mctree.model.schema import Schema, label_key
from mctree.tables.binding.binder import Bound

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"\s*[-+][$€£]?[0-9., ]*(?:[0-9][eE][-+]?[0-9]+)?[%€]?")


def predictions_csv(
    bound: Bound,
    predictions: Sequence[Mapping[str, Any]],
    schema: Schema,
    *,
    tree_id: str,
    model: Mapping[str, Any] | None,
) -> bytes:
    """The input's columns, then each row's label, probabilities, explanation and provenance."""
    names, inputs = bound.echo()
    keys = [label_key(label) for label in schema.classes]
    added = ["label", *(f"probability_{key}" for key in keys), "explanation", "leaf_id"]
    added += ["tree_id", "model", "model_version", "warnings"]
    source = [tree_id, *((model["name"], str(model["version"])) if model else ("", ""))]
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_as_text, names + [_unused(name, names) for name in added]))
    for row, (cells, prediction) in enumerate(zip(inputs, predictions, strict=True)):
        warnings = [*bound.warnings.get(row, ()), *prediction["warnings"]]
        answer = [
            label_key(prediction["label"]),
            *(repr(prediction["probabilities"][key]) for key in keys),
            _explained(prediction.get("explanation")),
            str(prediction["leaf_id"]),
            *source,
            " ".join(dict.fromkeys(warning["message"] for warning in warnings)),
        ]
        writer.writerow(map(_as_text, [*cells, *answer]))
    text = buffer.getvalue()
    # Excel takes a file without a byte-order mark for the local code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _explained(explanation: Mapping[str, Any] | None) -> str:
    if explanation is None:
        return ""
    return " ".join(part["text"] for part in (explanation, *explanation.get("counterfactuals", ())))


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name = f"predicted_{name}"
    return name
