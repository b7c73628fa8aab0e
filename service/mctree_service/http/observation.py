"""Gives each request an id, a log line, its metrics and the safety headers."""

import functools
import random
import re
import time
from collections.abc import Mapping
from typing import Any
from wsgiref.types import WSGIEnvironment

import structlog
from flask import Flask, Response, g, request

from mctree.logs import log_quickly
from mctree_service import metrics

OBSERVATION = "mctree.observation"  # the edge begins it, so that waiting is timed too

_GIVEN_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))

log = structlog.get_logger()


class Observation:
    def __init__(self, environ: WSGIEnvironment) -> None:
        self._started = time.perf_counter()
        self._method = method if (method := environ["REQUEST_METHOD"]) in _METHODS else "OTHER"
        given = environ.get("HTTP_X_REQUEST_ID", "")
        self.request_id = (
            given if given and _GIVEN_ID.fullmatch(given) else random.randbytes(8).hex()
        )
        self.model: Mapping[str, Any] = {}  # the name and version that answered
        self.key: str | None = None  # the name of the caller's key

    def headers(self) -> list[tuple[str, str]]:
        headers = [("X-Request-Id", self.request_id), ("X-Content-Type-Options", "nosniff")]
        if self.model:
            headers.append(("X-Model-Version", str(self.model["version"])))
        return headers

    def end(self, route: str, arguments: Mapping[str, Any], status: int) -> None:
        """The URL is not logged: its query may hold users' values."""
        elapsed = time.perf_counter() - self._started
        count, duration = _instruments(self._method, route, status)
        count.inc()
        duration.observe(elapsed)
        event = {
            "request_id": self.request_id,
            "method": self._method,
            "route": route,
            "status": status,
            "ms": int(elapsed * 100_000) / 100,
            **arguments,
            **self.model,
            "event": "request",
        }
        if self.key:
            event["key"] = self.key
        event.pop("key_name", None)  # someone may give a key's secret in place of its name
        if self._method == "GET" and status < 400:  # polls and probes would drown the rest
            log.debug(**event)
        else:
            log_quickly(event)


def observe(app: Flask) -> None:
    @app.before_request
    def begin() -> None:
        g.observation = request.environ.get(OBSERVATION) or Observation(request.environ)
        g.request_id = g.observation.request_id

    @app.after_request
    def end(response: Response) -> Response:
        route = request.url_rule.rule if request.url_rule else "unmatched"
        response.headers.extend(g.observation.headers())
        finish = functools.partial(
            g.observation.end, route, request.view_args or {}, response.status_code
        )
        if response.is_streamed and not response.direct_passthrough:
            response.call_on_close(finish)
        else:
            finish()
        return response


@functools.cache
def _instruments(method: str, route: str, status: int) -> tuple[Any, Any]:
    return (
        metrics.REQUESTS.labels(method, route, status),
        metrics.REQUEST_SECONDS.labels(method, route),
    )
