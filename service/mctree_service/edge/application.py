"""Takes each request from the server to the shortcut or to Flask, and its answer back."""

import functools
import io
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple
from wsgiref.types import WSGIEnvironment

import structlog
from flask import Flask
from werkzeug.exceptions import HTTPException

from mctree.errors import MctreeError
from mctree.store.keys import SECRET_PREFIX
from mctree_service.edge.arrival import Arrival, ClientLeft
from mctree_service.edge.bridge import (
    Message,
    Receive,
    Send,
    environ_of,
    response_body,
    response_start,
)
from mctree_service.edge.flask_runner import FlaskRunner
from mctree_service.edge.lanes import Lane, Lanes
from mctree_service.edge.outbox import TooMuchUnread
from mctree_service.edge.waiting import JobWatch, until_read_again
from mctree_service.http.access import DENIAL
from mctree_service.http.gates import UNKNOWN_KEY, Denial
from mctree_service.http.observation import OBSERVATION, Observation
from mctree_service.http.operations import Operation
from mctree_service.http.spooling import BODY_FAULT, SMALL_BODY, WHOLE_BODY
from mctree_service.http.waiting import MAY_WAIT, JobUnfinished
from mctree_service.http.workload import LARGE_BODY
from mctree_service.routes import ALL_OPERATIONS
from mctree_service.serving import shortcut
from mctree_service.wiring import Wiring

_PATHS_CACHED, _LONGEST_PATH_CACHED = 1024, 200
_CLIENT_LEFT = 499  # nginx's status for it, in the log and the metrics alone

log = structlog.get_logger()


class _Route(NamedTuple):
    operation: Operation
    arguments: Mapping[str, Any]


class Edge:
    """An ASGI application around the Flask one, which still words every refusal."""

    def __init__(self, app: Flask) -> None:
        self._parts: Wiring = app.extensions["mctree"]
        self.settings = self._parts.settings
        self.job_watch = JobWatch(self._parts.store.jobs, self.settings.max_waiting_requests)
        self._lanes = Lanes(self.settings.max_waiting_requests, self.job_watch.most_waiting)
        self._flask = FlaskRunner(app, self._lanes, self.settings.max_unread_bytes)
        self._urls = app.url_map.bind("")
        self._operations = {operation.endpoint: operation for operation in ALL_OPERATIONS}
        self._cached_route = functools.lru_cache(_PATHS_CACHED)(self._find_route)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ, path = environ_of(scope), scope["path"]
        observation = environ[OBSERVATION] = Observation(environ)
        find = self._cached_route if len(path) <= _LONGEST_PATH_CACHED else self._find_route
        route = find(scope["method"], path)
        arrival = Arrival(scope, receive, self.settings.client_timeout_s)
        try:
            if route is None or not await self._admits(environ, route):
                await self._flask.answer_without_body(environ, arrival, send)
            else:
                await self._answer(environ, route, arrival, send)
        except TooMuchUnread:
            reason = "its reader is behind, and MCTREE_MAX_UNREAD_BYTES is used up"
            log.warning("answer cut off", request_id=observation.request_id, reason=reason)

    async def _admits(self, environ: WSGIEnvironment, route: _Route) -> bool:
        asked = (environ, route.operation.access, route.arguments.get("name"))
        caller = self._parts.gate.admit(*asked)
        if caller is UNKNOWN_KEY and SECRET_PREFIX in environ["HTTP_AUTHORIZATION"]:
            await until_read_again(self._parts.keys)  # another process may have just made it
            caller = self._parts.gate.admit(*asked)
        if isinstance(caller, Denial):
            environ[DENIAL] = caller
            return False
        environ[OBSERVATION].key = caller.name
        return True

    async def _answer(
        self, environ: WSGIEnvironment, route: _Route, arrival: Arrival, send: Send
    ) -> None:
        try:
            with await self._collect(environ, route, arrival) as body:
                if not await self._take_shortcut(environ, route, body, send):
                    environ["wsgi.input"] = environ[WHOLE_BODY] = body
                    await self._answer_when_due(environ, route, arrival, send)
        except ClientLeft:
            environ[OBSERVATION].end(route.operation.path, route.arguments, _CLIENT_LEFT)
        except (MctreeError, OSError) as fault:
            environ[BODY_FAULT] = fault
            await self._flask.answer_without_body(environ, arrival, send)

    async def _collect(self, environ: WSGIEnvironment, route: _Route, arrival: Arrival) -> BinaryIO:
        limit = self._parts.body_limits.of(route.operation, environ.get("CONTENT_TYPE", ""))
        size = int(environ.get("CONTENT_LENGTH", 0))
        limit.check(size)
        if size > SMALL_BODY and (lane := self._lane(environ, route, size)):
            lane.check_room()  # before the body is sent in vain
        return await arrival.collect(limit, self._lanes.disk)

    def _find_route(self, method: str, path: str) -> _Route | None:
        """None for the page's files, and for what is no route."""
        try:
            endpoint, arguments = self._urls.match(path, method)
        except HTTPException:
            return None
        operation = self._operations.get(endpoint)
        return operation and _Route(operation, arguments)

    def _lane(self, environ: WSGIEnvironment, route: _Route, size: int) -> Lane | None:
        """None is the event loop itself."""
        lanes, kind = self._lanes, route.operation.lane
        if size > LARGE_BODY:
            return lanes.large
        if kind == "serving" and (size > SMALL_BODY or "HTTP_CONTENT_ENCODING" in environ):
            return lanes.batches
        if kind == "serving":
            tree = self._parts.trees.loaded(**route.arguments)
            return lanes.loading if tree is None else lanes.logged if tree.log else lanes.serving
        if kind == "heavy" or size > SMALL_BODY:
            return lanes.heavy
        if kind == "instant":
            return lanes.plain if environ["QUERY_STRING"] else None
        return {"health": lanes.health, "publishing": lanes.publishing}.get(kind, lanes.general)

    async def _take_shortcut(
        self, environ: WSGIEnvironment, route: _Route, body: BinaryIO, send: Send
    ) -> bool:
        if not (isinstance(body, io.BytesIO) and shortcut.applies(route.operation, environ)):
            return False
        observation: Observation = environ[OBSERVATION]
        answer = await shortcut.answer_quickly(self._parts, *route, body.getvalue(), environ)
        if answer is None:
            return False
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(answer)))]
        await send(response_start(200, headers + observation.headers()))
        await send(response_body(answer))
        observation.end(route.operation.path, route.arguments, 200)
        return True

    async def _answer_when_due(
        self, environ: WSGIEnvironment, route: _Route, arrival: Arrival, send: Send
    ) -> None:
        lane = self._lane(environ, route, arrival.size)
        try:
            return await self._flask.answer(lane, {**environ, MAY_WAIT: True}, arrival, send)
        except JobUnfinished as unfinished:
            job_id, seconds = unfinished.args
        await arrival.unless_client_leaves(self.job_watch.until_ended(job_id, seconds))
        return await self._flask.answer(self._lanes.woken, environ, arrival, send)
