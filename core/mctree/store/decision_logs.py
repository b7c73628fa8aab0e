"""Which models keep their decisions, and for how long."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from mctree.model.explain.wording import SECONDS_A_DAY
from mctree.store.database import Database
from mctree.store.decision_ids import bound_at
from mctree.store.events import record_event
from mctree.store.ids import searchable_name
from mctree.store.models import lock_model, no_model
from mctree.store.records import as_record
from mctree.store.sql_tables import decision_logs, decision_retries, decisions

# Each row may lie on a page of its own in the index of cases, and SQLite's predictions wait.
ROWS_A_STEP = 200

_AFTER_ALL = b"\xff"


@dataclass(frozen=True)
class Log:
    number: int
    name: str | None  # the model's, until that is purged
    is_on: bool
    id_column: str | None
    keep_days: float | None

    def oldest_kept(self) -> bytes:
        """Lower ids have expired. They are out of reach even before they are erased."""
        if self.name is None:
            return _AFTER_ALL
        if self.keep_days is None:
            return b""
        return bound_at(time.time() - self.keep_days * SECONDS_A_DAY)


class DecisionLogs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> Log | None:
        """Also one that was stopped."""
        return self.of_models([searchable_name(name)]).get(name)

    def of_models(self, names: Collection[str]) -> dict[str, Log]:
        query = decision_logs.select().where(decision_logs.c.name.in_(names))
        with self._database.read() as connection:
            return {row.name: as_record(Log, row) for row in connection.execute(query)}

    def start(
        self,
        name: str,
        id_column: str | None,
        keep_days: float | None,
        by: str | None = None,
        if_latest: Collection[int] | None = None,
    ) -> bool:
        """Or change its terms. False if they were these already."""
        terms = {"id_column": id_column, "keep_days": keep_days}
        with self._database.write(essential=True) as connection:
            log = self._lock(connection, name, if_latest)
            if log and (log.is_on, log.id_column, log.keep_days) == (True, id_column, keep_days):
                return False
            change = decision_logs.update().filter_by(name=name) if log else decision_logs.insert()
            connection.execute(change.values(name=name, is_on=True, **terms))
            record_event(self._database, connection, by, "change_log", name, model=name, log=terms)
        return True

    def stop(
        self, name: str, by: str | None = None, if_latest: Collection[int] | None = None
    ) -> bool:
        """Its decisions stay until they expire. False if it was not on."""
        with self._database.write(essential=True) as connection:
            log = self._lock(connection, name, if_latest)
            if not (log and log.is_on):
                return False
            connection.execute(decision_logs.update().filter_by(name=name).values(is_on=False))
            record_event(self._database, connection, by, "change_log", name, model=name, log=None)
        return True

    def collect_garbage(self, seconds: float) -> bool:
        """Erase what has expired or was purged, for about so long. True if nothing is left."""
        deadline = time.monotonic() + seconds
        due = self._with_garbage()
        any_purged = any(log.name is None for log, _ in due)
        while due := [(log, table) for log, table in due if self._erase_some(log, table)]:
            if time.monotonic() > deadline:
                return False
        if any_purged:  # an expired decision's space goes to a new one
            self._database.release_space()
        return True

    def _lock(
        self, connection: sa.Connection, name: str, if_latest: Collection[int] | None
    ) -> Log | None:
        if lock_model(self._database, connection, name, if_latest) is None:
            raise no_model(name)
        row = connection.execute(decision_logs.select().filter_by(name=name)).first()
        return None if row is None else as_record(Log, row)

    def _with_garbage(self) -> list[tuple[Log, sa.Table]]:
        mortal = decision_logs.c.name.is_(None) | decision_logs.c.keep_days.is_not(None)
        with self._database.read() as connection:
            rows = connection.execute(decision_logs.select().where(mortal)).all()
            return [
                (log, table)
                for log in (as_record(Log, row) for row in rows)
                for table in (decision_retries, decisions)
                if connection.scalar(_expired(log, table).limit(1))
            ]

    def _erase_some(self, log: Log, table: sa.Table) -> bool:
        """True if more may be left."""
        with self._database.write(essential=True) as connection:
            lock_log(self._database, connection, log)
            # Read again, since `keep_days` may just have been raised.
            row = connection.execute(decision_logs.select().filter_by(number=log.number)).one()
            ids = connection.scalars(_expired(as_record(Log, row), table).limit(ROWS_A_STEP)).all()
            if ids:
                some = table.c.id.between(ids[0], ids[-1])
                connection.execute(table.delete().where(table.c.log == log.number, some))
        self._database.let_others_write()
        return len(ids) == ROWS_A_STEP


def lock_log(database: Database, connection: sa.Connection, log: Log) -> None:
    """For writers that change or erase decisions, in no fixed order. Adding needs no lock."""
    database.lock(connection, f"log {log.number}")


def _expired(log: Log, table: sa.Table) -> sa.Select[tuple[bytes]]:
    of_log = sa.select(table.c.id).filter_by(log=log.number)
    return of_log.where(table.c.id < log.oldest_kept()).order_by(table.c.id)
