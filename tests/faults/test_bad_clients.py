"""Clients that hang up, stall or ask for much harm nobody else, and leave nothing behind."""

import json
import select
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, IncompleteRead

import psutil
import pytest

from mctree.settings import Settings
from tests.support.calls import every_item, get, predict
from tests.support.jobs import LONG_JOB, as_csv, patients, serve_quick_tree, submit, upload
from tests.support.processes import Service, wait_for
from tests.support.sockets import begin_post, connect, cut_upload, read_reply

pytestmark = pytest.mark.slow

TIMEOUT_S, IDLE_S = 4, 9
CASES = patients(5, seed=9)
JSON = {"Content-Type": "application/json"}
PREDICT = "/models/triage/predict"
LARGE_BATCH = json.dumps({"records": patients(1000) * 15}).encode()


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    env = {"MCTREE_CLIENT_TIMEOUT_S": str(TIMEOUT_S), "MCTREE_IDLE_TIMEOUT_S": str(IDLE_S)}
    with Service(tmp_path_factory.mktemp("impatient"), env) as running:
        serve_quick_tree(running, "triage")
        yield running


def n_left(api):
    return api.process.log().count('"status":499')


def is_kept(api, connection):
    """Whether the service still has its end open. The client's end has unread bytes first."""
    held = []
    for process in api.process.descendants():
        with suppress(psutil.NoSuchProcess):
            held += [one.raddr for one in process.net_connections()]
    return connection.getsockname() in held


def assert_small_requests_are_answered(api):
    assert api.health("live") == {"status": "live"}
    assert api.health()["status"] == "ready"
    assert len(predict(api, "/models/triage", CASES)["predictions"]) == 5
    assert api.client.post(PREDICT, files={"file": as_csv(CASES)}).status_code == 200


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("n_rows", [100, 30_000])
def test_a_cut_upload_stores_nothing(api, chunked, n_rows):
    datasets, left = every_item(api, "/datasets"), n_left(api)
    cut_upload(api, as_csv(patients(100) * (n_rows // 100)), chunked=chunked)
    wait_for(lambda: n_left(api) > left, "the log to say that the client left")
    assert every_item(api, "/datasets") == datasets


def test_even_a_route_that_reads_no_body_waits_for_all_of_it(api):
    job_id, left = submit(api, upload(api, patients()), **LONG_JOB), n_left(api)
    begin_post(api, f"/jobs/{job_id}/cancel", {"Content-Length": 2}, b"{").close()
    wait_for(lambda: n_left(api) > left, "the log to say that the client left")
    assert api.finished(job_id)["status"] == "succeeded"


def test_stalled_bodies_hold_up_nobody_and_get_a_408(api):
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(begin_post(api, path, {**JSON, "Content-Length": 100}, b"{"))
            for path in ["/datasets", PREDICT] * 100
        ]
        assert_small_requests_are_answered(api)
        assert not select.select(stalled[-1:], [], [], 0)[0]
        for connection in stalled:
            status, problem = read_reply(connection)
            assert (status, b"MCTREE_CLIENT_TIMEOUT_S" in problem) == (408, True)


@pytest.mark.parametrize("in_head", [False, True])
def test_a_trickle_does_not_keep_a_connection_for_ever(api, in_head):
    with connect(api) as connection, suppress(ConnectionError):
        connection.sendall(b"POST /api/v1/datasets HTTP/1.1\r\nHost: localhost\r\n")
        connection.sendall(b"X: " if in_head else b"Content-Length: 1000\r\n\r\n")
        for _ in range(100):
            connection.sendall(b"x")
            if select.select([connection], [], [], 0.5)[0]:
                return
        pytest.fail("The connection is still open.")


def test_a_slow_but_steady_upload_is_stored_whole(api):
    table = as_csv(patients(1000))
    connection = begin_post(api, "/datasets", {"Content-Length": len(table)}, b"")
    for start in range(0, len(table), step := len(table) // 12):
        connection.sendall(table[start : start + step])
        time.sleep(TIMEOUT_S / 8)
    status, dataset = read_reply(connection)
    assert (status, json.loads(dataset)["n_rows"]) == (201, 1000)


def test_a_head_has_a_limit(api):
    with connect(api) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * (512 << 10))
        status, reason = read_reply(connection)
    assert (status, b"524,288 bytes" in reason) == (400, True)


def test_a_body_that_is_announced_too_large_is_refused_unread(api):
    status, problem = read_reply(begin_post(api, "/datasets", {"Content-Length": 1 << 40}, b""))
    assert (status, b"MCTREE_MAX_UPLOAD_BYTES" in problem) == (413, True)


def test_a_client_that_never_reads_is_dropped_with_a_visibly_cut_answer(api):
    headers = {**JSON, "Content-Length": len(LARGE_BATCH)}
    connection = begin_post(api, PREDICT, headers, LARGE_BATCH)
    select.select([connection], [], [])
    wait_for(lambda: not is_kept(api, connection), "the service to give up", pause_s=0.2)
    with pytest.raises((IncompleteRead, ConnectionError)):
        read_reply(connection)


def test_an_idle_connection_outlasts_a_stalled_one_and_a_load_balancers(api):
    assert Settings().idle_timeout_s > 60
    with closing(HTTPConnection("127.0.0.1", api.port)) as used, connect(api) as unused:
        for pause_s in (0, TIMEOUT_S * 1.4):
            time.sleep(pause_s)
            used.request("GET", "/health/live")
            assert json.load(used.getresponse()) == {"status": "live"}
        assert unused.recv(1) == b""


def test_trailers_are_not_taken_for_headers(api):
    body = json.dumps({"records": CASES}).encode()
    chunked = b"%x\r\n%s\r\n0\r\nAccept: text/csv\r\n\r\n" % (len(body), body)
    reply = read_reply(begin_post(api, PREDICT, {**JSON, "Transfer-Encoding": "chunked"}, chunked))
    assert reply == (200, api.client.post(PREDICT, content=body, headers=JSON).content)


def test_trailers_have_a_limit(api):
    connection = begin_post(api, PREDICT, {"Transfer-Encoding": "chunked"}, b"0\r\nX: ")
    with suppress(ConnectionError):
        connection.sendall(b"x" * (900 << 10))
    assert read_reply(connection)[0] == 400


def test_the_headers_have_a_limit_on_their_number(api):
    status, reason = read_reply(begin_post(api, PREDICT, {f"X-{i}": i for i in range(200)}, b""))
    assert (status, b"200 headers" in reason) == (400, True)


def test_small_requests_overtake_large_batches(api):
    with ThreadPoolExecutor(10) as pool:
        batches = [
            pool.submit(api.client.post, PREDICT, content=LARGE_BATCH, headers=JSON)
            for _ in range(10)
        ]
        time.sleep(0.3)
        assert_small_requests_are_answered(api)
        assert get(api, "/models")["items"]
        assert sum(batch.done() for batch in batches) < len(batches) / 2
    assert len({batch.result().content for batch in batches}) == 1
    assert len(batches[0].result().json()["predictions"]) == 15_000
