"""Folds as units of work, on real databases. Their figures here are only markers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from mctree.errors import Conflict
from mctree.model.candidates import Progress
from mctree.store.attempts import MAX_LOSSES, LeaseLost
from mctree.store.sql_tables import jobs
from tests.support.work import EXPIRED, queue, row_counts

SEARCHING = Progress("searching", 0.5, 1)


@pytest.fixture
def job_id(store):
    job = queue(store)
    store.jobs.cancel(job.id)  # out of the queue
    return job.id


def claim(store, lease_s=60):
    return store.attempts.claim_oldest("w", 1, lease_s)


def finish(store, claimed):
    store.cross_validations.finish_fold(claimed, claimed.fold.place, lambda all: {"of": all})


def test_folds_that_race_are_each_run_once_and_summed_up_in_order(store, job_id):
    store.cross_validations.start(job_id, 4, 2)

    def drain(_):
        places = []
        while claimed := claim(store):
            finish(store, claimed)
            places.append(claimed.fold.place)
        return places

    with ThreadPoolExecutor(4) as pool:
        assert sorted(p for places in pool.map(drain, range(4)) for p in places) == [*range(8)]
    done = store.cross_validations.get(job_id)
    assert (done.status, done.n_done, done.summary) == ("succeeded", 8, {"of": [*range(8)]})


def test_a_new_job_goes_first_and_the_latest_fold_gives_way_if_it_waits(store, job_id):
    store.cross_validations.start(job_id, 3, 1)
    first, second = claim(store), claim(store)
    job = queue(store)
    with store.database.write() as connection:
        connection.execute(jobs.update().values(created_at=job.created_at + 1000))
    assert not store.attempts.renew(second, SEARCHING).give_way
    with store.database.write() as connection:
        connection.execute(jobs.update().values(created_at=job.created_at - 1000))
    assert [store.attempts.renew(c, SEARCHING).give_way for c in (first, second)] == [False, True]
    store.attempts.hand_back(second)
    assert (claim(store).job.id, claim(store).fold.place) == (job.id, 1)


def test_a_superseded_fold_can_write_nothing(store, job_id):
    store.cross_validations.start(job_id, 2, 1)
    stale = claim(store, EXPIRED)
    assert store.attempts.recover_expired() == [job_id]
    again = claim(store)
    assert (again.fold, again.attempt) == (stale.fold, 2)
    with pytest.raises(LeaseLost):
        finish(store, stale)
    assert store.cross_validations.get(job_id).n_done == 0


def test_a_fold_that_keeps_losing_its_worker_fails_them_all(store, job_id):
    store.cross_validations.start(job_id, 3, 1)
    for _ in range(MAX_LOSSES):
        assert claim(store).fold.place == 0
        assert store.attempts.recover_dead("w", lambda _pid: False) == [job_id]
    failed = store.cross_validations.get(job_id)
    assert (failed.status, claim(store)) == ("failed", None)
    assert f"{MAX_LOSSES} attempts" in failed.error
    with pytest.raises(Conflict):
        store.cross_validations.cancel(job_id)


def test_a_cancelled_cross_validation_stays_so_though_its_last_fold_ends(store, job_id):
    store.cross_validations.start(job_id, 2, 1)
    finish(store, claim(store))
    last = claim(store)
    assert store.cross_validations.cancel(job_id).status == "cancelled"
    assert store.attempts.renew(last, SEARCHING).cancel
    finish(store, last)
    found = store.cross_validations.get(job_id)
    assert (found.status, found.summary) == ("cancelled", None)


def test_asking_again_joins_the_same_folds_and_replaces_others(store, job_id):
    validations = store.cross_validations
    validations.start(job_id, 2, 1)
    finish(store, claim(store))
    assert validations.start(job_id, 2, 1).n_done == 1
    finish(store, claim(store))
    validations.start(job_id, 3, 1)
    replaced = claim(store)
    assert validations.start(job_id, 4, 1).status == "queued"
    with pytest.raises(LeaseLost):
        finish(store, replaced)
    assert validations.last_succeeded(job_id).folds == 2
    assert validations.statuses([job_id]) == {job_id: "queued"}


def test_deleting_the_job_ends_its_folds_and_leaves_nothing(store, job_id):
    store.cross_validations.start(job_id, 3, 1)
    running = claim(store)
    store.jobs.delete(job_id)
    with pytest.raises(LeaseLost):
        finish(store, running)
    assert (row_counts(store)["folds"], row_counts(store)["cross_validations"]) == (0, 0)
