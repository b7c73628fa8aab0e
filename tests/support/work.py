"""Work queued straight into a store, with no API."""

import sqlalchemy as sa

from mctree.limits import Limits
from mctree.options import JobOptions
from mctree.problems import settle_job
from mctree.store import sql_tables
from mctree.tables import ReadOptions, read_records
from tests.support.jobs import patients

TABLE = read_records(patients(), ReadOptions(), Limits())
OPTIONS = JobOptions(target="outcome", method="uct", iterations=12_000).resolved()
EXPIRED = -1


class Stuttering:
    """Writes everything twice, as a worker does when a commit's answer is lost."""

    def __init__(self, writer):
        self.writer = writer

    def baseline(self, tree):
        self.writer.add_baseline(tree)
        self.writer.add_baseline(tree)

    def candidates(self, batch):
        self.last_batch = batch
        self.writer.add_candidates(batch)
        self.writer.add_candidates(batch)

    def split(self, *_):
        pass

    def progress(self, _):
        pass

    def cancelled(self):
        return False


def settled(options=OPTIONS):
    return settle_job(TABLE, options.resolved(), Limits())


def queue(store, options=OPTIONS):
    dataset = store.datasets.add(TABLE, None, "", {})
    return store.jobs.submit(dataset.id, options, settled(options), None, 100)


def row_counts(store):
    with store.database.read() as connection:
        return {
            name: connection.scalar(sa.select(sa.func.count()).select_from(table))
            for name, table in sql_tables.metadata.tables.items()
        }
