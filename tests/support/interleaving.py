"""Runs one piece of work in the middle of another on PostgreSQL, at a chosen statement."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import sqlalchemy as sa

from mctree.store.sql_tables import metadata
from tests.support.processes import wait_for

_ANYONE_WAITS = sa.text(
    "SELECT count(*) FROM pg_locks WHERE NOT granted AND pid IN "
    "(SELECT pid FROM pg_stat_activity WHERE datname = current_database())"
)


def interleave(database, first, second, after):
    """Start `second` after so many statements of `first`, which pauses until it ends or waits.

    `first` must write through `database`, and `second` must not. Returns the futures of both, or
    None if `first` had too few statements.
    """
    started, seen = [], 0

    def pause(_connection, _cursor, statement, *_):
        nonlocal seen
        seen += not statement.startswith("SET ")
        if seen == after and not started:
            started.append(pool.submit(second))
            wait_for(lambda: started[0].done() or _anyone_waits(database), "a lock", pause_s=0.002)

    with _listening(database.engine, pause), ThreadPoolExecutor(2) as pool:
        paused = pool.submit(first)
        paused.exception()
    return [paused, *started] if started else None


def save_point(database):
    """Returns a function that puts every row back as it is now.

    Rows come back last first, so that a scan's order differs from that of their keys.
    """
    tables = metadata.sorted_tables
    copies = [f"CREATE TABLE saved_{t} AS SELECT * FROM {t} ORDER BY {_key(t)}" for t in tables]
    _execute(database, copies)
    emptied = [f"DELETE FROM {table}" for table in reversed(tables)]
    filled = [f"INSERT INTO {table} SELECT * FROM saved_{table}" for table in tables]
    return partial(_execute, database, emptied + filled)


def _key(table):
    return ", ".join(f"{column.name} DESC" for column in table.primary_key)


def _execute(database, statements):
    with database.write() as connection:
        connection.exec_driver_sql("; ".join(statements))


def _anyone_waits(database):
    with database.read() as connection:
        return connection.scalar(_ANYONE_WAITS)


@contextmanager
def _listening(engine, listener):
    sa.event.listen(engine, "after_cursor_execute", listener)
    try:
        yield
    finally:
        sa.event.remove(engine, "after_cursor_execute", listener)
