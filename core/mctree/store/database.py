"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from mctree.errors import Invalid, StoreUnavailable

_SQLITE_BUSY_S = 20
_SQLITE_PAUSE_S = 0.03
_SQLITE_PAGES_A_STEP = 500
_CONNECT_TIMEOUT_S = 3
_COPY_TYPES = {sa.Integer: "int4", sa.Double: "float8", sa.LargeBinary: "bytea"}
_OUTAGES = (
    sqlite3.OperationalError,
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,  # a standby, during a failover
)


class Database:
    def __init__(self, url: str, *, stall_s: float = 60, pooled: bool = True) -> None:
        """PostgreSQL ends a transaction that stalls for `stall_s`, freeing its locks."""
        parsed = _parse_url(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        options: dict[str, Any] = {"hide_parameters": True}
        options |= {"pool_size": 10, "pool_timeout": 5} if pooled else {"poolclass": sa.NullPool}
        if self.is_sqlite:
            arguments = {"timeout": _SQLITE_BUSY_S, "isolation_level": None}
            self.engine = sa.create_engine(parsed, connect_args=arguments, **options)
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        else:
            defaults = {"connect_timeout": str(_CONNECT_TIMEOUT_S), "tcp_user_timeout": "15000"}
            parsed = parsed.update_query_dict({**defaults, **parsed.query})
            self.engine = sa.create_engine(parsed, pool_pre_ping=True, **options)
        self._begin_write = (
            "BEGIN IMMEDIATE"
            if self.is_sqlite
            else f"SET LOCAL idle_in_transaction_session_timeout = {int(stall_s * 1000)}"
        )

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction("BEGIN" if self.is_sqlite else None)

    def write(self) -> AbstractContextManager[sa.Connection]:
        return self._transaction(self._begin_write)

    @contextmanager
    def _transaction(self, begin: str | None) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                if begin:
                    connection.exec_driver_sql(begin)
                yield connection
        except (DBAPIError, sa.exc.TimeoutError, psycopg.Error, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            if isinstance(cause, (*_OUTAGES, sa.exc.TimeoutError)):
                reason = str(cause).partition("\n")[0].rstrip(".")
                raise StoreUnavailable(f"The database is unavailable: {reason}.") from error
            raise

    def ping(self) -> None:
        with self.read() as connection:
            connection.execute(sa.select(1))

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
            time.sleep(_SQLITE_PAUSE_S)

    def delete_in_steps(
        self, table: sa.Table, where: sa.ColumnElement[bool], rows_a_step: int
    ) -> None:
        """Delete in short transactions, so that no other writer waits long."""
        address: sa.ColumnClause[Any] = sa.column("rowid" if self.is_sqlite else "ctid")
        some = sa.select(address).select_from(table).where(where).limit(rows_a_step)
        while True:
            with self.write() as connection:
                deleted = connection.execute(table.delete().where(address.in_(some))).rowcount
            if deleted < rows_a_step:
                return
            self.let_others_write()

    def release_space(self) -> None:
        """Shrink SQLite's file after a deletion. PostgreSQL's autovacuum does its own."""
        while self.is_sqlite:
            with self.write() as connection:
                free = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
                # The driver steps a statement that has no columns once, which frees one page.
                cursor = connection.connection.cursor()
                for _ in range(min(free, _SQLITE_PAGES_A_STEP)):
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
        parsed = sa.make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database not in (None, ""):
        return parsed
    raise Invalid("MCTREE_DATABASE_URL must look like postgresql://user@host/db or sqlite:///file.")


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    deadline = time.monotonic() + _SQLITE_BUSY_S
    while connection.execute("PRAGMA journal_mode").fetchone()[0] == "delete":
        try:
            # Only a new file takes the first two. Large pages halve the time to store a table.
            connection.execute("PRAGMA page_size = 32768")
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            break
        except sqlite3.OperationalError as error:
            # Entering WAL mode does not wait for another process that is doing the same.
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(_SQLITE_PAUSE_S)
    connection.execute("PRAGMA synchronous = FULL")  # an accepted job survives a power cut
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_size_limit = 16777216")
