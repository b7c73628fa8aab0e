"""Sends a long answer. What its reader is not ready for waits on disk, and holds no memory."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, TypeVar

from isal import isal_zlib

from mctree_service.edge.arrival import Arrival
from mctree_service.edge.bridge import PIECE_BYTES, Message, Send, response_body

Result = TypeVar("Result")


class TooMuchUnread(Exception):
    pass


@dataclass
class Shelf:
    """The room on disk that all of a process's outboxes share."""

    disk: Executor
    free_bytes: int


class _Shelved(NamedTuple):
    start: int
    size: int


class Outbox:
    def __init__(self, arrival: Arrival, send: Send, shelf: Shelf) -> None:
        self._arrival, self._send, self._shelf = arrival, send, shelf
        self._pieces: asyncio.Queue[bytes | _Shelved] = asyncio.Queue()
        self._file: BinaryIO | None = None
        self._n_bytes = 0
        self._sending: asyncio.Future[None] | None = None

    def open(self, start: Message) -> None:
        sending = self._arrival.unless_client_leaves(self._keep_sending(start))
        self._sending = asyncio.ensure_future(sending)

    async def add(self, content: bytes) -> None:
        """Or else `ClientLeft` or `TooMuchUnread`. It waits for the reader only on a full disk."""
        for start in range(0, len(content), 2 * PIECE_BYTES):
            piece = content[start : start + 2 * PIECE_BYTES]
            if self._sending is not None and self._sending.done():
                self._sending.result()
            kept = None if self._pieces.empty() else await self._shelve(piece)
            self._pieces.put_nowait(kept or piece)

    async def until_sent(self) -> None:
        if self._sending is not None:
            sent = asyncio.ensure_future(self._pieces.join())
            await asyncio.wait([sent, self._sending], return_when=asyncio.FIRST_COMPLETED)
            sent.cancel()
            if self._sending.done():
                self._sending.result()

    def close(self) -> None:
        if self._sending is not None and not self._sending.cancel():
            self._sending.exception()  # or asyncio would log a client's leaving as a fault
        if self._file is not None:
            self._shelf.disk.submit(self._file.close)
        self._shelf.free_bytes += self._n_bytes

    async def _keep_sending(self, start: Message) -> None:
        await self._send(start)
        while True:
            piece = await self._pieces.get()
            if isinstance(piece, _Shelved):
                piece = await self._on_disk(self._read, piece)
            await self._send(response_body(piece, more=True))
            self._pieces.task_done()

    async def _shelve(self, piece: bytes) -> _Shelved | None:
        if self._shelf.free_bytes <= 0:
            raise TooMuchUnread
        try:
            shelved = await self._on_disk(self._write, piece)
        except OSError:
            await self.until_sent()
            return None
        self._n_bytes += shelved.size
        self._shelf.free_bytes -= shelved.size
        return shelved

    async def _on_disk(self, work: Callable[..., Result], argument: object) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._shelf.disk, work, argument)

    def _write(self, piece: bytes) -> _Shelved:
        self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        packed = isal_zlib.compress(piece)  # the rows of an answer share most of their text
        if os.pwrite(self._file.fileno(), packed, self._n_bytes) < len(packed):
            raise OSError("The disk is full.")
        return _Shelved(self._n_bytes, len(packed))

    def _read(self, shelved: _Shelved) -> bytes:
        assert self._file is not None
        return isal_zlib.decompress(os.pread(self._file.fileno(), shelved.size, shelved.start))
