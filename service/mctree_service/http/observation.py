"""Gives each request an id, a log line, its metrics and the safety headers."""

import functools
import os
import re
import time
from typing import Any

import structlog
from flask import Flask, Response, g, request

from mctree_service import metrics

_GIVEN_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"))

log = structlog.get_logger()


def observe(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_end)


def _begin() -> None:
    g.started = time.perf_counter()
    given = request.environ.get("HTTP_X_REQUEST_ID", "")
    g.request_id = given if _GIVEN_ID.fullmatch(given) else os.urandom(8).hex()


def _end(response: Response) -> Response:
    elapsed, request_id = time.perf_counter() - g.started, g.request_id
    rule, status = request.url_rule, response.status_code
    # The route, not the URL: a query may hold users' values, and labels must be few.
    route = rule.rule if rule else "unmatched"
    method = request.method if request.method in _METHODS else "OTHER"
    count, duration = _instruments(method, route, status)
    count.inc()
    duration.observe(elapsed)
    response.headers.add("X-Request-Id", request_id)
    response.headers.add("X-Content-Type-Options", "nosniff")
    is_routine = method == "GET" and status < 400  # polls and probes would drown the rest
    (log.debug if is_routine else log.info)(
        "request",
        request_id=request_id,
        method=method,
        route=route,
        status=status,
        ms=round(elapsed * 1000, 2),
        **(request.view_args or {}),
    )
    return response


@functools.cache
def _instruments(method: str, route: str, status: int) -> tuple[Any, Any]:
    return (
        metrics.REQUESTS.labels(method, route, status),
        metrics.REQUEST_SECONDS.labels(method, route),
    )
