"""Jobs as workers see them: claim, renew, finish, and recover from a worker that died."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from mctree.model.candidates import Progress
from mctree.store.database import Database
from mctree.store.jobs import WAITING, as_job, ended
from mctree.store.records import Job
from mctree.store.sql_tables import jobs, runs
from mctree.version import __version__

MAX_LOSSES = 3


class LeaseLost(Exception):
    """The job was deleted, or given to another attempt."""


@dataclass(frozen=True)
class Claim:
    """One attempt's right to write to a job."""

    job: Job  # as it was when claimed
    lease_end: Callable[[], sa.ColumnElement[float]]

    def update(self, connection: sa.Connection, **changes: Any) -> sa.Row[Any]:
        """Change the job, or raise `LeaseLost`, which undoes the whole transaction.

        Every write renews the lease: on SQLite, a run of them can keep the heartbeat waiting.
        """
        changes = {"lease_ends_at": self.lease_end(), **changes}
        still_ours = sa.and_(
            jobs.c.id == self.job.id,
            jobs.c.attempts == self.job.attempts,
            jobs.c.status == "running",
        )
        job = connection.execute(
            jobs.update().where(still_ours).values(changes).returning(jobs)
        ).first()
        if job is None:
            raise LeaseLost
        return job


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim_oldest(self, worker: str, pid: int, lease_s: float) -> Claim | None:
        def lease_end() -> sa.ColumnElement[float]:
            return self._database.now() + lease_s

        oldest = (
            sa.select(jobs.c.number)
            .where(jobs.c.status == "queued")
            .order_by(jobs.c.number)
            .limit(1)
            .with_for_update(skip_locked=True)
        )
        with self._database.write() as connection:
            number = connection.scalar(oldest)
            if number is None:
                return None
            run = connection.execute(runs.insert().returning(runs.c.number)).scalar_one()
            claimed = jobs.update().values(
                status="running",
                attempts=jobs.c.attempts + 1,
                worker=worker,
                worker_pid=pid,
                lease_ends_at=lease_end(),
                started_at=sa.func.coalesce(jobs.c.started_at, self._database.now()),
                software_version=__version__,
                run=run,
                progress=Progress("loading", 0.0, 0)._asdict(),
                n_candidates=0,
                recommended_seq=None,
                has_baseline=False,
            )
            job = connection.execute(claimed.where(jobs.c.number == number).returning(jobs)).one()
        return Claim(as_job(job), lease_end)

    def renew(self, claim: Claim, progress: Progress) -> bool:
        """Extend the lease and report progress. Returns whether the job should be cancelled."""
        with self._database.write() as connection:
            job = claim.update(connection, progress=progress._asdict())
        return bool(job.cancel_requested)

    def fail(self, claim: Claim, reason: str) -> None:
        with self._database.write() as connection:
            job = claim.update(connection, error=reason)
            claim.update(connection, **ended(self._database, job, "failed"))

    def hand_back(self, claim: Claim) -> None:
        """Requeue a job through no fault of its own."""
        with self._database.write() as connection:
            job = claim.update(connection, lease_ends_at=None)
            claim.update(connection, **self._requeued(job))

    def recover_expired(self) -> list[str]:
        """Requeue the jobs whose leases ran out; returns their ids."""
        expired = jobs.c.lease_ends_at < self._database.now()
        return self._recover(expired, "its worker died or stopped answering")

    def recover_dead(self, worker: str, is_alive: Callable[[int], bool]) -> list[str]:
        """Requeue, without waiting for the lease, this worker's jobs whose process is gone."""
        dead = [pid for pid in self.busy_pids(worker) if not is_alive(pid)]
        orphaned = (jobs.c.worker == worker) & jobs.c.worker_pid.in_(dead)
        return self._recover(orphaned, "its worker process died") if dead else []

    def busy_pids(self, worker: str) -> list[int]:
        mine = sa.select(jobs.c.worker_pid).filter_by(status="running", worker=worker)
        with self._database.read() as connection:
            return list(connection.scalars(mine))

    def any_queued(self) -> bool:
        with self._database.read() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(jobs.c.status == "queued"))))

    def _recover(self, is_lost: sa.ColumnElement[bool], cause: str) -> list[str]:
        lost = jobs.select().where(jobs.c.status == "running", is_lost)
        with self._database.read() as connection:
            if connection.execute(lost.limit(1)).first() is None:
                return []
        with self._database.write() as connection:
            found = connection.execute(lost.with_for_update(skip_locked=True)).all()
            for job in found:
                change = self._requeued(job)
                if job.losses + 1 >= MAX_LOSSES and not job.cancel_requested:
                    change = ended(self._database, job, "failed")
                    change["error"] = (
                        f"Gave up after {MAX_LOSSES} attempts, each of which lost its worker; the "
                        f"last time, {cause}. The usual cause is too little memory: "
                        "give the workers more, or train on fewer rows or columns."
                    )
                update = jobs.update().where(jobs.c.number == job.number)
                connection.execute(update.values(losses=job.losses + 1, **change))
        return [job.id for job in found]

    def _requeued(self, job: sa.Row[Any]) -> dict[str, Any]:
        if job.cancel_requested:
            return ended(self._database, job, "cancelled")
        return {"status": "queued", "progress": WAITING._asdict()}
