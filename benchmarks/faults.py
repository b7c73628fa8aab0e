"""Runs jobs on PostgreSQL and Redis while parts are killed at random, and checks every one.

A job that loses its worker three times fails by design, so a worker is spared while it holds a
job that has lost two. The jobs come in waves, and the idle children are killed between them.

Then a logged model is asked without pause while its APIs and PostgreSQL are killed, and every
answer that arrived is looked for in its log.
"""

import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress

import click
import psutil
import sqlalchemy as sa

from benchmarks.decision_faults import log_survives
from mctree.store import Database
from mctree.store.attempts import MAX_LOSSES
from mctree.store.sql_tables import jobs
from tests.support.jobs import as_csv, candidates_digest, patients, submit, upload
from tests.support.processes import Deployment, Process, wait_for
from tests.support.servers import Postgres, Redis, production_site
from tests.support.sockets import cut_upload

LEASE_S = 3
JOBS_A_WAVE = 20
RECIPES = (
    {"method": "uct", "iterations": 10_000},
    {"method": "uct", "iterations": 3000, "seed": 1},
    {"method": "frontier", "iterations": 500},
    {"method": "frontier", "teacher": "off", "seed": 1},
)


class Saboteur:
    def __init__(self, site: Deployment, postgres: Postgres, redis: Redis, seed: int) -> None:
        self._site, self._postgres, self._redis = site, postgres, redis
        self._random = random.Random(seed)
        self._workers = [site.worker(), site.worker()]
        self.api, self._api_process = site.api()
        self.done: Counter[str] = Counter()

    def strike(self, spare_workers: bool) -> None:
        faults = [self.kill_redis, self.kill_api, self.cut_uploads]
        if not spare_workers:
            faults += [self.kill_child, self.kill_child, self.kill_worker, self.freeze_worker]
            faults += [self.terminate_worker, self.crash_database]
        fault = self._random.choice(faults)
        self._random.shuffle(self._workers)
        fault()
        self.done[fault.__name__] += 1
        time.sleep(self._random.uniform(0.5, 2))

    def kill_child(self) -> None:
        _kill_children(self._workers[0])

    def kill_idle_children(self) -> None:
        time.sleep(0.5)  # until they wait for their next task
        for worker in self._workers:
            _kill_children(worker)
        self.done["kill_idle_children"] += 1

    def cut_uploads(self) -> None:
        for chunked in (False, True):
            table = as_csv(patients(100) * self._random.choice((1, 300)))
            cut_upload(self.api, table, chunked=chunked)

    def kill_worker(self) -> None:
        self._workers[0].signal_group(signal.SIGKILL)
        self._workers[0] = self._site.worker()

    def terminate_worker(self) -> None:
        self._workers[0].stop()
        self._workers[0] = self._site.worker()

    def freeze_worker(self) -> None:
        self._workers[0].signal_group(signal.SIGSTOP)
        time.sleep(LEASE_S + 2)
        self._workers[0].signal_group(signal.SIGCONT)

    def kill_redis(self) -> None:
        self._redis.kill()
        time.sleep(1)
        self._redis.start()

    def crash_database(self) -> None:
        self._postgres.kill()
        self._postgres.start()

    def await_database(self) -> None:
        wait_for(lambda: self.api.client.get("/jobs").is_success, "the API to reconnect")

    def kill_api(self) -> None:
        self._api_process.signal_group(signal.SIGKILL)
        self.api, self._api_process = self._site.api()


@click.command(help=__doc__)
@click.option("--jobs", "n_jobs", default=300)
@click.option("--seed", default=0)
@click.option("--embedded-broker", is_flag=True, help="SQLite instead of Redis.")
@click.option("--log-seconds", default=60, help="How long the logged model is asked.")
def main(n_jobs: int, seed: int, embedded_broker: bool, log_seconds: int) -> None:
    are_jobs_right = not n_jobs or jobs_survive(n_jobs, seed, embedded_broker)
    is_log_right = not log_seconds or log_survives(log_seconds, seed)
    if not (are_jobs_right and is_log_right):
        raise SystemExit(1)


def jobs_survive(n_jobs: int, seed: int, embedded_broker: bool) -> bool:
    with ExitStack() as stack:
        site, postgres, redis = production_site(stack, {"MCTREE_LEASE_S": str(LEASE_S)})
        if embedded_broker:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            site.env["MCTREE_BROKER_URL"] = f"sqla+sqlite:///{folder}/broker.sqlite"
        url, saboteur = site.env["MCTREE_DATABASE_URL"], Saboteur(site, postgres, redis, seed)
        database = stack.enter_context(closing(Database(url)))
        api, dataset_id = saboteur.api, upload(saboteur.api, patients())
        calm = [api.finished(submit(api, dataset_id, **recipe))["id"] for recipe in RECIPES]
        expected = [candidates_digest(url, job_id) for job_id in calm]

        started = time.monotonic()
        job_ids: list[str] = []
        for first in range(0, n_jobs, JOBS_A_WAVE):
            saboteur.kill_idle_children()
            for i in range(first, min(first + JOBS_A_WAVE, n_jobs)):
                job_ids.append(submit(saboteur.api, dataset_id, **RECIPES[i % len(RECIPES)]))
            while losses := _losses_of_unfinished(database):
                saboteur.strike(spare_workers=max(losses) >= MAX_LOSSES - 1)
            saboteur.await_database()
        elapsed = time.monotonic() - started

        ended = [saboteur.api.finished(job_id) for job_id in job_ids]
        succeeded = sum(job["status"] == "succeeded" for job in ended)
        differing = [
            (RECIPES[i % len(RECIPES)], job["attempts"], job["stop_reason"])
            for i, job in enumerate(ended)
            if candidates_digest(url, job["id"]) != expected[i % len(RECIPES)]
        ]
        exact = n_jobs - len(differing)
        finishes = [line for line in site.log().splitlines() if '"job finished"' in line]
        twice = sum(sum(job_id in line for line in finishes) > 1 for job_id in job_ids)
        partial = len(saboteur.api.client.get("/datasets").json()["items"]) - 1
    print(f"{saboteur.done.total()} faults in {elapsed:.0f} s: {dict(saboteur.done)}")
    print(f"jobs by attempts: {dict(sorted(Counter(job['attempts'] for job in ended).items()))}")
    print(f"of {n_jobs} jobs, {succeeded} succeeded, {twice} finished twice, and")
    print(f"{exact} hold exactly the candidates of an undisturbed run")
    for recipe, attempts, stop_reason in differing:
        print(f"  differs: {recipe}, at attempt {attempts}, stopped by {stop_reason}")
    print(f"{partial} partial datasets were stored")
    return not (twice or partial) and min(succeeded, exact) == n_jobs


def _kill_children(worker: Process) -> None:
    for child in worker.descendants():
        with suppress(psutil.NoSuchProcess):
            child.kill()


def _losses_of_unfinished(database: Database) -> list[int]:
    unfinished = jobs.c.status.in_(("queued", "running"))
    with database.read() as connection:
        return list(connection.scalars(sa.select(jobs.c.losses).where(unfinished)))


if __name__ == "__main__":
    main()
