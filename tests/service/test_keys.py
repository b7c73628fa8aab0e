"""A key's life: the first on an open service, the last, and each seen by every process."""

import threading

import pytest
import sqlalchemy as sa

from mctree.errors import Conflict, Invalid
from mctree.settings import Settings
from mctree.store import keys
from mctree.store.sql_tables import metadata
from mctree_migrations import migrate
from mctree_service.http.gates import Denial
from mctree_service.key_ring import Caller
from mctree_service.process.server import listen
from tests.support.calls import refused
from tests.support.processes import wait_for


def create(api, by, name, role="full"):
    reply = api.call("POST", "/keys", by, name=name, role=role)
    assert reply.status_code == 201, reply.text
    return reply.json()["key"]


def status(api, key=None):
    return api.call("GET", "/jobs", key).status_code


def test_the_first_key_locks_every_process_and_the_last_full_one_stays(store, start_api):
    api, other = start_api(), start_api()
    refused(api.call("POST", "/keys", name="app", role="predict"), 409, "first key", "full")
    assert status(api) == status(other) == 200
    ana = create(api, None, "ana")
    assert status(api) == 401
    wait_for(lambda: status(other) == 401, "the other process to lock")
    with pytest.raises(Conflict, match="only a key"):  # from a process that has not noticed
        store.keys.create("eve", "full", None, None)

    reader = create(api, ana, "reader", "read")
    assert status(other, reader) == 200  # at once
    refused(api.call("DELETE", "/keys/ana", ana), 409, "last key")
    ben = create(api, ana, "ben")
    assert api.call("DELETE", "/keys/ana", ben).status_code == 204
    assert status(api, ana) == 401
    wait_for(lambda: status(other, ana) == 401, "the other process to refuse the key")

    listed = api.call("GET", "/keys", ben).json()["items"]
    assert [(k["name"], k["created_by"]) for k in listed] == [("ben", "ana"), ("reader", "ana")]
    events = api.call("GET", "/events", reader).json()["items"]
    assert [(e["key"], e["action"], e["subject"]) for e in reversed(events)] == [
        (None, "create_key", "ana"),
        ("ana", "create_key", "reader"),
        ("ana", "create_key", "ben"),
        ("ben", "revoke_key", "ana"),
    ]
    with store.database.read() as connection:
        rows = [connection.execute(table.select()).all() for table in metadata.sorted_tables]
    stored = str([tuple(row) for table in rows for row in table])
    assert "reader" in stored
    assert not any(secret[-20:] in stored + str(listed) for secret in (ana, ben, reader))


def test_a_key_in_the_environment_replaces_a_lost_one(store, start_api):
    lost = start_api()
    create(lost, None, "lost")
    api = start_api(api_keys="rescue")
    shown = api.call("GET", "/keys", "rescue").json()["environment"]
    assert shown == [{"name": "MCTREE_API_KEYS[1]", "role": "full"}]
    refused(api.call("DELETE", "/keys/MCTREE_API_KEYS[1]", "rescue"), 409, "environment")
    assert api.call("DELETE", "/keys/lost", "rescue").status_code == 204
    lost.parts.keys.refresh()
    assert status(lost) == 401  # only a restart opens it again
    assert status(start_api()) == 200


def test_a_process_that_cannot_read_the_keys_is_not_open(start_api, database_url):
    api = start_api()
    refused(api.call("GET", "/vocabulary"), 503, "keys")
    assert api.call("GET", "http://localhost:80/health/live").status_code == 200
    migrate(api.parts.store.database)
    wait_for(lambda: status(api) == 200, "the keys to be read")


def test_checking_a_key_makes_no_query(store, start_api):
    api, threads = start_api(), set()
    key = create(api, None, "ana")

    def note(*_):
        threads.add(threading.current_thread().name)

    sa.event.listen(api.parts.store.database.engine, "before_cursor_execute", note)
    for offered, expected in ((key, 200), (key + "x", 401)):
        assert api.call("GET", "/vocabulary", offered).status_code == expected
    assert threads == {"key-ring"}


def test_named_keys_let_the_service_listen_beyond_this_machine(
    store, tmp_path, database_url, monkeypatch
):
    monkeypatch.setattr("socket.create_server", lambda place, **_: place)
    settings = Settings(data_dir=tmp_path, database_url=database_url)
    with pytest.raises(Invalid, match="Without keys"):
        listen("0.0.0.0", 8000, settings, allow_anonymous=False)
    store.keys.create("ana", "full", None, None)
    assert listen("0.0.0.0", 8000, settings, allow_anonymous=False) == ("0.0.0.0", 8000)


def test_a_wrong_key_request_is_refused_by_name(store, start_api, monkeypatch):
    api = start_api(api_keys="k")
    create(api, "k", "ana")
    for body, code, named in [
        ({"name": "ana"}, 409, "already"),
        ({"name": "a\0"}, 422, "cannot name a key"),
        ({"name": "MCTREE_API_KEYS[2]"}, 422, "cannot name a key"),
        ({"role": "admin"}, 422, "role"),
        ({"models": []}, 422, "models"),
        ({"models": ["a/b"]}, 422, "cannot name a model"),
        ({"models": ["m"], "role": "read"}, 422, "sees everything"),
    ]:
        asked = {"name": "app", "role": "predict"} | body
        refused(api.call("POST", "/keys", "k", **asked), code, named)
    refused(api.call("DELETE", "/keys/no%00one", "k"), 404, "No key")
    monkeypatch.setattr(keys, "MAX_KEYS", 1)
    refused(api.call("POST", "/keys", "k", name="app", role="read"), 409, "most allowed")
    assert len(api.call("GET", "/events", "k").json()["items"]) == 1


def test_a_request_that_the_edge_refused_never_runs_without_its_body(store, start_api, monkeypatch):
    api = start_api()
    verdicts = iter([Denial(401, "Not yet."), Caller("ana", "full")])
    monkeypatch.setattr(api.parts.gate, "admit", lambda *_: next(verdicts))
    refused(api.call("POST", "/jobs/job_1/cross-validation", folds=3), 401, "Not yet")
