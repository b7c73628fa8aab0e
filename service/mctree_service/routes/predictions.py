"""Predicting with a tree or a model, from records or a file."""

import json
import re
from collections.abc import Sequence
from typing import Any

from flask import Response, g, request
from werkzeug.exceptions import Forbidden

from mctree.errors import Notice, OverLimit, UnsupportedFormat
from mctree.tables import Bound, ReadOptions
from mctree_service import shapes
from mctree_service.http.bodies import SentFile, json_object, query_fields, sent_file
from mctree_service.http.fields import parse_fields, refuse_unknown, take_fields
from mctree_service.http.operations import Routes
from mctree_service.http.replies import reply_in_pieces
from mctree_service.http.workload import reading_limits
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


@routes.add("POST", "/trees/<tree_id>/predict", **_DESCRIBED)
def predict_with_tree(tree_id: str) -> Response:
    """Predict with any candidate tree, published or not.

    Records are answered in JSON and a file in CSV, unless Accept asks for the other.
    """
    return _answer(parts().trees.candidate(tree_id))


@routes.add("POST", "/models/<name>/versions/<int:version>/predict", access="predict", **_DESCRIBED)
@routes.add("POST", "/models/<name>/predict", access="predict", **_DESCRIBED)
def predict_with_model(name: str, version: int | None = None) -> Response:
    """Predict with a model.

    Records are answered in JSON and a file in CSV, unless Accept asks for the other.
    """
    return _answer(parts().trees.model(name, version))


def check_trial(options: PredictOptions) -> None:
    """Else a caller could keep real decisions out of a model's traffic."""
    if options.trial and g.access != "full":
        raise Forbidden("Only a key of MCTREE_API_KEYS may set trial. Leave it out.")


def _answer(tree: LoadedTree) -> Response:
    as_csv = _wants_csv(by_default=not request.is_json)
    bound, options = _from_records(tree, as_csv) if request.is_json else _from_file(tree)
    batch = Batch(tree, bound, options, parts(), g.observation)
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
