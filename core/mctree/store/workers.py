"""Which workers are alive, for readiness and metrics."""

import sqlalchemy as sa

from mctree.store.database import Database
from mctree.store.sql_tables import workers

REPORT_EVERY_S = 10
_GONE_AFTER_S = 3 * REPORT_EVERY_S


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def report(self, name: str) -> None:
        now = self._database.now()
        stale = (workers.c.name == name) | (workers.c.seen_at < now - _GONE_AFTER_S)
        with self._database.write() as connection:
            connection.execute(workers.delete().where(stale))
            connection.execute(workers.insert().values(name=name, seen_at=now))

    def leave(self, name: str) -> None:
        with self._database.write() as connection:
            connection.execute(workers.delete().where(workers.c.name == name))

    def count(self) -> int:
        recent = workers.c.seen_at >= self._database.now() - _GONE_AFTER_S
        with self._database.read() as connection:
            return connection.execute(sa.select(sa.func.count()).where(recent)).scalar_one()
