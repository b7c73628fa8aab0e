"""Jobs as their owners see them: submit, read, cancel, delete."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from mctree.errors import Conflict, Invalid, NotFound, QueueFull
from mctree.model.candidates import Progress
from mctree.options import JobOptions
from mctree.settled import Settled, Split
from mctree.store.database import Database
from mctree.store.datasets import find_dataset, uses_dataset
from mctree.store.events import record_event
from mctree.store.ids import new_id, searchable
from mctree.store.locks import locked
from mctree.store.paging import Page, newest_first
from mctree.store.records import Job, Status, as_record
from mctree.store.sql_tables import (
    candidates,
    cross_validations,
    job_splits,
    jobs,
    model_versions,
    run_blocks,
    runs,
)
from mctree.store.version_content import disclosed_history
from mctree.store.work import UNFINISHED, WAITING, cancel_work
from mctree.version import __version__


class Idempotency(NamedTuple):
    key: str
    request_digest: str


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def admit(self, idempotency: Idempotency | None, max_queued: int) -> Job | None:
        """What `submit` would say, before the cost of reading a file: the earlier job, or None."""
        with self._database.read() as connection:
            return _admit(connection, idempotency, max_queued)

    def submit(
        self,
        dataset_id: str,
        given: JobOptions,
        settled: Settled,
        idempotency: Idempotency | None,
        max_queued: int,
        name: str | None = None,
        by: str | None = None,
    ) -> Job:
        """Queue a job, or return the one that an earlier try of this request queued."""
        options, packed = settled.options, settled.split.to_bytes()
        with self._database.write() as connection:
            self._database.lock(connection, "queue")
            if earlier := _admit(connection, idempotency, max_queued):
                return earlier
            dataset = find_dataset(connection, dataset_id)
            if options.test_dataset_id is not None:
                find_dataset(connection, options.test_dataset_id)
            job = jobs.insert().values(
                id=new_id("job"),
                name=name,
                status="queued",
                dataset_id=dataset_id,
                dataset_name=dataset.summary["name"],
                dataset_overrides=dataset.summary["overrides"],
                test_dataset_id=options.test_dataset_id,
                options=options.model_dump(mode="json"),
                given_options=given.model_dump(mode="json", exclude_unset=True),
                idempotency_key=idempotency and idempotency.key,
                request_digest=idempotency and idempotency.request_digest,
                software_version=__version__,
                progress=WAITING._asdict(),
                warnings=settled.warnings,
                created_by=by,
                created_at=self._database.now(),
            )
            queued = as_job(connection.execute(job.returning(jobs)).one())
            connection.execute(job_splits.insert().values(job_id=queued.id, packed=packed))
            return queued

    def settled(self, job: Job) -> Settled:
        """The job's options and rows, as they were decided when it was accepted."""
        with self._database.read() as connection:
            packed = connection.scalar(sa.select(job_splits.c.packed).filter_by(job_id=job.id))
            if packed is None:
                find_job(connection, job.id)
                raise Conflict(
                    f"Release {job.software_version} did not store the test rows of job {job.id}, "
                    "and they could not be found again. Run the job again."
                )
        is_named = (job.given_options or {}).get("positive_class") is not None
        return Settled(job.options, Split.from_bytes(packed), is_named, job.warnings)

    def get(self, job_id: str) -> Job:
        with self._database.read() as connection:
            return as_job(find_job(connection, job_id))

    def page(
        self,
        statuses: Sequence[Status],
        limit: int,
        cursor: str | None,
        dataset_id: str | None = None,
    ) -> Page[Job]:
        query = jobs.select().where(jobs.c.status.in_(statuses)) if statuses else jobs.select()
        if dataset_id is not None:
            query = query.where(uses_dataset(dataset_id))
        with self._database.read() as connection:
            return newest_first(connection, query, limit, cursor, as_job)

    def unfinished(self, job_ids: Collection[str]) -> set[str]:
        """Those of them that are queued or running."""
        query = sa.select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.status.in_(UNFINISHED))
        with self._database.read() as connection:
            return set(connection.scalars(query))

    def census(self) -> dict[str, tuple[int, float]]:
        """Per status, the number of jobs and the age in seconds of the oldest."""
        age = self._database.now() - sa.func.min(jobs.c.created_at)
        query = sa.select(jobs.c.status, sa.func.count(), age).group_by(jobs.c.status)
        with self._database.read() as connection:
            return {status: (count, age_s) for status, count, age_s in connection.execute(query)}

    def rename(self, job_id: str, name: str | None) -> Job:
        with self._database.write() as connection:
            connection.execute(jobs.update().filter_by(id=searchable(job_id)).values(name=name))
            return as_job(find_job(connection, job_id))

    def cancel(self, job_id: str) -> Job:
        """End a queued job now; ask a running one's worker to stop with what it has."""
        with self._database.write(essential=True) as connection:
            job = find_job(connection, job_id, lock=True)
            if job.status in ("succeeded", "failed"):
                raise Conflict(f"Job {job_id} has already {job.status}, so it cannot be cancelled.")
            cancel_work(self._database, connection, jobs, id=job_id)
            return as_job(find_job(connection, job_id))

    def delete(self, job_id: str, by: str | None = None) -> None:
        with self._database.write(essential=True) as connection:
            _leave_history(connection, as_job(find_job(connection, job_id, lock=True)))
            connection.execute(jobs.delete().where(jobs.c.id == job_id))
            drop_unused_cross_validations(connection, [job_id])
            record_event(self._database, connection, by, "delete_job", job_id)
        self.collect_garbage()

    def collect_garbage(self) -> None:
        """Erase what deleted jobs and superseded attempts stored."""
        in_use = sa.select(jobs.c.run).where(jobs.c.run.is_not(None))
        with self._database.read() as connection:
            garbage = connection.scalars(sa.except_(sa.select(runs.c.number), in_use)).all()
        for run in garbage:
            self._database.delete_in_steps(candidates, candidates.c.run == run, 10_000)
            self._database.delete_in_steps(run_blocks, run_blocks.c.run == run, 100)
            with self._database.write(essential=True) as connection:
                connection.execute(runs.delete().where(runs.c.number == run))
        if garbage:
            self._database.release_space()


