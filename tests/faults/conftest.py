import signal
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import pytest

from tests.support.calls import get
from tests.support.jobs import LONG_JOB, candidates_digest, patients, submit, train, upload
from tests.support.needs import need_postgres, need_redis
from tests.support.processes import Deployment, wait_for
from tests.support.servers import Postgres, Redis


class Site:
    """An API on a database and a broker that belong to one test."""

    def __init__(self, stack, folder, backend, undisturbed):
        self.undisturbed = undisturbed
        self.redis = self.postgres = None
        self.sqlite_file = folder / "mctree.sqlite"
        env = {
            "MCTREE_LEASE_S": "4",
            "MCTREE_DATABASE_URL": f"sqlite:///{self.sqlite_file}",
            "MCTREE_BROKER_URL": f"sqla+sqlite:///{folder}/broker.sqlite",
        }
        if "redis" in backend:
            need_redis()
            self.redis = stack.enter_context(Redis())
            env["MCTREE_BROKER_URL"] = self.redis.url
        if "postgres" in backend:
            self.postgres = stack.enter_context(Postgres(need_postgres()))
            env["MCTREE_DATABASE_URL"] = self.postgres.new_database()
        self.database_url = env["MCTREE_DATABASE_URL"]
        self.deployment = stack.enter_context(Deployment(folder, env))
        self.api, self.api_process = self.deployment.api()
        self.dataset_id = upload(self.api, patients())

    def submit(self):
        return submit(self.api, self.dataset_id, **LONG_JOB)

    def job(self, job_id):
        return get(self.api, f"/jobs/{job_id}")

    def midway(self, job_id, attempt=1):
        def reached():
            job = self.job(job_id)
            assert job["status"] in ("queued", "running"), job
            running = job["status"] == "running" and job["attempts"] == attempt
            return running and job["n_candidates"] and job

        return wait_for(reached, f"attempt {attempt} to store a candidate")

    def assert_finishes_undisturbed(self, job_id, attempts):
        job = self.api.finished(job_id)
        assert job["status"] == "succeeded", job
        assert job["attempts"] in attempts
        assert candidates_digest(self.database_url, job_id) == self.undisturbed
        assert get(self.api, f"/jobs/{job_id}/trees")["total"] == self.undisturbed[0] - 1
        return job

    @contextmanager
    def sqlite_locked(self):
        with closing(sqlite3.connect(self.sqlite_file, timeout=60)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    def freeze(self, process):
        # SQLite cannot take its one write lock from a frozen process, so freeze it between writes.
        with ExitStack() if self.postgres else self.sqlite_locked():
            process.signal_group(signal.SIGSTOP)


@pytest.fixture(scope="session")
def undisturbed(service):
    job = train(service, upload(service, patients()), **LONG_JOB)
    return candidates_digest(f"sqlite:///{service.folder}/data/mctree.sqlite", job["id"])


@pytest.fixture(params=["sqlite", "postgres+redis"])
def site(request, tmp_path, undisturbed):
    with ExitStack() as stack:
        yield Site(stack, tmp_path, request.param, undisturbed)
