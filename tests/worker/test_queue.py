"""A worker's loop, run in this process on real databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from mctree.errors import DiskFull, StoreUnavailable
from mctree.options import JobOptions
from mctree.settings import Settings
from mctree.store.sql_tables import folds, jobs
from mctree_worker.queue import drain_queue
from tests.support.jobs import ENDLESS_JOB
from tests.support.processes import wait_for
from tests.support.work import queue
from tests.tables.samples import codes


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


@pytest.mark.slow
def test_a_worker_leaves_an_endless_fold_for_a_waiting_job_and_then_goes_back(store):
    endless = JobOptions.parse({"target": "outcome", **ENDLESS_JOB})
    job_id = store.jobs.cancel(queue(store, endless).id).id
    store.cross_validations.start(job_id, 2, 1, 9)

    def attempts():
        with store.database.read() as connection:
            return connection.scalar(sa.select(folds.c.attempts).filter_by(place=0))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(drain_queue, store, Settings(), "w", lambda: False)
        try:
            wait_for(attempts, "the fold")
            quick = queue(store, JobOptions(target="outcome", method="c45"))
            wait_for(lambda: attempts() == 2, "the fold's second attempt")
            assert store.jobs.get(quick.id).status == "succeeded"
        finally:
            store.cross_validations.cancel(job_id)
    assert store.cross_validations.get(job_id).n_done == 0


def test_a_job_keeps_the_warnings_of_its_table_and_of_its_search(store):
    options = JobOptions(target="ward", method="c45", max_leaves=1, group_column="dose")
    job = queue(store, options)
    drain_queue(store, Settings(), "w", lambda: False)
    assert {"rows_without_group", "one_label"} <= set(codes(store.jobs.get(job.id).warnings))


@pytest.mark.parametrize(
    ("error", "status", "named"),
    [
        (StoreUnavailable("The database is down."), "succeeded", ""),
        (DiskFull("The disk is full."), "failed", "disk"),
        (MemoryError(), "failed", "out of memory"),
    ],
    ids=["outage", "disk", "memory"],
)
def test_a_short_outage_is_waited_out_but_a_want_of_room_fails_the_job(store, error, status, named):
    job_id, errors = queue(store, JobOptions(target="outcome", method="c45")).id, [error]

    @sa.event.listens_for(store.database.engine, "before_cursor_execute")
    def fail_once(_connection, _cursor, statement, *_):
        if errors and statement.startswith("INSERT INTO run_blocks"):
            raise errors.pop()

    drain_queue(store, Settings(), "w", lambda: False)
    job = store.jobs.get(job_id)
    assert (errors, job.status, job.attempts) == ([], status, 1)
    assert named in (job.error or "")
