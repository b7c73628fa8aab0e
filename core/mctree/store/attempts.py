"""Work as workers see it: claim, renew, finish, and recover from a worker that died.

A unit of work is a row of `jobs` or of `folds`. Both have the columns that are used here.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from mctree.model.candidates import Progress
from mctree.store.database import Database
from mctree.store.jobs import as_job, find_job
from mctree.store.locks import locked
from mctree.store.records import Job
from mctree.store.sql_tables import cross_validations, folds, jobs, runs
from mctree.store.work import LOADING, WAITING, cancel_work, ended
from mctree.version import __version__

MAX_LOSSES = 3

_QUEUES = (jobs, folds)
_GIVE_WAY_AFTER_S = 3  # time enough for an idle worker to have taken a new job


class LeaseLost(Exception):
    """The work was deleted, or given to another attempt."""


class Fold(NamedTuple):
    cross_validation: int
    folds: int
    place: int  # from 0 to folds * repeats - 1


class Orders(NamedTuple):
    """What a heartbeat learns."""

    cancel: bool = False
    give_way: bool = False  # a job waits for this fold's worker


@dataclass(frozen=True)
class Claim:
    """One attempt's right to write to a job, or to a fold of its cross-validation."""

    job: Job  # as it was when claimed
    fold: Fold | None
    number: int
    attempt: int
    lease_end: Callable[[], sa.ColumnElement[float]]

    @property
    def queue(self) -> sa.Table:
        return jobs if self.fold is None else folds

    def update(self, connection: sa.Connection, **changes: Any) -> sa.Row[Any]:
        """Change the work's row, or raise `LeaseLost`, which undoes the whole transaction.

        Every write renews the lease: on SQLite, a run of them can keep the heartbeat waiting.
        """
        if self.fold is not None:
            _lock_job(connection, self.job.id)
        still_ours = self.queue.update().filter_by(
            number=self.number, attempts=self.attempt, status="running"
        )
        changes = {"lease_ends_at": self.lease_end(), **changes}
        work = connection.execute(still_ours.values(changes).returning(self.queue)).first()
        if work is None:
            raise LeaseLost
        return work


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim_oldest(self, worker: str, pid: int, lease_s: float) -> Claim | None:
        """The oldest job that waits, else a fold."""

        def lease_end() -> sa.ColumnElement[float]:
            return self._database.now() + lease_s

        with self._database.write() as connection:
            for queue, among in self._turns(connection):
                waiting = sa.select(queue.c.number).filter_by(status="queued", **among)
                oldest = locked(waiting.order_by(queue.c.number).limit(1), skip_held=True)
                if (number := connection.scalar(oldest)) is None:
                    continue
                now = self._database.now()
                claimed = queue.update().values(
                    status="running",
                    attempts=queue.c.attempts + 1,
                    worker=worker,
                    worker_pid=pid,
                    lease_ends_at=lease_end(),
                    started_at=now if queue is folds else sa.func.coalesce(jobs.c.started_at, now),
                    progress=LOADING._asdict(),
                )
                work = connection.execute(claimed.filter_by(number=number).returning(queue)).one()
                job, fold = (_begin_job if queue is jobs else _begin_fold)(connection, work)
                return Claim(job, fold, number, work.attempts, lease_end)
        return None

    def renew(self, claim: Claim, progress: Progress) -> Orders:
        """Extend the lease and report progress."""
        with self._database.write(essential=True) as connection:
            give_way = claim.fold is not None and self._must_give_way(connection, claim)
            work = claim.update(connection, progress=progress._asdict())
        return Orders(work.cancel_requested, give_way)

    def fail(self, claim: Claim, reason: str) -> None:
        with self._database.write(essential=True) as connection:
            self._fail(connection, claim.queue, claim.update(connection), reason)

    def hand_back(self, claim: Claim) -> None:
        """Requeue work through no fault of its own, or end it if it was cancelled."""
        with self._database.write(essential=True) as connection:
            work = claim.update(connection, lease_ends_at=None)
            claim.update(connection, **self._requeued(work))

    def recover_expired(self) -> list[str]:
        """Requeue the work whose leases ran out; returns the ids of its jobs."""
        return self._recover(
            lambda queue: queue.c.lease_ends_at < self._database.now(),
            "its worker died or stopped answering",
        )

    def recover_dead(self, worker: str, is_alive: Callable[[int], bool]) -> list[str]:
        """Requeue, without waiting for the lease, this worker's work whose process is gone."""
        dead = [pid for pid in self.busy_pids(worker) if not is_alive(pid)]
        if not dead:
            return []
        return self._recover(
            lambda queue: (queue.c.worker == worker) & queue.c.worker_pid.in_(dead),
            "its worker process died",
        )

    def busy_pids(self, worker: str) -> list[int]:
        mine = (
            sa.select(queue.c.worker_pid).filter_by(status="running", worker=worker)
            for queue in _QUEUES
        )
        with self._database.read() as connection:
            return list(connection.scalars(sa.union_all(*mine)))

    def any_queued(self) -> bool:
        queued = (sa.exists().where(queue.c.status == "queued") for queue in _QUEUES)
        with self._database.read() as connection:
            return bool(connection.scalar(sa.select(sa.or_(*queued))))

    def _turns(self, connection: sa.Connection) -> Iterator[tuple[sa.Table, dict[str, int]]]:
        """Jobs first, then each cross-validation's folds, by the time that they have had so far.

        Taking turns by count would make five short folds wait for five long ones.
        """
        yield jobs, {}
        ran_s = sa.func.coalesce(folds.c.finished_at, self._database.now()) - folds.c.started_at
        had_s = sa.func.sum(sa.case((folds.c.status == "queued", 0.0), else_=ran_s))
        number = folds.c.cross_validation
        waiting = sa.select(number).filter_by(status="queued").correlate(None)
        in_turn = sa.select(number).where(number.in_(waiting)).group_by(number)
        for cross_validation in connection.scalars(in_turn.order_by(had_s, number)).all():
            yield folds, {"cross_validation": cross_validation}

    def _must_give_way(self, connection: sa.Connection, claim: Claim) -> bool:
        """Only the fold that was claimed last does, since it has the least to lose."""
        long_ago = self._database.now() - _GIVE_WAY_AFTER_S
        job_waits = sa.exists().where(jobs.c.status == "queued", jobs.c.created_at < long_ago)
        running = sa.select(folds.c.number).filter_by(status="running")
        latest = running.order_by(folds.c.started_at.desc(), folds.c.number.desc()).limit(1)
        is_latest = latest.scalar_subquery() == claim.number
        return bool(connection.scalar(sa.select(job_waits & is_latest)))

    def _recover(
        self, is_lost: Callable[[sa.Table], sa.ColumnElement[bool]], cause: str
    ) -> list[str]:
        job_ids = []
        for queue in _QUEUES:
            lost = queue.select().where(queue.c.status == "running", is_lost(queue))
            with self._database.read() as connection:
                suspects = connection.execute(lost).all()
            for suspect in suspects:
                job_id = suspect.id if queue is jobs else suspect.job_id
                with self._database.write(essential=True) as connection:
                    # A frozen worker may hold it, so it is left for the next sweep.
                    if not _lock_job(connection, job_id, skip_held=True):
                        continue
                    still_lost = locked(lost.filter_by(number=suspect.number), skip_held=True)
                    if work := connection.execute(still_lost).first():
                        self._count_loss(connection, queue, work, cause)
                        job_ids.append(job_id)
        return job_ids

    def _count_loss(
        self, connection: sa.Connection, queue: sa.Table, work: sa.Row[Any], cause: str
    ) -> None:
        update = queue.update().filter_by(number=work.number)
        connection.execute(update.values(losses=work.losses + 1, **self._requeued(work)))
        if work.losses + 1 >= MAX_LOSSES and not work.cancel_requested:
            reason = (
                f"Gave up after {MAX_LOSSES} attempts, each of which lost its worker; the "
                f"last time, {cause}. The usual cause is too little memory: "
                "give the workers more, or train on fewer rows or columns."
            )
            self._fail(connection, queue, work, reason)

    def _fail(
        self, connection: sa.Connection, queue: sa.Table, work: sa.Row[Any], reason: str
    ) -> None:
        update = queue.update().filter_by(number=work.number)
        connection.execute(update.values(error=reason, **ended(self._database, work, "failed")))
        if queue is folds:  # the others are now of no use
            cancel_work(self._database, connection, folds, cross_validation=work.cross_validation)

    def _requeued(self, work: sa.Row[Any]) -> dict[str, Any]:
        if work.cancel_requested:
            return ended(self._database, work, "cancelled")
        return {"status": "queued", "progress": WAITING._asdict()}


def _lock_job(connection: sa.Connection, job_id: str, *, skip_held: bool = False) -> bool:
    """Comes before any lock on its folds. False if it is gone, or was skipped."""
    job = locked(sa.select(jobs.c.id).filter_by(id=job_id), skip_held=skip_held)
    return connection.scalar(job) is not None


def _begin_job(connection: sa.Connection, job: sa.Row[Any]) -> tuple[Job, None]:
    """Each attempt starts afresh, under a run of its own."""
    afresh = jobs.update().values(
        run=connection.execute(runs.insert().returning(runs.c.number)).scalar_one(),
        software_version=__version__,
        n_candidates=0,
        recommended_seq=None,
        has_baseline=False,
    )
    return as_job(connection.execute(afresh.filter_by(id=job.id).returning(jobs)).one()), None


def _begin_fold(connection: sa.Connection, fold: sa.Row[Any]) -> tuple[Job, Fold]:
    query = sa.select(cross_validations.c.folds).filter_by(number=fold.cross_validation)
    part = Fold(fold.cross_validation, connection.execute(query).scalar_one(), fold.place)
    return as_job(find_job(connection, fold.job_id)), part
