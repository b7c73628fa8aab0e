"""Models that log their decisions, and logs that are filled without a service."""

import secrets
from collections.abc import Iterable

from mctree.store import Store
from mctree.store.decision_ids import bound_at, new_first_id
from mctree.store.decision_logs import Log
from mctree.store.decisions import Content, Entry, Retry, pack
from mctree.store.sql_tables import decision_logs
from tests.support.jobs import Json
from tests.support.processes import Endpoint

_CONTENT = pack(Content(None, "request", {"age": 50}, {"leaf_id": 0, "warnings": []}, {}, {}))


def start_log(api: Endpoint, name: str, **terms: object) -> Json:
    reply = api.client.patch(f"/models/{name}", json={"log": {"id_column": "case", **terms}})
    assert reply.status_code == 200, reply.text
    return dict(reply.json())


def as_cases(records: Iterable[Json], *late: str, prefix: str = "c") -> list[Json]:
    """Each with a `case`, and without the columns that are known only later."""
    return [
        {"case": f"{prefix}{number}", **{k: v for k, v in record.items() if k not in late}}
        for number, record in enumerate(records)
    ]


def bare_log(store: Store, name: str, keep_days: float | None = None) -> Log:
    """One without a model."""
    with store.database.write() as connection:
        terms = {"is_on": True, "id_column": "case", "keep_days": keep_days}
        connection.execute(decision_logs.insert().values(name=name, **terms))
    return store.decision_logs.of_models([name])[name]


def entry(
    log: Log,
    *cases: str | None,
    at: float | None = None,
    key: bytes | None = None,
    content: bytes = _CONTENT,
) -> Entry:
    first_id = new_first_id() if at is None else bound_at(at) + secrets.token_bytes(5) + bytes(4)
    retry = None if key is None else Retry(key, b"digest")
    return Entry(log.number, 1, first_id, [(case, content) for case in cases], retry)
