"""What uvicorn leaves unbounded on a connection: the request's head, and a reader that stalls."""

import asyncio
import re
import time
from typing import Any, cast
from urllib.parse import quote_from_bytes

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from mctree_service.edge.bridge import HAS_ARRIVED

LARGEST_HEAD = 512 << 10
MOST_HEADERS = 200

_CHECKS_A_TIMEOUT = 4
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_UPGRADE = re.compile(rb"\nupgrade:[^\n]*", re.IGNORECASE)
_ASCII = bytes(range(128))


class Connection(HttpToolsProtocol):
    """It may be idle for MCTREE_IDLE_TIMEOUT_S, and stall for MCTREE_CLIENT_TIMEOUT_S."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._held: bytes | None = b""  # the start of a head, or None once the parser has it
        self._head_size = 0  # since the last of a body, so that trailers count too
        self._fault: str | None = None
        self._patience_s: float = cast(Any, self.config.app).settings.client_timeout_s
        self._waited_since = time.monotonic()
        self._unsent = 0
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_check.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._head_size += len(data)
        if self._held is not None:
            data = self._held + data
            if end := _END_OF_HEAD.search(data, max(len(self._held) - 2, 0)):
                self._held, data = b"", _tolerable(data[: end.end()]) + data[end.end() :]
            else:
                if self._is_idle():
                    self._waited_since = time.monotonic()
                self._held, data = data, b""
        if data:
            super().data_received(data)
        if self._head_size > LARGEST_HEAD and not self.transport.is_closing():
            self.send_400_response(f"The URL and headers are larger than {LARGEST_HEAD:,} bytes.")

    def send_400_response(self, msg: str) -> None:
        super().send_400_response(self._fault or msg)

    def on_message_begin(self) -> None:
        self._held = None
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if len(self.headers) > MOST_HEADERS:
            self._fault = f"The request has more than {MOST_HEADERS} headers."
            raise ValueError(self._fault)  # only this stops the parser
        super().on_headers_complete()
        # uvicorn would add a chunked body's trailers to the headers, which a proxy has vetted.
        self._head_size, self.headers = 0, []
        if not self.expect_100_continue and self.scope["method"] != "HEAD":
            self.cycle.transport = cast(asyncio.Transport, _HeadWithBody(self.transport))

    def on_body(self, body: bytes) -> None:
        self._head_size = 0
        super().on_body(body)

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
        allowed_s = self.timeout_keep_alive if self._is_idle() else self._patience_s
        if now - self._waited_since > allowed_s:
            self.transport.abort()
        else:
            pause_s = min(self.timeout_keep_alive, self._patience_s) / _CHECKS_A_TIMEOUT
            self._next_check = self.loop.call_later(pause_s, self._watch)

    def _is_idle(self) -> bool:
        is_answered = self.cycle is None or self.cycle.response_complete
        return is_answered and self._held == b"" and not self.transport.get_write_buffer_size()


class _HeadWithBody:
    """Sends a reply's head and body in one system call, which costs as much as a prediction."""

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
