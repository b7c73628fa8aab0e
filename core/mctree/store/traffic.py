"""How many served records reached each leaf of a model's version, by day. Never a record."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from mctree.store.database import Database
from mctree.store.locks import kept
from mctree.store.sql_tables import model_versions, traffic


class VersionDay(NamedTuple):
    name: str
    version: int
    day: date


class TrafficCounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, writer: str, totals: Mapping[VersionDay, Mapping[int, int]]) -> None:
        """Replace one writer's totals by leaf. Being totals, they may be written twice."""
        with self._database.write() as connection:
            for key in sorted(totals):
                version = sa.select(model_versions.c.name).filter_by(
                    name=key.name, version=key.version
                )
                if connection.scalar(kept(version)) is None:
                    continue  # purged since
                place = {**key._asdict(), "writer": writer}
                connection.execute(traffic.delete().filter_by(**place))
                connection.execute(traffic.insert().values(counts=dict(totals[key]), **place))

    def by_day(self, name: str, version: int, since: date | None) -> dict[str, Counter[int]]:
        """Records by leaf, summed over all writers, oldest day first."""
        query = traffic.select().filter_by(name=name, version=version).order_by(traffic.c.day)
        if since is not None:
            query = query.where(traffic.c.day >= since)
        days: dict[str, Counter[int]] = defaultdict(Counter)
        with self._database.read() as connection:
            for row in connection.execute(query):
                days[row.day.isoformat()].update({int(k): n for k, n in row.counts.items()})
        return dict(days)
