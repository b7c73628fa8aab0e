"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from mctree.errors import DiskFull, Invalid, StoreUnavailable
from mctree.settings import Settings
from mctree.store.postgres import libpq_url, postgres_engine
from mctree.store.sqlite import PAUSE_S, SqliteFile

_SQLITE_PAGES_A_STEP = 500
_PAGES_A_STEP_WHEN_FULL = 16  # each page that is moved goes through the log first
_FULL_FOR_S = 30  # a server's disk cannot be measured from here, so its last word stands this long
_DISK_FULL = (
    "The database's disk is full, so nothing was stored. "
    "Delete jobs and datasets, or give the disk more space."
)
_COPY_TYPES = {sa.Integer: "int4", sa.Double: "float8", sa.LargeBinary: "bytea"}
_OUTAGES = (
    sa.exc.TimeoutError,
    sqlite3.OperationalError,
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,  # a standby, during a failover
)


class Database:
    def __init__(
        self, url: str, *, stall_s: float = 60, pooled: bool = True, deadline_s: float | None = None
    ) -> None:
        """PostgreSQL ends a transaction that stalls for `stall_s`, freeing its locks.

        A query that it leaves unanswered for `deadline_s` raises `StoreUnavailable`.
        """
        parsed = _parse_url(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self._file: SqliteFile | None = None
        self._full_until = 0.0
        options: dict[str, Any] = {"hide_parameters": True}
        options |= {"pool_size": 10, "pool_timeout": 5} if pooled else {"poolclass": sa.NullPool}
        if self.is_sqlite:
            self._file = SqliteFile(Path(parsed.database or ""))
            self.engine = self._file.engine(parsed, **options)
            self._begin_write = "BEGIN IMMEDIATE"
        else:
            self.engine = postgres_engine(parsed, deadline_s, **options)
            self._begin_write = f"SET LOCAL idle_in_transaction_session_timeout = {_ms(stall_s)}"
            if deadline_s is not None:
                self._begin_write += f"; SET LOCAL statement_timeout = {_ms(deadline_s)}"

    @classmethod
    def of(cls, settings: Settings, *, pooled: bool = True) -> Self:
        """For an API or a worker. A migration's queries may take any time."""
        return cls(
            settings.database(),
            stall_s=settings.lease_s,
            pooled=pooled,
            deadline_s=settings.query_timeout_s,
        )

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN" if self.is_sqlite else None)

    @contextmanager
    def write(self, *, essential: bool = False) -> Iterator[sa.Connection]:
        """An `essential` write is small, or frees space, and goes ahead on a full disk."""
        is_full = self._file is not None and not self._file.has_room()
        if is_full and not essential:
            raise DiskFull(_DISK_FULL)
        with self._transaction(self._begin_write, sparing=is_full) as connection:
            yield connection

    def has_room(self) -> bool:
        return self._file.has_room() if self._file else time.monotonic() > self._full_until

    @contextmanager
    def _transaction(self, begin: str | None, *, sparing: bool = False) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                driver: Any = connection.connection.driver_connection
                with (
                    self._file.sparing(driver) if self._file and sparing else nullcontext(),
                    connection.begin(),
                ):
                    if begin:
                        connection.exec_driver_sql(begin)
                    yield connection
        except (DBAPIError, sa.exc.TimeoutError, psycopg.Error, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            if _is_disk_full(cause):
                self._full_until = time.monotonic() + _FULL_FOR_S
                raise DiskFull(_DISK_FULL) from error
            if isinstance(cause, _OUTAGES):
                reason = str(cause).partition("\n")[0].rstrip(".")
                raise StoreUnavailable(f"The database is unavailable: {reason}.") from error
            raise

    def now(self) -> sa.ColumnElement[float]:
        """The database's clock, so that hosts whose clocks differ agree about a lease."""
        if self.is_sqlite:
            return sa.literal(time.time())
        return sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)

    def lock(self, connection: sa.Connection, name: str) -> None:
        """Hold `name` until this write ends. SQLite has only one writer anyway."""
        if not self.is_sqlite:
            key = sa.cast(zlib.crc32(f"mctree {name}".encode()), sa.BigInteger)
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(key)))

    def insert_new(self, table: sa.Table) -> sa.Insert:
        """An INSERT that passes over the rows whose key is taken."""
        insert = sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)
        return insert.on_conflict_do_nothing()

    def bulk_insert(
        self, connection: sa.Connection, table: sa.Table, rows: Iterable[Sequence[Any]]
    ) -> None:
        """Insert rows that give every column in order, by the driver's fastest way."""
        driver: Any = connection.connection.driver_connection
        target = f"{table.name} ({', '.join(table.columns.keys())})"
        if self.is_sqlite:
            marks = ", ".join("?" * len(table.columns))
            driver.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
            return
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN BINARY") as copy:
            copy.set_types([_COPY_TYPES[type(column.type)] for column in table.columns])
            for row in rows:
                copy.write_row(row)

    def let_others_write(self) -> None:
        """Pause between the steps of long work: SQLite's waiting writers poll, not queue."""
        if self.is_sqlite:
            time.sleep(PAUSE_S)

    def delete_in_steps(
        self, table: sa.Table, where: sa.ColumnElement[bool], rows_a_step: int
    ) -> None:
        """Delete in short transactions, so that no other writer waits long."""
        address: sa.ColumnClause[Any] = sa.column("rowid" if self.is_sqlite else "ctid")
        some = sa.select(address).select_from(table).where(where).limit(rows_a_step)
        while True:
            with self.write(essential=True) as connection:
                # Rows that another deletes meanwhile would make a step look like the last.
                self.lock(connection, f"erase {table.name}")
                deleted = connection.execute(table.delete().where(address.in_(some))).rowcount
            if deleted < rows_a_step:
                return
            self.let_others_write()

    def release_space(self) -> None:
        """Shrink SQLite's file after a deletion. PostgreSQL's autovacuum does its own."""
        while self.is_sqlite:
            step = _SQLITE_PAGES_A_STEP if self.has_room() else _PAGES_A_STEP_WHEN_FULL
            with self.write(essential=True) as connection:
                free = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
                # The driver steps a statement that has no columns once, which frees one page.
                cursor = connection.connection.cursor()
                for _ in range(min(free, step)):
                    cursor.execute("PRAGMA incremental_vacuum(1)")
                cursor.close()
                left = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
            if left in (0, free):
                return
            self.let_others_write()

    def close(self) -> None:
        self.engine.dispose()


def _parse_url(url: str) -> sa.URL:
    try:
        parsed = libpq_url(url) or sa.make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        return parsed
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database not in (None, ""):
        return parsed
    raise Invalid("MCTREE_DATABASE_URL must look like postgresql://user@host/db or sqlite:///file.")


def _is_disk_full(error: Exception) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
    return isinstance(error, psycopg.errors.DiskFull)


def _ms(seconds: float) -> int:
    return int(seconds * 1000)
