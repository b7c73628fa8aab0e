"""A job's cross-validations. Each fold is a unit of work: see `attempts`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from mctree.errors import Conflict, NotFound, QueueFull
from mctree.evidence.cross_validation import FoldResult, Summary
from mctree.store.attempts import Claim
from mctree.store.database import Database
from mctree.store.jobs import find_job
from mctree.store.records import CrossValidation, Status, as_record
from mctree.store.sql_tables import cross_validations, folds
from mctree.store.work import UNFINISHED, WAITING, cancel_work, ended

_ITS_FOLDS = folds.c.cross_validation == cross_validations.c.number
_SUCCEEDED = cross_validations.c.succeeded_at.is_not(None)
_STATUS = sa.case(
    (_SUCCEEDED, "succeeded"),
    (sa.exists().where(_ITS_FOLDS, folds.c.status == "failed"), "failed"),
    (sa.exists().where(_ITS_FOLDS, folds.c.cancel_requested), "cancelled"),
    (sa.exists().where(_ITS_FOLDS, folds.c.attempts > 0), "running"),
    else_="queued",
).label("status")
# The latest, except that one which was cancelled does not hide the result before it.
_SHOWN_FIRST = (_STATUS.element == "cancelled", cross_validations.c.number.desc())


class CrossValidations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, job_id: str, n_folds: int, repeats: int, max_queued: int) -> CrossValidation:
        """Queue the folds, unless the same ones are under way."""
        with self._database.write() as connection:
            find_job(connection, job_id, lock=True)
            current = _first(connection, job_id)
            if current is not None and current.status in UNFINISHED:
                if (current.folds, current.repeats) == (n_folds, repeats):
                    return current
                raise Conflict(
                    f"Job {job_id} is being cross-validated with folds {current.folds} and repeats "
                    f"{current.repeats}. Wait for that to end, or cancel it first."
                )
            waiting = sa.select(sa.func.count(folds.c.cross_validation.distinct()))
            if connection.execute(waiting.filter_by(status="queued")).scalar_one() >= max_queued:
                raise QueueFull(
                    f"{max_queued} cross-validations are waiting, the limit "
                    "MCTREE_MAX_QUEUED_JOBS. Retry later, or add workers."
                )
            # One that succeeded stays until this one has.
            connection.execute(
                cross_validations.delete().filter_by(job_id=job_id).where(~_SUCCEEDED)
            )
            added = cross_validations.insert().values(
                job_id=job_id, folds=n_folds, repeats=repeats, created_at=self._database.now()
            )
            number = connection.execute(added.returning(cross_validations.c.number)).scalar_one()
            queued = folds.insert().values(
                job_id=job_id, cross_validation=number, status="queued", progress=WAITING._asdict()
            )
            connection.execute(queued, [{"place": place} for place in range(n_folds * repeats)])
            return _find(connection, job_id)

    def get(self, job_id: str) -> CrossValidation:
        """The latest that was asked for, or the one before it if it was cancelled."""
        with self._database.read() as connection:
            return _find(connection, find_job(connection, job_id).id)

    def last_succeeded(self, job_id: str) -> CrossValidation | None:
        """Also of a deleted job, while a version of one of its trees is kept."""
        with self._database.read() as connection:
            return _first(connection, job_id, _SUCCEEDED)

    def statuses(self, job_ids: Collection[str]) -> Mapping[str, Status]:
        """Of the one that `get` gives, for each job that has any."""
        job_id = cross_validations.c.job_id
        query = sa.select(job_id, _STATUS).where(job_id.in_(job_ids)).order_by(*_SHOWN_FIRST)
        with self._database.read() as connection:
            return {row.job_id: row.status for row in reversed(connection.execute(query).all())}

    def census(self) -> dict[str, tuple[int, float]]:
        """Per unfinished status, the number of folds and the age in seconds of the oldest."""
        age = self._database.now() - sa.func.min(cross_validations.c.created_at)
        query = sa.select(folds.c.status, sa.func.count(), age).join_from(folds, cross_validations)
        query = query.where(folds.c.status.in_(UNFINISHED)).group_by(folds.c.status)
        with self._database.read() as connection:
            return {status: (count, age_s) for status, count, age_s in connection.execute(query)}

    def cancel(self, job_id: str) -> CrossValidation:
        """Returns the one that it cancelled."""
        with self._database.write(essential=True) as connection:
            find_job(connection, job_id, lock=True)
            latest = _first(connection, job_id, ~_SUCCEEDED) or _find(connection, job_id)
            if latest.status in ("succeeded", "failed"):
                raise Conflict(
                    f"The cross-validation has already {latest.status}, so it cannot be cancelled."
                )
            cancel_work(self._database, connection, folds, job_id=job_id)
            return _find(connection, job_id, ~_SUCCEEDED)

    def finish_fold(
        self, claim: Claim, result: FoldResult, summarise: Callable[[Sequence[FoldResult]], Summary]
    ) -> None:
        """Store a fold's figures, and with the last of them the summary."""
        with self._database.write() as connection:
            # This locks the job, or two folds that end at once would each leave out the summary.
            fold = claim.update(connection, result=result)
            status: Status = "cancelled" if fold.cancel_requested else "succeeded"
            claim.update(connection, **ended(self._database, fold, status))
            siblings = folds.c.cross_validation == fold.cross_validation
            lacking = sa.exists().where(siblings, folds.c.status != "succeeded")
            if connection.scalar(sa.select(lacking)):
                return
            results = sa.select(folds.c.result).where(siblings).order_by(folds.c.place)
            summary = summarise(connection.scalars(results).all())
            this = cross_validations.c.number == fold.cross_validation
            succeeded = {"summary": summary, "succeeded_at": self._database.now()}
            connection.execute(cross_validations.update().where(this).values(succeeded))
            connection.execute(
                cross_validations.delete().filter_by(job_id=fold.job_id).where(~this)
            )


def _find(
    connection: sa.Connection, job_id: str, *where: sa.ColumnElement[bool]
) -> CrossValidation:
    found = _first(connection, job_id, *where)
    if found is None:
        raise NotFound(f"No cross-validation of job {job_id} has been asked for.")
    return found


def _first(
    connection: sa.Connection, job_id: str, *where: sa.ColumnElement[bool]
) -> CrossValidation | None:
    query = sa.select(cross_validations, _STATUS).filter_by(job_id=job_id).where(*where)
    row = connection.execute(query.order_by(*_SHOWN_FIRST).limit(1)).first()
    if row is None:
        return None
    if row.status == "succeeded":
        outcome = {"n_done": row.folds * row.repeats, "finished_at": row.succeeded_at}
        return as_record(CrossValidation, row, {**outcome, "error": None})
    return as_record(CrossValidation, row, _state_of_folds(connection, row))


def _state_of_folds(connection: sa.Connection, row: sa.Row[Any]) -> dict[str, Any]:
    query = sa.select(folds.c.status, folds.c.error, folds.c.finished_at)
    parts = connection.execute(query.filter_by(cross_validation=row.number)).all()
    ends = [part.finished_at for part in parts]
    return {
        "n_done": sum(part.status == "succeeded" for part in parts),
        "finished_at": None
        if row.status in UNFINISHED or None in ends
        else max(ends, default=None),
        "error": next((part.error for part in parts if part.error), None),
    }
