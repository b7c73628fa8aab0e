"""What logged models answered, and what came of it."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from mctree.errors import NotFound
from mctree.store.database import Database
from mctree.store.decision_ids import bound_at, id_of_row, parse_id, shown_id, time_of
from mctree.store.decision_logs import ROWS_A_STEP, Log, lock_log
from mctree.store.events import Action, record_event
from mctree.store.paging import Page, bad_cursor
from mctree.store.records import Json, as_record
from mctree.store.sql_tables import decision_logs, decision_retries, decisions

_ROWS_A_READ = 2000
_NOT_FOR_ORJSON = b" "  # it starts JSON with a whole number past 64 bits, which orjson would round


class Content(NamedTuple):
    """Stored as a JSON array, so fields may only be added at the end, with defaults."""

    key: str | None  # the name of the caller's
    request_id: str
    record: Json
    answer: Json  # the prediction, without its explanation
    exact: Json  # see mctree.tables.binding.keeping
    options: Json  # those of the request that bear on the explanation


class Retry(NamedTuple):
    """Digests of a request's Idempotency-Key, and of what it asks."""

    key: bytes
    request_digest: bytes


class Entry(NamedTuple):
    """One request's decisions, which are stored whole or not at all."""

    log: int
    version: int
    first_id: bytes
    rows: Sequence[tuple[str | None, bytes]]  # a case id and a packed `Content`
    retry: Retry | None = None


class Receipt(NamedTuple):
    """Of the earlier request that had an Idempotency-Key."""

    first_id: bytes
    version: int
    request_digest: bytes


class Decision(NamedTuple):
    id: str
    at: float
    version: int
    case_id: str | None
    content: Content
    outcome: Json | None


class Period(NamedTuple):
    since: float | None = None
    until: float | None = None  # exclusive


