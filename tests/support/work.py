"""Work queued straight into a store, with no API."""

import sqlalchemy as sa

from mctree.limits import Limits
from mctree.options import JobOptions
from mctree.store import sql_tables
from mctree.tables import ReadOptions, read_records
from tests.support.jobs import patients

TABLE = read_records(patients(), ReadOptions(), Limits())
OPTIONS = JobOptions(target="outcome", method="uct", iterations=12_000).resolved()
EXPIRED = -1


def queue(store, options=OPTIONS):
    dataset = store.datasets.add(TABLE, None, "", {})
    return store.jobs.submit(dataset.id, options, [], None, 100)


def row_counts(store):
    with store.database.read() as connection:
        return {
            name: connection.scalar(sa.select(sa.func.count()).select_from(table))
            for name, table in sql_tables.metadata.tables.items()
        }
