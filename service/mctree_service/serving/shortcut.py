"""Answers the commonest request, a few JSON records to predict, in front of Flask.

Flask's request and response objects cost more than the prediction does. Whatever is unusual or
goes wrong here is passed to Flask untouched, so every error is still worded in one place.
"""

import functools
import io
from collections.abc import Iterable, Mapping
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.exceptions import HTTPException

from mctree.tables import parse_json
from mctree_service.http.access import Denial, Gate
from mctree_service.http.observation import Observation
from mctree_service.http.replies import encode
from mctree_service.routes import predictions
from mctree_service.serving import handler
from mctree_service.wiring import Parts

_JSON = "application/json"
_LARGEST_BODY = 1 << 16  # beyond it, Flask's share of the time is small
_PATHS_CACHED = 1024


class PredictionShortcut:
    def __init__(self, app: Flask, parts: Parts, gate: Gate) -> None:
        self._flask = app.wsgi_app
        self._parts = parts
        self._gate = gate
        self._urls = app.url_map.bind("")
        self._largest_body = min(_LARGEST_BODY, parts.settings.max_json_bytes)
        self._route = functools.lru_cache(_PATHS_CACHED)(self._find_route)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        route = self._route(environ["PATH_INFO"]) if self._is_plain(environ) else None
        if route is None or isinstance(self._gate.admit(environ, "predict"), Denial):
            return self._flask(environ, start_response)
        observation = Observation(environ)
        body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
        try:
            answer = self._answer(body, route[1])
        except Exception:
            return self._flask({**environ, "wsgi.input": io.BytesIO(body)}, start_response)
        headers = [("Content-Type", _JSON), ("Content-Length", str(len(answer)))]
        start_response("200 OK", headers + observation.end(*route, 200))
        return [answer]

    def _is_plain(self, environ: WSGIEnvironment) -> bool:
        length = environ.get("CONTENT_LENGTH") or ""
        return (
            environ["REQUEST_METHOD"] == "POST"
            and environ.get("CONTENT_TYPE") == _JSON
            and environ.get("HTTP_ACCEPT", "*/*") in ("*/*", _JSON)
            and not environ.get("QUERY_STRING")
            and length.isdecimal()
            and int(length) <= self._largest_body
        )

    def _find_route(self, path: str) -> tuple[str, Mapping[str, Any]] | None:
        try:
            rule, arguments = self._urls.match(path, "POST", return_rule=True)
        except HTTPException:
            return None
        is_prediction = rule.endpoint.startswith(f"{predictions.routes.blueprint.name}.")
        return (rule.rule, arguments) if is_prediction else None

    def _answer(self, body: bytes, arguments: Mapping[str, Any]) -> bytes:
        trees, limits = self._parts.trees, self._parts.settings
        is_candidate = "tree_id" in arguments
        tree = trees.candidate(**arguments) if is_candidate else trees.model(**arguments)
        records, options = handler.read_request(parse_json(body, limits))
        bound = tree.binder.records(records, limits, strict=options.strict)
        return encode(handler.as_json(tree, handler.predict(tree, bound, options)))
