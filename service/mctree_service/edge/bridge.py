"""Between ASGI and WSGI. A library's adapter would read the body in a thread, and use one pool."""

import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

HAS_ARRIVED = "mctree.has_arrived"  # in the scope, once the server has all of the body

PIECE_BYTES = 256 << 10

_CONSTANT = {
    "SCRIPT_NAME": "",
    "SERVER_PROTOCOL": "HTTP/1.1",
    "wsgi.version": (1, 0),
    "wsgi.url_scheme": "http",
    "wsgi.errors": sys.stderr,
    "wsgi.multithread": True,
    "wsgi.multiprocess": True,
    "wsgi.run_once": False,
}


def environ_of(scope: Message) -> WSGIEnvironment:
    environ: WSGIEnvironment = {
        **_CONSTANT,
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": scope["path"].encode().decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
    }
    for name, value in scope["headers"]:
        key, text = _USUAL_KEYS.get(name) or _key(name), value.decode("latin-1")
        environ[key] = f"{environ[key]},{text}" if key in environ else text
    return environ


def _key(header: bytes) -> str:
    name = header.decode("latin-1").upper().replace("-", "_")
    return name if header in (b"content-type", b"content-length") else f"HTTP_{name}"


_USUAL_HEADERS = b"host accept accept-encoding authorization connection content-length content-type"
_USUAL_KEYS = {header: _key(header) for header in (*_USUAL_HEADERS.split(), b"user-agent")}


def response_start(status: int, headers: Iterable[tuple[str, str]]) -> Message:
    encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
    return {"type": "http.response.start", "status": status, "headers": encoded}


def response_body(piece: bytes, *, more: bool = False) -> Message:
    return {"type": "http.response.body", "body": piece, "more_body": more}


class WsgiAnswer:
    """An application's answer, a piece at a time. Any thread may make the next piece."""

    def __init__(self, app: WSGIApplication, environ: WSGIEnvironment) -> None:
        self._body = app(environ, self._start)
        self._chunks = iter(self._body)
        self.piece = b""
        self.has_more = True
        self.advance()

    def advance(self) -> None:
        chunks, size = [], 0
        try:
            for chunk in self._chunks:
                chunks.append(chunk)
                size += len(chunk)
                if size >= PIECE_BYTES:
                    break
            else:
                self.close()
        except BaseException:
            self.close()
            raise
        self.piece = b"".join(chunks)

    def close(self) -> None:
        if self.has_more and hasattr(self._body, "close"):
            self._body.close()
        self.has_more = False

    def _start(self, status: str, headers: list[tuple[str, str]], _error: Any = None, /) -> Any:
        # The server sends its own date, and two would be one too many.
        self.start = response_start(int(status[:3]), (h for h in headers if h[0] != "Date"))
