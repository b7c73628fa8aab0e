"""Claims, fences and garbage, on real databases."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from mctree.errors import StoreUnavailable
from mctree.learner import learn
from mctree.limits import Limits
from mctree.model.candidates import Progress
from mctree.problems import build_problem
from mctree.store import Database, sql_tables
from mctree.store.attempts import MAX_LOSSES, LeaseLost
from mctree.store.filters import Filters
from mctree.store.jobs import Idempotency
from mctree.store.run_writer import RunWriter
from tests.support.processes import wait_for
from tests.support.work import EXPIRED, OPTIONS, TABLE, Stuttering, queue, row_counts, settled


def search(store, claim):
    problem, _ = build_problem(TABLE, OPTIONS, Limits())
    observer = Stuttering(RunWriter(store.database, claim))
    observer.writer.begin(problem, [])
    observer.writer.begin(problem, [])
    return observer, learn(problem, OPTIONS, observer)


def test_each_job_is_claimed_once_however_many_race(store):
    queued = {queue(store).id for _ in range(6)}
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda pid: store.attempts.claim_oldest("w", pid, 60), range(16)))
    assert sorted(claim.job.id for claim in claims if claim) == sorted(queued)


def test_a_superseded_attempt_can_write_nothing_and_its_rows_are_erased(store):
    job_id = queue(store).id
    stale = store.attempts.claim_oldest("a", 1, EXPIRED)
    observer, outcome = search(store, stale)
    assert store.attempts.recover_expired() == [job_id]
    store.attempts.claim_oldest("b", 2, 60)
    assert store.attempts.recover_expired() == []
    store.jobs.collect_garbage()
    before = store.jobs.get(job_id)
    assert (before.n_candidates, before.recommended_seq, before.has_baseline) == (0, None, False)
    for write in (
        lambda: observer.candidates(observer.last_batch),
        lambda: observer.writer.finish(outcome, [], 1),
        lambda: store.attempts.renew(stale, Progress("searching", 0.5, 1)),
        lambda: store.attempts.fail(stale, "why"),
        lambda: store.attempts.hand_back(stale),
    ):
        with pytest.raises(LeaseLost):
            write()
    assert store.jobs.get(job_id) == before
    assert (row_counts(store)["candidates"], row_counts(store)["run_blocks"]) == (0, 0)


def test_repeated_writes_store_each_candidate_once_and_deleting_frees_them(store):
    empty, job = row_counts(store), queue(store)
    observer, outcome = search(store, store.attempts.claim_oldest("w", 1, 60))
    observer.writer.finish(outcome, [], 1)
    finished = store.jobs.get(job.id)
    assert finished.n_candidates > 10_000
    assert row_counts(store)["candidates"] == finished.n_candidates + 1
    assert store.candidates.page(finished, Filters(), 1, None).total == finished.n_candidates
    store.jobs.delete(job.id)
    store.datasets.delete(job.dataset_id)
    assert row_counts(store) == empty | {"events": 2}
    if store.database.is_sqlite:
        with store.database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA page_count").scalar() < 60


def test_any_write_renews_the_lease(store):
    queue(store)
    claim = store.attempts.claim_oldest("w", 1, 60)
    with store.database.write() as connection:
        connection.execute(sql_tables.jobs.update().values(lease_ends_at=0))
    RunWriter(store.database, claim).set_split({})
    assert store.attempts.recover_expired() == []


@pytest.mark.parametrize("earlier_losses", [0, MAX_LOSSES - 1])
def test_a_cancelled_job_whose_worker_dies_is_neither_run_again_nor_failed(store, earlier_losses):
    job_id = queue(store).id
    for _ in range(earlier_losses):
        store.attempts.claim_oldest("w", 1, EXPIRED)
        store.attempts.recover_expired()
    store.attempts.claim_oldest("w", 1, 60)
    store.jobs.cancel(job_id)
    assert store.attempts.recover_dead("other", lambda _pid: False) == []
    assert store.attempts.recover_dead("w", lambda _pid: False) == [job_id]
    assert store.jobs.get(job_id).status == "cancelled"


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_worker_that_freezes_holding_the_jobs_row_loses_it(store, database_url):
    job_id = queue(store).id
    claim = store.attempts.claim_oldest("w", 1, EXPIRED)
    with (
        closing(Database(database_url, stall_s=1)) as workers_own,
        pytest.raises(StoreUnavailable),
        workers_own.write() as connection,
    ):
        claim.update(connection, n_candidates=5)
        assert wait_for(store.attempts.recover_expired, "the lock to be freed") == [job_id]
    assert store.jobs.get(job_id).n_candidates == 0


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_twin_submissions_make_one_job_whatever_the_default_isolation(store):
    dataset = store.datasets.add(TABLE, None, "", {})
    with store.database.write() as connection:
        name = connection.exec_driver_sql("SELECT current_database()").scalar()
        connection.exec_driver_sql(
            f"ALTER DATABASE \"{name}\" SET default_transaction_isolation = 'repeatable read'"
        )
    store.database.close()  # only new connections take the default

    def submit(attempt):
        return store.jobs.submit(
            dataset.id, OPTIONS, settled(), Idempotency(str(attempt // 8), ""), 100
        ).id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(submit, range(40)))) == 5
