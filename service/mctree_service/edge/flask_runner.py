"""Runs Flask on a request in a lane's thread, and sends its answer."""

import asyncio
import functools
import io
from contextlib import closing, suppress
from wsgiref.types import WSGIEnvironment

from flask import Flask

from mctree_service.edge.arrival import Arrival, ClientLeft
from mctree_service.edge.bridge import Send, WsgiAnswer, response_body
from mctree_service.edge.lanes import Lane, Lanes
from mctree_service.edge.outbox import Outbox, Shelf
from mctree_service.http.workload import MUST_BE_MODEST, ProvedLarge


class FlaskRunner:
    def __init__(self, app: Flask, lanes: Lanes, max_unread_bytes: int) -> None:
        self._app = app
        self._lanes = lanes
        self._shelf = Shelf(lanes.disk, max_unread_bytes)

    async def answer(
        self, lane: Lane | None, environ: WSGIEnvironment, arrival: Arrival, send: Send
    ) -> None:
        """Without a lane, it runs in the event loop."""
        if lane is None:
            answer = WsgiAnswer(self._app, environ)
            await send(answer.start)
            return await send(response_body(answer.piece))
        try:
            if not await self._send_answer(lane, environ, arrival, send):
                lane = self._lanes.large
                await self._send_answer(lane, environ, arrival, send)
        finally:
            self._lanes.tidy_after(lane)
        return await send(response_body(b""))

    async def answer_without_body(
        self, environ: WSGIEnvironment, arrival: Arrival, send: Send
    ) -> None:
        environ["wsgi.input"] = io.BytesIO()
        await self._send_answer(self._lanes.plain, environ, arrival, send)
        await arrival.discard_rest()
        await send(response_body(b""))

    async def _send_answer(
        self, lane: Lane, environ: WSGIEnvironment, arrival: Arrival, send: Send
    ) -> bool:
        """Leaves the response open. False, with nothing sent, if it is too large for the lane."""
        environ = {**environ, MUST_BE_MODEST: lane is not self._lanes.large}
        with closing(Outbox(arrival, send, self._shelf)) as outbox:
            async with lane.turn(arrival):
                answer = await lane.run(functools.partial(self._begin, environ))
                if answer is None:
                    return False
                if is_long := answer.has_more:
                    with suppress(ClientLeft), closing(answer):
                        await self._make_pieces(answer, outbox, is_file=lane is self._lanes.plain)
            if not is_long:
                await send(answer.start)
                await send(response_body(answer.piece, more=True))
            del answer, environ  # a slow reader holds neither a turn nor the request
            with suppress(ClientLeft):
                await outbox.until_sent()
        return True

    def _begin(self, environ: WSGIEnvironment) -> WsgiAnswer | None:
        try:
            answer = WsgiAnswer(self._app, environ)
        except ProvedLarge:
            return None
        environ["wsgi.input"].close()  # here, since erasing a large file takes a while
        return answer

    async def _make_pieces(self, answer: WsgiAnswer, outbox: Outbox, *, is_file: bool) -> None:
        outbox.open(answer.start)
        await outbox.add(answer.piece)
        while answer.has_more:
            if is_file:  # it is on disk already
                await outbox.until_sent()
            await asyncio.get_running_loop().run_in_executor(self._lanes.pieces, answer.advance)
            await outbox.add(answer.piece)
