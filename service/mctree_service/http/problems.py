"""The one place where errors become RFC 9457 problem documents."""

import errno
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

import structlog
from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from mctree import errors
from mctree.validation import MAX_FAULTS
from mctree_service.http.replies import reply

# An error may quote the request, and must not grow with it.
_LONGEST_TEXT = 4000

_STATUSES = {
    errors.Malformed: 400,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.TooSlow: 408,
    errors.Outdated: 412,  # before Conflict, of which it is a kind
    errors.Conflict: 409,
    errors.OverLimit: 413,
    errors.UnsupportedFormat: 415,
    errors.Invalid: 422,
    errors.QueueFull: 429,
    errors.DiskFull: 507,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "10"},
    503: {"Retry-After": "5"},
}

log = structlog.get_logger()


def report_problems(app: Flask) -> None:
    app.register_error_handler(errors.StoreUnavailable, _store_unavailable)
    app.register_error_handler(errors.DiskFull, _refused)
    app.register_error_handler(errors.MctreeError, _refused)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(OSError, _system_error)
    app.register_error_handler(MemoryError, _out_of_memory)
    app.register_error_handler(Exception, _crashed)


def problem(
    status: int, detail: str, faults: Sequence[errors.FieldError] = (), **members: Any
) -> Response:
    body = {"status": status, "title": HTTPStatus(status).phrase, "detail": _cut(detail), **members}
    if faults:
        body["errors"] = [
            {"field": _cut(field), "message": _cut(message)}
            for field, message in faults[:MAX_FAULTS]
        ]
    if _is_open_inference(request.path):
        body["error"] = body["detail"]  # where its clients look
    return reply(body, status, _HEADERS.get(status), problem_type(request.path))


def problem_type(path: str) -> str:
    """KServe's client reads an error's reason only from plain JSON."""
    return "application/json" if _is_open_inference(path) else "application/problem+json"


def _is_open_inference(path: str) -> bool:
    return path.split("/")[1:2] == ["v2"]


def _cut(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}…{text[-half:]}"


def _refused(error: errors.MctreeError) -> Response:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 422)
    return problem(status, error.detail, error.errors)


def _store_unavailable(error: errors.StoreUnavailable) -> Response:
    # The cause names hosts and users, so it goes to the operator alone.
    log.warning("database unavailable", request_id=g.request_id, reason=error.detail)
    return problem(503, "The database is unavailable. Try again shortly.")


def _http_error(error: HTTPException) -> Response:
    if isinstance(error, NotFound):
        return problem(404, f"Nothing is at {request.path}. The routes are listed at /docs.")
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        response = problem(405, f"{request.path} takes {allowed}, not {request.method}.")
        response.headers["Allow"] = allowed
        return response
    return problem(error.code or 500, error.description or error.name)


def _system_error(error: OSError) -> Response:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return _crashed(error)
    return problem(
        507,
        "The disk of the service's temporary folder (TMPDIR) is full, so nothing was done. "
        "Free some space there, or send less at a time.",
    )


def _out_of_memory(error: MemoryError) -> Response:
    log.error("out of memory", request_id=g.request_id, exc_info=error)
    return problem(413, "The request needs more memory than the service has. Send less at a time.")


def _crashed(error: Exception) -> Response:
    log.error("request failed", request_id=g.request_id, exc_info=error)
    return problem(500, f"The service met a fault of its own. Its log has request {g.request_id}.")
