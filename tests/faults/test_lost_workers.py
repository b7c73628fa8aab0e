import signal
import time

import pytest
import sqlalchemy as sa

from mctree.store import Database
from mctree.store.sql_tables import dataset_chunks, jobs
from tests.support.calls import get
from tests.support.jobs import candidates_digest, submit, train
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow


def kill_children(worker):
    for child in worker.descendants():
        child.kill()


def test_a_killed_child_costs_one_attempt_and_tree_ids_survive(site):
    worker, job_id = site.deployment.worker(), site.submit()
    tree_path = f"/trees/{site.midway(job_id)['recommended_tree_id']}"
    before = get(site.api, tree_path)
    kill_children(worker)
    site.assert_finishes_undisturbed(job_id, attempts=[2])
    assert get(site.api, tree_path)["tree"] == before["tree"]


def test_killing_idle_children_strands_no_job(site):
    worker = site.deployment.worker()
    for _ in range(3):
        train(site.api, site.dataset_id, method="c45")
        time.sleep(0.5)  # until the child waits for its next task
        kill_children(worker)
    train(site.api, site.dataset_id, method="c45")


def test_a_killed_workers_job_goes_to_another(site):
    worker, job_id = site.deployment.worker(), site.submit()
    site.midway(job_id)
    worker.signal_group(signal.SIGKILL)
    site.deployment.worker()
    site.assert_finishes_undisturbed(job_id, attempts=[2])


def test_a_frozen_worker_that_wakes_up_changes_nothing(site):
    frozen, job_id = site.deployment.worker(), site.submit()
    site.midway(job_id)
    site.freeze(frozen)
    successor = site.deployment.worker()
    finished = site.assert_finishes_undisturbed(job_id, attempts=[2])
    frozen.signal_group(signal.SIGCONT)
    wait_for(lambda: "job abandoned" in frozen.log(), "the woken worker to give up")
    assert site.assert_finishes_undisturbed(job_id, attempts=[2]) == finished
    successor.stop()
    train(site.api, site.dataset_id, method="c45")


def test_sigterm_hands_the_job_back_and_does_not_count(site):
    job_id = site.submit()
    for attempt, whole_group in enumerate([False, True, False], start=1):
        worker = site.deployment.worker()
        site.midway(job_id, attempt)
        worker.signal_group(signal.SIGTERM) if whole_group else worker.popen.terminate()
        assert worker.popen.wait(60) == 0
        assert site.job(job_id)["status"] == "queued"
    site.deployment.worker()
    site.assert_finishes_undisturbed(job_id, attempts=[4])


def test_a_job_that_keeps_killing_its_worker_fails_and_says_so(site):
    worker, job_id = site.deployment.worker(), site.submit()
    for attempt in (1, 2, 3):
        site.midway(job_id, attempt)
        kill_children(worker)
    job = site.api.finished(job_id)
    assert (job["status"], job["attempts"]) == ("failed", 3)
    assert "3 attempts" in job["error"]
    train(site.api, site.dataset_id, method="c45")


def test_a_job_that_meets_an_error_fails_once_and_says_why(site):
    job_id = submit(site.api, site.dataset_id)
    with Database(site.database_url).write() as connection:
        connection.execute(dataset_chunks.update().values(packed=b"damaged"))
    site.deployment.worker()
    job = site.api.finished(job_id)
    assert (job["status"], job["attempts"]) == ("failed", 1)
    assert len(job["error"]) > 20


def test_workers_that_share_no_folder_drain_one_queue(site):
    del site.deployment.env["MCTREE_LEASE_S"]  # too short for two busy writers of one SQLite file
    workers = [site.deployment.worker(), site.deployment.worker()]
    job_ids = [site.submit() for _ in range(4)]
    for job_id in job_ids:
        assert site.api.finished(job_id)["attempts"] == 1
    assert {candidates_digest(site.database_url, i) for i in job_ids} == {site.undisturbed}
    with Database(site.database_url).read() as connection:
        assert len(set(connection.scalars(sa.select(jobs.c.worker)))) == len(workers)
