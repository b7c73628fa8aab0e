import os

import pytest
import sqlalchemy as sa

from mctree.errors import DiskFull
from mctree.settings import Settings
from mctree.store.sql_tables import jobs
from mctree_worker.queue import drain_queue
from tests.support.processes import wait_for
from tests.support.work import TABLE, queue, row_counts


def test_loading_every_column_reads_the_header_once(store):
    dataset, statements = store.datasets.add(TABLE, None, "", {}), []
    sa.event.listen(
        store.database.engine, "before_cursor_execute", lambda *a: statements.append(a[2])
    )
    _, load_column = store.datasets.open(dataset.id)
    for index in range(len(TABLE.columns)):
        assert load_column(index) == TABLE.pack_column(index)
    assert sum("header" in text or "summary" in text for text in statements) == 1


def test_an_upload_that_fails_midway_is_undone_at_once(store):
    class Filling(type(TABLE)):
        def pack_column(self, index):
            if index == 2:
                assert row_counts(store)["dataset_chunks"]
                raise DiskFull("The disk is full.")
            return os.urandom(17 << 20) if index == 0 else b""

    empty = row_counts(store)
    with pytest.raises(DiskFull):
        store.datasets.add(Filling(**vars(TABLE)), None, "", {})
    assert row_counts(store) == empty


def test_a_job_that_is_cancelled_while_it_loads_stops_loading(store, monkeypatch):
    job, opened, loaded = queue(store), store.datasets.open, []

    def cancelling(dataset_id):
        header, load_column = opened(dataset_id)

        def load_slowly(index):
            loaded.append(index)
            store.jobs.cancel(job.id)
            renewed = wait_for_heartbeats(store, 2)
            return renewed and load_column(index)

        return header, load_slowly

    monkeypatch.setattr(store.datasets, "open", cancelling)
    drain_queue(store, Settings(), "w", lambda: False)
    assert (store.jobs.get(job.id).status, len(loaded)) == ("cancelled", 1)


def wait_for_heartbeats(store, count):
    ends = set()

    def seen():
        with store.database.read() as connection:
            ends.add(connection.scalar(sa.select(jobs.c.lease_ends_at)))
        return len(ends) > count

    return wait_for(seen, "the heartbeat")
