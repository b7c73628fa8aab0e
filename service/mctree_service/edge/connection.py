"""What uvicorn leaves unbounded on a connection: the request's head, and a reader that stalls."""

import asyncio
import re
import time
from urllib.parse import quote_from_bytes

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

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
        self._unset_keepalive_if_required()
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

    def on_message_complete(self) -> None:
        self._held, self._head_size = b"", 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._waited_since = time.monotonic()
        super().on_response_complete()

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


def _tolerable(head: bytes) -> bytes:
    """Mends two habits of common clients that the parser cannot take.

    curl sends a URL's non-ASCII letters unescaped, which it refuses. Java's client offers an
    upgrade to HTTP/2, at which it drops the body.
    """
    if not head.isascii():
        line, end, headers = head.partition(b"\n")
        head = quote_from_bytes(line, _ASCII).encode() + end + headers
    return _UPGRADE.sub(b"", head)
