"""Predicting with a tree or a model, from records or a file."""

import json
import re
from collections.abc import Sequence
from typing import Any

from flask import Response, g, request

from mctree.errors import Forbidden, Notice, OverLimit, UnsupportedFormat
from mctree.tables import Bound, ReadOptions
from mctree_service import shapes
from mctree_service.http.access import caller
from mctree_service.http.bodies import SentFile, json_object, query_fields, sent_file
from mctree_service.http.fields import parse_fields, refuse_unknown, take_fields
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply_in_pieces
from mctree_service.http.workload import reading_limits
from mctree_service.serving.entries import retry_key
from mctree_service.serving.handler import Batch, PredictOptions, PredictRequest, read_request
from mctree_service.tree_cache import LoadedTree
from mctree_service.wiring import parts

routes = Routes("predictions")

_JSON, _CSV = "application/json", "text/csv"
_LONGEST_NOTICE, _LONGEST_HEADER = 400, 3000
_ENVELOPE = re.compile(rb'\s*\{\s*"(%b)"' % "|".join(PredictRequest.model_fields).encode())


_DESCRIBED: dict[str, Any] = {
    "lane": "serving",
    "json": PredictRequest,
    "form": [PredictOptions, ReadOptions],
    "raw_file": True,
    "reply": shapes.Predictions,
    "reply_types": [_CSV],
}
RETRY_HEADER = {
    "Idempotency-Key": "If the model keeps a log, a retry with the same key and records gets the "
    "same decisions, which are stored once."
}
_OF_A_MODEL = _DESCRIBED | {"access": "predict", "headers": RETRY_HEADER}


@routes.add("POST", "/trees/<tree_id>/predict", access="read", **_DESCRIBED)
def predict_with_tree(tree_id: str) -> Response:
    """Predict with any candidate tree, published or not.

    Records are answered in JSON and a file in CSV, unless Accept asks for the other.
    """
    return _answer(parts().trees.candidate(tree_id))


@routes.add("POST", "/models/<name>/versions/<int:version>/predict", **_OF_A_MODEL)
@routes.add("POST", "/models/<name>/predict", **_OF_A_MODEL)
def predict_with_model(name: str, version: int | None = None) -> Response:
    """Predict with a model.

    Records are answered in JSON and a file in CSV, unless Accept asks for the other. If the
    model keeps a log, the decisions are stored first, and 503 says that they could not be.
    """
    return _answer(*asked_model(name, version))


def asked_model(name: str, version: int | None) -> tuple[LoadedTree, bytes | None]:
    """The version that answers, and the request's key for retries.

    A retry is answered by the version that answered first, whatever has been published since.
    """
    tree, key = parts().trees.model(name, version), retry_key(request.environ, g.observation)
    if tree.log is None or key is None or version is not None:
        return tree, key
    earlier = parts().store.decisions.receipt(tree.log, key)
    return (tree if earlier is None else parts().trees.model(name, earlier.version)), key


def check_trial(options: PredictOptions) -> None:
    """Else a caller could keep real decisions out of a model's traffic and its log."""
    if options.trial and caller().role == "predict":
        raise Forbidden("A key with the role predict may not set trial. Leave it out.")


def _answer(tree: LoadedTree, key: bytes | None = None) -> Response:
    as_csv = _wants_csv(by_default=not request.is_json)
    bound, options = _from_records(tree, as_csv) if request.is_json else _from_file(tree)
    batch = Batch(tree, bound, options, parts(), g.observation)
    batch.store(key)
    if not as_csv:
        return reply_in_pieces(batch.as_json(), _JSON)
    response = reply_in_pieces(batch.as_csv(), _CSV)
    if bound.notices:
        response.headers["X-Warnings"] = _as_header(bound.notices)
    return response


def _from_records(tree: LoadedTree, as_csv: bool) -> tuple[Bound, PredictOptions]:
    in_query = parse_fields(query_fields(), PredictOptions).model_dump(exclude_unset=True)
    body = json_object(max_records=parts().settings.max_records)
    records, options = read_request(in_query | body)
    check_trial(options)
    with reading_limits() as limits:
        bound = tree.binder.records(records, limits, **options.for_binder())
        if as_csv and len(records) * len(set().union(*records)) > limits.max_cells:
            raise OverLimit(
                f"As a table, the records have more than {limits.max_cells:,} cells "
                "(MCTREE_MAX_CELLS). Send fewer, or ask for JSON."
            )
    return bound, options


def _from_file(tree: LoadedTree) -> tuple[Bound, PredictOptions]:
    with sent_file() as (sent, fields):
        _refuse_untyped_json(sent)
        refuse_unknown(fields, PredictOptions, ReadOptions)
        options, reading = take_fields(fields, PredictOptions), take_fields(fields, ReadOptions)
        check_trial(options)
        about = {"name": sent.name, "media_type": sent.media_type, **options.for_binder()}
        with reading_limits() as limits:
            return tree.binder.file(sent.content, reading, limits, **about), options


def _as_header(notices: Sequence[Notice]) -> str:
    """As many as fit in what proxies pass on, in JSON that is all ASCII."""
    shown = [{"code": n["code"], "message": n["message"][:_LONGEST_NOTICE]} for n in notices]
    while len(text := json.dumps(shown)) > _LONGEST_HEADER:
        shown.pop()
    return text.replace("\x7f", " ")


def _refuse_untyped_json(sent: SentFile) -> None:
    """`curl -d` labels JSON as a form. Read as a file, its options would be lost in silence."""
    start = sent.content.read(200)
    sent.content.seek(0)
    if request.mimetype == "application/x-www-form-urlencoded" and _ENVELOPE.match(start):
        raise UnsupportedFormat("For JSON, send the header Content-Type: application/json.")


def _wants_csv(*, by_default: bool) -> bool:
    if request.environ.get("HTTP_ACCEPT", "*/*") == "*/*":
        return by_default
    offered = [_CSV, _JSON] if by_default else [_JSON, _CSV]
    return request.accept_mimetypes.best_match(offered, offered[0]) == _CSV
