"""A worker's further searches, when something comes between."""

import multiprocessing
import os
import signal
from contextlib import closing

import pytest

from mctree.options import JobOptions
from mctree.settings import Settings
from mctree.store import Database, Store
from mctree.store.filters import Filters
from mctree_worker import folds, training
from mctree_worker.queue import drain_queue
from tests.support.jobs import candidates_digest
from tests.support.processes import wait_for
from tests.support.work import queue

OPTIONS = JobOptions.parse(
    {"target": "outcome", "iterations": 40, "max_leaves": 6, "features": {"age": {"cost": 2}}}
)
WITHOUT_AGE = Filters(exclude_features=[0])


def drain(store, **settings):
    drain_queue(store, Settings(**settings), "w", lambda: False)


def at_a_further_search(act, set_attribute=setattr):
    """Has the worker call `act` with its lease whenever such a search has stored trees."""
    store_batch = training._Recorder.candidates

    def candidates(recorder, batch):
        store_batch(recorder, batch)
        if recorder._lease.progress.phase == "alternatives":
            act(recorder._lease)

    set_attribute(training._Recorder, "candidates", candidates)


def work_until_killed(database_url):
    at_a_further_search(lambda _: os.kill(os.getpid(), signal.SIGKILL))
    with closing(Database(database_url)) as database:
        drain(Store(database))


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_job_killed_in_a_further_search_ends_as_an_undisturbed_one(store, database_url):
    calm = queue(store, OPTIONS).id
    drain(store, threads=2)
    killed = queue(store, OPTIONS).id
    worker = multiprocessing.get_context("spawn").Process(
        target=work_until_killed, args=[database_url]
    )
    worker.start()
    worker.join()
    midway = store.jobs.get(killed)
    assert (worker.exitcode, midway.status) == (-signal.SIGKILL, "running")
    assert not store.candidates.were_searched(midway, WITHOUT_AGE)
    assert store.attempts.recover_dead("w", lambda _: False) == [killed]
    drain(store, threads=1)
    jobs = [store.jobs.get(job_id) for job_id in (calm, killed)]
    assert (jobs[1].status, jobs[1].attempts) == ("succeeded", 2)
    assert candidates_digest(database_url, killed) == candidates_digest(database_url, calm)
    searches = [store.candidates.further_searches(job) for job in jobs]
    assert searches[0] == searches[1]
    assert store.candidates.were_searched(jobs[1], WITHOUT_AGE)


def test_a_cancelled_job_counts_only_the_searches_that_it_finished(store, monkeypatch):
    options = OPTIONS.model_copy(update={"teacher": "off"})
    whole = queue(store, options).id
    drain(store)

    def cancel(lease):
        store.jobs.cancel(cut)
        wait_for(lambda: lease.orders.cancel, "the heartbeat")

    at_a_further_search(cancel, monkeypatch.setattr)
    cut = queue(store, options).id
    drain(store)
    assert store.jobs.get(cut).status == "cancelled"
    some, every = (store.candidates.further_searches(store.jobs.get(i)) for i in (cut, whole))
    assert set(some) < set(every)


def test_folds_run_no_further_search(store, monkeypatch):
    job_id = store.jobs.cancel(queue(store, OPTIONS.model_copy(update={"teacher": "off"})).id).id
    phases = set()
    monkeypatch.setattr(folds._FoldTrees, "progress", lambda _, now: phases.add(now.phase))
    store.cross_validations.start(job_id, 2, 1, 9)
    drain(store)
    assert "searching" in phases
    assert "alternatives" not in phases
