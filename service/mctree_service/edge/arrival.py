"""Collects a request's body, within a size and a time, and on disk when it is large."""

import asyncio
import io
import time
from collections.abc import Awaitable
from concurrent.futures import Executor
from contextlib import suppress
from typing import BinaryIO

from mctree.errors import TooSlow
from mctree_service.edge.bridge import HAS_ARRIVED, Message, Receive
from mctree_service.http.spooling import IN_MEMORY_BYTES, BodyLimit, new_spool

LEAST_BYTES_A_SECOND = 1000


class ClientLeft(Exception):
    pass


class Arrival:
    def __init__(self, scope: Message, receive: Receive, patience_s: float) -> None:
        self._scope = scope
        self._receive = receive
        self._patience_s = patience_s
        self._allowed_until = time.monotonic() + patience_s
        self._is_whole = False
        self.size = 0

    async def collect(self, limit: BodyLimit, disk: Executor) -> BinaryIO:
        """The whole body, or else `ClientLeft`, `TooSlow`, `OverLimit` or the disk's error."""
        chunk = await self._next_part(limit)
        if not self._is_whole:
            chunk += await self._next_chunk(limit)
        if self._is_whole and len(chunk) <= IN_MEMORY_BYTES:
            return io.BytesIO(chunk)
        spool, loop = new_spool(), asyncio.get_running_loop()
        try:
            await loop.run_in_executor(disk, spool.write, chunk)
            while not self._is_whole:
                await loop.run_in_executor(disk, spool.write, await self._next_chunk(limit))
            spool.seek(0)
        except BaseException:
            with suppress(OSError):
                spool.close()
            raise
        return spool

    async def discard_rest(self) -> None:
        """After a refusal. A client that is still sending would get a reset, not the reason."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience_s):
                while not self._is_whole:
                    self._is_whole = not (await self._receive()).get("more_body")

    async def unless_client_leaves(self, work: Awaitable[object]) -> None:
        """If it does, `work` is cancelled, and `ClientLeft` raised."""
        working, leaving = map(asyncio.ensure_future, (work, self._until_client_leaves()))
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise ClientLeft
            working.result()
        finally:
            working.cancel()
            leaving.cancel()

    async def _until_client_leaves(self) -> None:
        """Discards what it meets of a body that nobody has collected."""
        while (message := await self._receive())["type"] != "http.disconnect":
            self._is_whole = not message["more_body"]

    async def _next_chunk(self, limit: BodyLimit) -> bytes:
        parts, size = [], 0
        while not self._is_whole and size <= IN_MEMORY_BYTES:
            parts.append(await self._next_part(limit))
            size += len(parts[-1])
        return b"".join(parts)

    async def _next_part(self, limit: BodyLimit) -> bytes:
        # Setting a timer costs a twentieth of a small request.
        message = await (self._receive() if HAS_ARRIVED in self._scope else self._receive_in_time())
        if message["type"] == "http.disconnect":
            raise ClientLeft
        part: bytes = message["body"]
        self._is_whole = not message["more_body"]
        self.size += len(part)
        limit.check(self.size)
        return part

    async def _receive_in_time(self) -> Message:
        left_s = self._allowed_until + self.size / LEAST_BYTES_A_SECOND - time.monotonic()
        try:
            async with asyncio.timeout(min(left_s, self._patience_s)):
                return await self._receive()
        except TimeoutError:
            self._is_whole = True  # there is no use in waiting for the rest
            raise TooSlow(
                f"The body paused for {self._patience_s:g} s (MCTREE_CLIENT_TIMEOUT_S), or came at "
                f"under {LEAST_BYTES_A_SECOND:,} bytes a second. Nothing was done; send it again."
            ) from None