class Decisions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entries: Sequence[Entry]) -> list[Receipt | None]:
        """In one transaction. An entry whose key has been used is left out, and gets a receipt."""
        with self._database.write() as connection:
            earlier = self._claim_keys(connection, entries)
            rows = (
                (log, id_of_row(first_id, row), version, case and case.encode(), content, None)
                for (log, version, first_id, some, _), twin in zip(entries, earlier, strict=True)
                if twin is None
                for row, (case, content) in enumerate(some)
            )
            # By case, so that a long request writes each page of that index once.
            by_case = sorted(rows, key=lambda row: row[3] or b"")
            self._database.bulk_insert(connection, decisions, by_case)
        return earlier

    def receipt(self, log: Log, key: bytes) -> Receipt | None:
        with self._database.read() as connection:
            return _receipt(connection, log.number, key)

    def get(self, decision_id: str) -> tuple[Log, Decision]:
        in_any_log = decisions.c.log.in_(sa.select(decision_logs.c.number))
        query = decisions.select().where(
            in_any_log, decisions.c.id == (parse_id(decision_id) or b"")
        )
        with self._database.read() as connection:
            if row := connection.execute(query).first():
                its_log = decision_logs.select().filter_by(number=row.log)
                log = as_record(Log, connection.execute(its_log).one())
                if row.id >= log.oldest_kept():
                    return log, _decision(row)
        raise NotFound(
            f"No decision has the id {decision_id!r}. It may have expired or been erased."
        )

    def page(
        self, log: Log, period: Period, case_id: str | None, limit: int, cursor: str | None
    ) -> Page[Decision]:
        """Newest first."""
        before = None if cursor is None else parse_id(cursor)
        if cursor is not None and before is None:
            raise bad_cursor()
        query = decisions.select().where(_kept(log, period, before=before))
        if case_id is not None:
            query = query.filter_by(case_id=case_id.encode())
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(decisions.c.id.desc()).limit(limit + 1)).all()
        items = [_decision(row) for row in rows[:limit]]
        return Page(items, items[-1].id if len(rows) > limit else None)

    def survey(self, log: Log, period: Period, at_most: int) -> tuple[int, list[int]]:
        """How many there are, up to a limit, and the versions that made those."""
        kept = sa.select(decisions.c.version).where(_kept(log, period)).order_by(decisions.c.id)
        version = kept.limit(at_most).subquery().c.version
        query = sa.select(version, sa.func.count()).group_by(version)
        with self._database.read() as connection:
            counts = dict(connection.execute(query).tuples().all())
        return sum(counts.values()), sorted(counts)

    def each(self, log: Log, period: Period) -> Iterator[Decision]:
        """Oldest first, in short reads, and without those that are made meanwhile."""
        period = Period(period.since, time.time() if period.until is None else period.until)
        after = b""
        while True:
            query = decisions.select().where(_kept(log, period, start=after + b"\0"))
            with self._database.read() as connection:
                rows = connection.execute(query.order_by(decisions.c.id).limit(_ROWS_A_READ)).all()
            yield from map(_decision, rows)
            if len(rows) < _ROWS_A_READ:
                return
            after = rows[-1].id

    def set_outcomes(
        self,
        log: Log,
        by_case: Mapping[str, Json | None],
        by_decision: Mapping[str, Json | None],
        by: str | None = None,
    ) -> tuple[set[str], set[str]]:
        """The cases and the decisions that were found. It goes in steps, and may be repeated."""
        ids = {key: outcome for shown, outcome in by_decision.items() if (key := parse_id(shown))}
        cases = {case.encode(): outcome for case, outcome in by_case.items()}
        with self._database.write() as connection:  # first, so that no change goes unrecorded
            self._record(
                connection, log, by, "add_outcomes", n_sent=len(by_case) + len(by_decision)
            )
        return (
            {case.decode() for case in self._set_outcomes(log, decisions.c.case_id, cases)},
            set(map(shown_id, self._set_outcomes(log, decisions.c.id, ids))),
        )

    def erase_case(self, log: Log, case_id: str, by: str | None = None) -> int:
        """How many decisions it had. Its outcome goes with them."""
        erasure = decisions.delete().filter_by(log=log.number, case_id=case_id.encode())
        with self._database.write(essential=True) as connection:
            lock_log(self._database, connection, log)
            if n := connection.execute(erasure).rowcount:
                self._record(connection, log, by, "erase_case", n_decisions=n)
        return n

    def _record(
        self, connection: sa.Connection, log: Log, by: str | None, action: Action, **counts: int
    ) -> None:
        record_event(
            self._database, connection, by, action, log.name or "", model=log.name, **counts
        )

    def _claim_keys(
        self, connection: sa.Connection, entries: Sequence[Entry]
    ) -> list[Receipt | None]:
        claims: dict[tuple[int, bytes], dict[str, Any]] = {}
        for log, version, first_id, _, retry in entries:
            if retry is not None:
                claim = {"log": log, "id": first_id, "version": version, **retry._asdict()}
                claims.setdefault((log, retry.key), claim)
        if not claims:
            return [None] * len(entries)
        # In one order, since a twin in another process waits for this transaction's end.
        insert = self._database.insert_new(decision_retries).returning(decision_retries.c.id)
        won = set(connection.scalars(insert, [claims[key] for key in sorted(claims)]))
        return [
            None if retry is None or first_id in won else _receipt(connection, log, retry.key)
            for log, _, first_id, _, retry in entries
        ]

    def _set_outcomes(
        self, log: Log, column: sa.Column[bytes], outcomes: Mapping[bytes, Json | None]
    ) -> set[bytes]:
        keys, found = sorted(outcomes), set[bytes]()
        update = decisions.update().where(
            decisions.c.log == log.number, decisions.c.id == sa.bindparam("decision")
        )
        for start in range(0, len(keys), ROWS_A_STEP):
            if start:
                self._database.let_others_write()
            some = column.in_(keys[start : start + ROWS_A_STEP])
            query = sa.select(decisions.c.id, column).where(decisions.c.log == log.number, some)
            oldest = log.oldest_kept()
            with self._database.write() as connection:
                lock_log(self._database, connection, log)
                rows = [row for row in connection.execute(query) if row[0] >= oldest]
                changes = [
                    {"decision": decision, "outcome": outcomes[key] and pack(outcomes[key])}
                    for decision, key in rows
                ]
                if changes:
                    connection.execute(update, changes)
            found.update(key for _, key in rows)
        return found


def pack(value: Any) -> bytes:
    try:
        return orjson.dumps(value, tuple)
    except orjson.JSONEncodeError:
        return _NOT_FOR_ORJSON + json.dumps(value).encode()


def _unpack(packed: bytes) -> Any:
    return json.loads(packed) if packed.startswith(_NOT_FOR_ORJSON) else orjson.loads(packed)


def _kept(
    log: Log, period: Period, start: bytes = b"", before: bytes | None = None
) -> sa.ColumnElement[bool]:
    """With one bound at each end, since SQLite searches by only one of several."""
    start = max(start, log.oldest_kept(), bound_at(period.since or 0))
    ends = [
        end for end in (before, None if period.until is None else bound_at(period.until)) if end
    ]
    within = (decisions.c.log == log.number) & (decisions.c.id >= start)
    return within & (decisions.c.id < min(ends)) if ends else within


def _receipt(connection: sa.Connection, log: int, key: bytes) -> Receipt | None:
    row = connection.execute(decision_retries.select().filter_by(log=log, key=key)).first()
    return None if row is None else Receipt(row.id, row.version, row.request_digest)


def _decision(row: sa.Row[Any]) -> Decision:
    _, decision_id, version, case_id, content, outcome = tuple[Any, ...](row)
    return Decision(
        shown_id(decision_id),
        time_of(decision_id),
        version,
        case_id and case_id.decode(),
        Content(*_unpack(content)),
        outcome and _unpack(outcome),
    )
