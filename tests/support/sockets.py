"""Requests written by hand, for what no well-behaved client would send."""

import socket
from collections.abc import Mapping
from http.client import HTTPResponse

from tests.support.processes import PATIENCE_S, Endpoint


def connect(api: Endpoint) -> socket.socket:
    return socket.create_connection(("127.0.0.1", api.port), timeout=PATIENCE_S)


def begin_post(
    api: Endpoint, path: str, headers: Mapping[str, object], body: bytes
) -> socket.socket:
    """Sends the head and `body`, which may be less than the headers promise."""
    lines = [f"POST /api/v1{path} HTTP/1.1", "Host: localhost"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    connection = connect(api)
    connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
    return connection


def cut_upload(api: Endpoint, table: bytes, *, chunked: bool) -> None:
    """Hangs up at the end of a row, so that what has arrived is a table too."""
    start = table[: table.index(b"\n", len(table) // 2) + 1]
    if chunked:
        headers, body = {"Transfer-Encoding": "chunked"}, b"%x\r\n%s\r\n" % (len(start), start)
    else:
        headers, body = {"Content-Length": str(len(table))}, start
    begin_post(api, "/datasets", {"Content-Type": "text/csv", **headers}, body).close()


def read_reply(connection: socket.socket) -> tuple[int, bytes]:
    with connection, HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, reply.read()
