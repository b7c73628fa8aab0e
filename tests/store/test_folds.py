"""Folds as units of work, on real databases. Their figures here are only markers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from mctree.errors import Conflict, QueueFull
from mctree.model.candidates import Progress
from mctree.store.attempts import MAX_LOSSES, LeaseLost
from mctree.store.sql_tables import folds, jobs
from mctree_service.metrics import exposition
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
    store.cross_validations.start(job_id, 4, 2, 9)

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
    store.cross_validations.start(job_id, 3, 1, 9)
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
    store.cross_validations.start(job_id, 2, 1, 9)
    stale = claim(store, EXPIRED)
    assert store.attempts.recover_expired() == [job_id]
    again = claim(store)
    assert (again.fold, again.attempt) == (stale.fold, 2)
    with pytest.raises(LeaseLost):
        finish(store, stale)
    assert store.cross_validations.get(job_id).n_done == 0


def test_a_fold_that_keeps_losing_its_worker_fails_them_all(store, job_id):
    store.cross_validations.start(job_id, 3, 1, 9)
    for _ in range(MAX_LOSSES):
        assert claim(store).fold.place == 0
        assert store.attempts.recover_dead("w", lambda _pid: False) == [job_id]
    failed = store.cross_validations.get(job_id)
    assert (failed.status, claim(store)) == ("failed", None)
    assert f"{MAX_LOSSES} attempts" in failed.error
    with pytest.raises(Conflict):
        store.cross_validations.cancel(job_id)


def test_a_cancelled_cross_validation_stays_so_though_its_last_fold_ends(store, job_id):
    store.cross_validations.start(job_id, 2, 1, 9)
    finish(store, claim(store))
    last = claim(store)
    assert store.cross_validations.cancel(job_id).status == "cancelled"
    assert store.attempts.renew(last, SEARCHING).cancel
    finish(store, last)
    found = store.cross_validations.get(job_id)
    assert (found.status, found.summary) == ("cancelled", None)


def test_asking_again_joins_the_same_folds_and_never_discards_them(store, job_id):
    validations = store.cross_validations
    validations.start(job_id, 2, 1, 9)
    finish(store, claim(store))
    assert validations.start(job_id, 2, 1, 9).n_done == 1
    last = claim(store)
    with pytest.raises(Conflict, match="folds 2 and repeats 1"):
        validations.start(job_id, 3, 1, 9)
    finish(store, last)
    assert validations.get(job_id).status == "succeeded"


def test_cancelling_a_second_one_leaves_the_result_of_the_first(store, job_id):
    validations = store.cross_validations
    validations.start(job_id, 2, 1, 9)
    finish(store, claim(store))
    finish(store, claim(store))
    first = validations.get(job_id)
    validations.start(job_id, 3, 1, 9)
    assert validations.statuses([job_id]) == {job_id: "queued"}
    for _ in range(2):
        cancelled = validations.cancel(job_id)
        assert (cancelled.status, cancelled.folds) == ("cancelled", 3)
    assert validations.get(job_id) == first
    assert validations.statuses([job_id]) == {job_id: "succeeded"}


def test_the_next_fold_is_of_the_cross_validation_that_has_had_least_time(store, job_id):
    def run_next(seconds):
        claimed = claim(store)
        finish(store, claimed)
        lasted = folds.update().values(started_at=folds.c.finished_at - seconds[claimed.job.id])
        with store.database.write() as connection:
            connection.execute(lasted.filter_by(number=claimed.number))
        return claimed.job.id

    short = store.jobs.cancel(queue(store).id).id
    store.cross_validations.start(job_id, 20, 10, 9)
    store.cross_validations.start(short, 5, 1, 9)
    assert b'mctree_folds{status="queued"} 205.0' in exposition(store)
    order = [run_next({job_id: 350, short: 100}) for _ in range(8)]
    assert order == [job_id, short, short, short, short, job_id, short, job_id]


def test_waiting_cross_validations_have_a_limit(store, job_id):
    store.cross_validations.start(job_id, 2, 1, 1)
    with pytest.raises(QueueFull, match="MCTREE_MAX_QUEUED_JOBS"):
        store.cross_validations.start(store.jobs.cancel(queue(store).id).id, 2, 1, 1)


def test_deleting_the_job_ends_its_folds_and_leaves_nothing(store, job_id):
    store.cross_validations.start(job_id, 3, 1, 9)
    running = claim(store)
    store.jobs.delete(job_id)
    with pytest.raises(LeaseLost):
        finish(store, running)
    assert (row_counts(store)["folds"], row_counts(store)["cross_validations"]) == (0, 0)
