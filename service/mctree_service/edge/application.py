"""Takes each request from the server to the shortcut or to Flask, and its answer back."""

import asyncio
import functools
import io
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any, BinaryIO, NamedTuple
from wsgiref.types import WSGIEnvironment

from flask import Flask
from werkzeug.exceptions import HTTPException

from mctree.errors import MctreeError
from mctree_service.edge.arrival import Arrival, ClientLeft
from mctree_service.edge.bridge import (
    Message,
    Receive,
    Send,
    WsgiAnswer,
    environ_of,
    response_body,
    response_start,
)
from mctree_service.edge.lanes import LARGE_BODY, Lanes
from mctree_service.http.gates import Denial
from mctree_service.http.observation import OBSERVATION, Observation
from mctree_service.http.operations import Operation
from mctree_service.http.spooling import BODY_FAULT, SMALL_BODY, WHOLE_BODY
from mctree_service.routes import ALL_OPERATIONS
from mctree_service.serving import shortcut
from mctree_service.wiring import Parts

_PATHS_CACHED = 1024
_CLIENT_LEFT = 499  # nginx's status for it, in the log and the metrics alone


class _Route(NamedTuple):
    operation: Operation
    arguments: Mapping[str, Any]


class Edge:
    """An ASGI application around the Flask one, which still words every refusal."""

    def __init__(self, app: Flask) -> None:
        self._app = app
        self._parts: Parts = app.extensions["mctree"]
        self._lanes = Lanes()
        self._urls = app.url_map.bind("")
        self._operations = {operation.endpoint: operation for operation in ALL_OPERATIONS}
        self._route = functools.lru_cache(_PATHS_CACHED)(self._find_route)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = environ_of(scope)
        observation = environ[OBSERVATION] = Observation(environ)
        route = self._route(scope["method"], scope["path"])
        arrival = Arrival(scope, receive, self._parts.settings.client_timeout_s)
        if route is None or isinstance(
            self._parts.gate.admit(environ, route.operation.access), Denial
        ):
            return await self._answer_without_body(environ, arrival, send)
        limit = self._parts.body_limits.of(route.operation, environ.get("CONTENT_TYPE", ""))
        try:
            limit.check(int(environ.get("CONTENT_LENGTH", 0)))
            body = await arrival.collect(limit, self._lanes.disk)
        except ClientLeft:
            return observation.end(route.operation.path, route.arguments, _CLIENT_LEFT)
        except (MctreeError, OSError) as fault:
            environ[BODY_FAULT] = fault
            return await self._answer_without_body(environ, arrival, send)
        with body:
            if not await self._take_shortcut(environ, route, body, send):
                environ["wsgi.input"] = environ[WHOLE_BODY] = body
                lane = self._lane(route, arrival.size, "HTTP_CONTENT_ENCODING" in environ)
                await self._send_answer(lane, environ, arrival, send)
                await send(response_body(b""))
        return None

    def _find_route(self, method: str, path: str) -> _Route | None:
        """None for the page's files, and for what is no route."""
        try:
            endpoint, arguments = self._urls.match(path, method)
        except HTTPException:
            return None
        operation = self._operations.get(endpoint)
        return operation and _Route(operation, arguments)

    def _lane(self, route: _Route, size: int, is_compressed: bool) -> Executor | None:
        """None is the event loop itself."""
        lanes, kind = self._lanes, route.operation.lane
        if size > LARGE_BODY:
            return lanes.large
        if kind == "serving" and (size > SMALL_BODY or is_compressed):
            return lanes.batches
        if kind == "serving":
            is_loaded = self._parts.trees.loaded(**route.arguments) is not None
            return lanes.serving if is_loaded else lanes.loading
        return {"instant": None, "health": lanes.health}.get(kind, lanes.general)

    async def _take_shortcut(
        self, environ: WSGIEnvironment, route: _Route, body: BinaryIO, send: Send
    ) -> bool:
        if not (isinstance(body, io.BytesIO) and shortcut.applies(route.operation, environ)):
            return False
        observation: Observation = environ[OBSERVATION]
        answer = shortcut.answer(self._parts, *route, body.getvalue(), observation)
        if answer is None:
            return False
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(answer)))]
        await send(response_start(200, headers + observation.headers()))
        await send(response_body(answer))
        observation.end(route.operation.path, route.arguments, 200)
        return True

    async def _answer_without_body(
        self, environ: WSGIEnvironment, arrival: Arrival, send: Send
    ) -> None:
        environ["wsgi.input"] = io.BytesIO()
        await self._send_answer(self._lanes.plain, environ, arrival, send)
        await arrival.discard_rest()
        await send(response_body(b""))

    async def _send_answer(
        self, lane: Executor | None, environ: WSGIEnvironment, arrival: Arrival, send: Send
    ) -> None:
        """All of it but the end. A slow reader holds no thread, and one that left gets no more."""
        loop = asyncio.get_running_loop()
        begin = functools.partial(WsgiAnswer, self._app, environ)
        answer = begin() if lane is None else await loop.run_in_executor(lane, begin)
        await send(answer.start)
        await send(response_body(answer.piece, more=True))
        if not answer.has_more:
            return
        leaving = asyncio.ensure_future(arrival.until_client_leaves())
        try:
            while answer.has_more and not leaving.done():
                await loop.run_in_executor(self._lanes.pieces, answer.advance)
                await send(response_body(answer.piece, more=True))
        finally:
            leaving.cancel()
        answer.close()
