"""Answers the commonest request, a few JSON records to predict, without Flask or a thread.

Those cost more than the prediction does. Whatever is unusual, slow or wrong is left to Flask, so
every error is still worded in one place.
"""

from collections.abc import Mapping
from typing import Any
from wsgiref.types import WSGIEnvironment

from mctree.tables import parse_json
from mctree_service.http.observation import Observation
from mctree_service.http.operations import Operation
from mctree_service.serving import handler
from mctree_service.wiring import Parts

_JSON = "application/json"
_TYPES = frozenset(
    _JSON + rest for rest in ("", ";charset=utf-8", "; charset=utf-8", "; charset=UTF-8")
)
# Every other request waits meanwhile.
_LARGEST_BODY = 64 << 10
_MOST_RECORDS = 32


def applies(operation: Operation, environ: WSGIEnvironment) -> bool:
    return (
        operation.json is handler.PredictRequest
        and environ.get("CONTENT_TYPE") in _TYPES
        and environ.get("HTTP_ACCEPT", "*/*") in ("*/*", _JSON)
        and not environ["QUERY_STRING"]
        and "HTTP_CONTENT_ENCODING" not in environ
        and environ["REQUEST_METHOD"] == "POST"
    )


def answer(
    parts: Parts, place: Mapping[str, Any], body: bytes, observation: Observation
) -> bytes | None:
    tree, limits = parts.trees.loaded(**place), parts.settings
    if tree is None or len(body) > _LARGEST_BODY:
        return None
    try:
        records, options = handler.read_request(parse_json(body, limits))
        if len(records) > _MOST_RECORDS or options.counterfactuals:
            return None
        bound = tree.binder.records(records, limits, strict=options.strict)
        return b"".join(handler.Batch(tree, bound, options, parts, observation).as_json())
    except Exception:
        return None
