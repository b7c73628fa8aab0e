"""How a SQLite file is opened, and how it is kept usable on a full disk.

Even a deletion must write to the log first. So a file of zeros beside the database holds some
space back, and is given up while the disk is full. All processes share it.
"""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from mctree.errors import Conflict

PAUSE_S = 0.03

_OLDEST_VERSION = (3, 35)  # the first with RETURNING
_BUSY_S = 20
_LARGEST_RESERVE = 8 << 20
_RESERVES_A_DISK = 8  # a tiny disk gets a smaller one
_LEAST_FREE = 1 << 20
# Far less than the reserve, since moving the log into the database may need as much again.
_PAGES_A_CHECKPOINT = 64


class SqliteFile:
    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_VERSION:
            raise Conflict(
                f"This Python uses SQLite {sqlite3.sqlite_version}, and mctree needs "
                f"{'.'.join(map(str, _OLDEST_VERSION))} or later. Use a Python with a newer one, "
                "or PostgreSQL through MCTREE_DATABASE_URL."
            )
        self._path = path
        self._reserve = Path(f"{path}-reserve")

    def engine(self, url: sa.URL, **options: Any) -> sa.Engine:
        arguments = {"timeout": _BUSY_S, "isolation_level": None}
        engine = sa.create_engine(url, connect_args=arguments, **options)
        sa.event.listen(engine, "connect", self._configure)
        return engine

    def has_room(self) -> bool:
        """Also takes the reserve, or gives it up, as the answer requires."""
        try:
            disk = shutil.disk_usage(self._path.parent)
        except OSError:
            return True  # SQLite will say what is wrong with the folder
        wanted, held = min(_LARGEST_RESERVE, disk.total // _RESERVES_A_DISK), _size(self._reserve)
        # Some file systems report no sizes at all.
        is_full = disk.total > 0 and disk.free + held < wanted + _LEAST_FREE
        with suppress(OSError):
            if is_full:
                self._reserve.unlink()
            elif held < wanted:
                self._reserve.write_bytes(bytes(wanted))
        return not is_full

    @contextmanager
    def sparing(self, connection: sqlite3.Connection) -> Iterator[None]:
        """For a transaction on a full disk: it writes as little as it can, and empties the log."""
        (erases,) = connection.execute("PRAGMA secure_delete").fetchone()
        connection.execute("PRAGMA secure_delete = FAST")  # else freed pages are written as zeros
        # A checkpoint that cannot end would use up the reserve, and free nothing.
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        try:
            yield
            (size,) = connection.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
            if size - _size(self._path) < shutil.disk_usage(self._path.parent).free:
                # The log keeps its size: that is room which no other program can take.
                with suppress(sqlite3.OperationalError):
                    connection.execute("PRAGMA wal_checkpoint(RESTART)").fetchall()
        finally:
            connection.execute(f"PRAGMA secure_delete = {('OFF', 'ON', 'FAST')[erases]}")
            connection.execute(f"PRAGMA wal_autocheckpoint = {_PAGES_A_CHECKPOINT}")

    def _configure(self, connection: sqlite3.Connection, _record: Any) -> None:
        self.has_room()  # even a reader must make the log's index
        deadline = time.monotonic() + _BUSY_S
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
                time.sleep(PAUSE_S)
        connection.execute("PRAGMA synchronous = FULL")  # an accepted job survives a power cut
        connection.execute("PRAGMA temp_store = MEMORY")  # the temporary folder may be full
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA wal_autocheckpoint = {_PAGES_A_CHECKPOINT}")
        connection.execute("PRAGMA journal_size_limit = 16777216")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
