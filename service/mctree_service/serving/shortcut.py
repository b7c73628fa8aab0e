"""Answers the commonest request, a few rows of JSON to predict, without Flask or a thread.

Those cost more than the prediction does. Whatever is unusual, slow or wrong is left to Flask, so
every error is still worded in one place. But once its decisions may have been stored, a request is
never passed on.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any
from wsgiref.types import WSGIEnvironment

from mctree.tables import parse_json
from mctree_service.http.observation import OBSERVATION, Observation
from mctree_service.http.operations import Operation
from mctree_service.http.spooling import SMALL_BODY
from mctree_service.serving import entries, handler, inference
from mctree_service.tree_cache import LoadedTree
from mctree_service.wiring import Wiring

_JSON = "application/json"
_TYPES = frozenset(
    _JSON + rest for rest in ("", ";charset=utf-8", "; charset=utf-8", "; charset=UTF-8")
)
# Every other request waits meanwhile.
_MOST_ROWS = 32
_MOST_NAMES_COMPARED = 256  # an unknown field may be any tested column, misspelt

_Prepared = tuple[handler.Batch, Iterator[bytes]] | None


def applies(operation: Operation, environ: WSGIEnvironment) -> bool:
    return (
        operation.json in _ANSWERS
        and environ.get("CONTENT_TYPE") in _TYPES
        and environ.get("HTTP_ACCEPT", "*/*") in ("*/*", _JSON)
        and not environ["QUERY_STRING"]
        and "HTTP_CONTENT_ENCODING" not in environ
        and "HTTP_INFERENCE_HEADER_CONTENT_LENGTH" not in environ
        and environ["REQUEST_METHOD"] == "POST"
    )


async def answer_quickly(
    parts: Wiring,
    operation: Operation,
    place: Mapping[str, Any],
    body: bytes,
    environ: WSGIEnvironment,
) -> bytes | None:
    tree, observation = parts.trees.loaded(**place), environ[OBSERVATION]
    if tree is None or len(body) > SMALL_BODY:
        return None
    try:
        asked = parse_json(body, parts.settings)
        if (prepared := _ANSWERS[operation.json](tree, asked, parts, observation)) is None:
            return None
        batch, pieces = prepared
        if not batch.is_logged:
            return b"".join(pieces)
        entry = batch.entry(entries.retry_key(environ, observation))
    except Exception:
        return None
    return b"".join(pieces) if await batch.store_soon(entry) else None


def _predict(tree: LoadedTree, body: Any, parts: Wiring, observation: Observation) -> _Prepared:
    records, options = handler.read_request(body)
    names = records[0].keys() if len(records) == 1 else set().union(*records)
    if not _is_quick(tree, len(records), names, options):
        return None
    bound = tree.binder.records(records, parts.settings, **options.for_binder())
    batch = handler.Batch(tree, bound, options, parts, observation)
    return batch, batch.as_json()


def _infer(tree: LoadedTree, body: Any, parts: Wiring, observation: Observation) -> _Prepared:
    asked = inference.read_request(body, parts.settings)
    n_rows, names = math.prod(asked.inputs[0].shape[:1]), {one.name for one in asked.inputs}
    if not _is_quick(tree, n_rows, names, asked.options):
        return None
    return inference.prepare(tree, asked, b"", parts.settings, parts, observation)


def _is_quick(
    tree: LoadedTree, n_rows: int, names: Set[str], options: handler.PredictOptions
) -> bool:
    if n_rows > _MOST_ROWS or options.counterfactuals or options.trial:
        return False
    known = tree.binder.names
    return names <= known or len(names - known) * (tree.n_tested or 1) <= _MOST_NAMES_COMPARED


_ANSWERS: dict[Any, Callable[[LoadedTree, Any, Wiring, Observation], _Prepared]] = {
    handler.PredictRequest: _predict,
    inference.InferRequest: _infer,
}
