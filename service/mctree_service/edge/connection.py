"""What uvicorn leaves unbounded on a connection: the request's head, and a reader that stalls."""

import asyncio
import re
import time
from typing import Any, cast
from urllib.parse import quote_from_bytes

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from mctree_service.edge.bridge import HAS_ARRIVED

LARGEST_HEAD = 512 << 10

_CHECKS_A_TIMEOUT = 4
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_UPGRADE = re.compile(rb"\nupgrade:[^\n]*", re.IGNORECASE)
_ASCII = bytes(range(128))


class Connection(HttpToolsProtocol):
    """Its patience is the server's `timeout_keep_alive`."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._held: bytes | None = b""  # the start of a head, or None once the parser has it
        self._head_size: int | None = 0  # None from the end of a head to the end of its body
        self._waited_since = time.monotonic()
        self._unsent = 0
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_check.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._head_size is not None:
            self._head_size += len(data)
        if self._held is not None:
            data = self._held + data
            if end := _END_OF_HEAD.search(data, max(len(self._held) - 2, 0)):
                self._held, data = b"", _tolerable(data[: end.end()]) + data[end.end() :]
            else:
                self._held, data = data, b""
        if data:
            super().data_received(data)
        if (self._head_size or 0) > LARGEST_HEAD:
            self.send_400_response(f"The URL and headers are larger than {LARGEST_HEAD:,} bytes.")

    def on_message_begin(self) -> None:
        self._held = None
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_size = None
        super().on_headers_complete()
        if not self.expect_100_continue and self.scope["method"] != "HEAD":
            self.cycle.transport = cast(asyncio.Transport, _HeadWithBody(self.transport))

    def on_message_complete(self) -> None:
        self._held, self._head_size = b"", 0
        cast(dict[str, Any], self.scope)[HAS_ARRIVED] = True
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._waited_since = time.monotonic()
        if self.pipeline:
            super().on_response_complete()
        elif not self.transport.is_closing():
            self.flow.resume_reading()  # without uvicorn's timer, since `_watch` does its work

    def resume_writing(self) -> None:
        self._waited_since = time.monotonic()
        super().resume_writing()

    def _watch(self) -> None:
        """Hang up on a client that neither finishes a head nor reads. `Arrival` times a body."""
        unsent, now = self.transport.get_write_buffer_size(), time.monotonic()
        is_our_turn = self.cycle is not None and not self.cycle.response_complete and not unsent
        if is_our_turn or unsent != self._unsent:
            self._waited_since, self._unsent = now, unsent
        if now - self._waited_since > self.timeout_keep_alive:
            self.transport.abort()
        else:
            pause_s = self.timeout_keep_alive / _CHECKS_A_TIMEOUT
            self._next_check = self.loop.call_later(pause_s, self._watch)


class _HeadWithBody:
    """Writes a reply's head with the start of its body. A write costs as much as a prediction."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


def _tolerable(head: bytes) -> bytes:
    """Mends two habits of common clients that the parser cannot take.

    curl sends a URL's non-ASCII letters unescaped, which it refuses. Java's client offers an
    upgrade to HTTP/2, at which it drops the body.
    """
    if not head.isascii():
        line, end, headers = head.partition(b"\n")
        head = quote_from_bytes(line, _ASCII).encode() + end + headers
    return _UPGRADE.sub(b"", head)
