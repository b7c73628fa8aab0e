"""A busy service is asked again, but never in a way that could store something twice."""

import io
import json
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from mctree_service.commands.client import UNREACHABLE, Api, Failure, form


@pytest.fixture
def stand_in():
    """Answers with each of its `statuses` in turn, and keeps the bodies that it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(server.statuses.pop(0))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps({"detail": "Too much work is waiting."}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def send(server, route, statuses):
    server.statuses = statuses
    with closing(Api(f"127.0.0.1:{server.server_port}", None)) as api:
        return api.call("POST", route, **form(io.BytesIO(b"age\n41\n"), {}))


@pytest.mark.parametrize(("route", "status"), [("jobs", 429), ("predict", 503)])
def test_the_whole_file_is_sent_again(stand_in, route, status):
    assert send(stand_in, route, [status, status, 200]).status_code == 200
    assert [b"age\n41\n" in body for body in stand_in.bodies] == [True] * 3


@pytest.mark.parametrize(("status", "n_tries"), [(429, 4), (503, 1)])
def test_it_gives_up_with_the_services_words(stand_in, status, n_tries):
    with pytest.raises(Failure, match="Too much work is waiting") as failure:
        send(stand_in, "jobs", [status] * 9)
    assert (failure.value.exit_code, len(stand_in.bodies)) == (UNREACHABLE, n_tries)
