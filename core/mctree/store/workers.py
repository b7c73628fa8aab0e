"""Which workers are alive, for readiness and metrics, and which are still compiling."""

import sqlalchemy as sa

from mctree.store.database import Database
from mctree.store.sql_tables import workers

REPORT_EVERY_S = 10
_GONE_AFTER_S = 3 * REPORT_EVERY_S


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def report(self, name: str, compiled: float | None = None) -> None:
        """`compiled` is the share of the learner that a worker has, while it can take no work."""
        now = self._database.now()
        with self._database.write(essential=True) as connection:
            connection.execute(workers.delete().where((workers.c.name == name) | ~self._recent()))
            connection.execute(workers.insert().values(name=name, seen_at=now, compiled=compiled))

    def leave(self, name: str) -> None:
        with self._database.write(essential=True) as connection:
            connection.execute(workers.delete().where(workers.c.name == name))

    def count(self) -> int:
        """Of those that take work."""
        query = sa.select(sa.func.count()).where(self._recent(), workers.c.compiled.is_(None))
        with self._database.read() as connection:
            return connection.execute(query).scalar_one()

    def compiling(self) -> float | None:
        """The share that the furthest has compiled, if all workers are compiling."""
        with self._database.read() as connection:
            shares = connection.scalars(sa.select(workers.c.compiled).where(self._recent())).all()
        return None if None in shares else max(shares, default=None)

    def _recent(self) -> sa.ColumnElement[bool]:
        return workers.c.seen_at >= self._database.now() - _GONE_AFTER_S