def find_job(connection: sa.Connection, job_id: str, *, lock: bool = False) -> sa.Row[Any]:
    query = jobs.select().where(jobs.c.id == searchable(job_id))
    job = connection.execute(locked(query) if lock else query).first()
    if job is None:
        raise NotFound(f"No job has the id {job_id!r}.")
    return job


def as_job(row: sa.Row[Any]) -> Job:
    typed = {"options": JobOptions.parse(row.options), "progress": Progress(**row.progress)}
    return as_record(Job, row, {**typed, "run": row.run or 0})


def drop_unused_cross_validations(connection: sa.Connection, job_ids: Collection[str]) -> None:
    """A deleted job's cross-validation is kept only for the reports of its models' versions."""
    job_id = cross_validations.c.job_id
    has_job = sa.exists().where(jobs.c.id == job_id)
    is_reported = cross_validations.c.succeeded_at.is_not(None) & sa.exists().where(
        model_versions.c.job_id == job_id
    )
    connection.execute(
        cross_validations.delete().where(job_id.in_(job_ids), ~has_job, ~is_reported)
    )


def _leave_history(connection: sa.Connection, job: Job) -> None:
    """For the reports of its versions. One that was published early, or long ago, knows less."""
    history = disclosed_history(job.history())
    versions = model_versions.select().filter_by(job_id=job.id)
    for version in connection.execute(locked(versions.order_by(*model_versions.primary_key))).all():
        if version.content.get("history") != history:
            update = model_versions.update().filter_by(name=version.name, version=version.version)
            connection.execute(update.values(content={**version.content, "history": history}))


def _admit(
    connection: sa.Connection, idempotency: Idempotency | None, max_queued: int
) -> Job | None:
    if idempotency is not None:
        same_key = jobs.select().where(jobs.c.idempotency_key == idempotency.key)
        if earlier := connection.execute(same_key).first():
            if earlier.request_digest != idempotency.request_digest:
                raise Invalid(
                    f"This Idempotency-Key made job {earlier.id} from other data or options. "
                    "Use a new key for a new request.",
                    field="Idempotency-Key",
                )
            return as_job(earlier)
    queued = connection.execute(sa.select(sa.func.count()).where(jobs.c.status == "queued"))
    if queued.scalar_one() >= max_queued:
        raise QueueFull(
            f"{max_queued} jobs are waiting, the limit MCTREE_MAX_QUEUED_JOBS. "
            "Retry later, or add workers."
        )
    return None
