"""Starting, watching and cancelling a job's cross-validation."""

from flask import Response
from pydantic import Field

from mctree.errors import Conflict
from mctree.evidence.cross_validation import check_folds
from mctree.evidence.stability import with_text
from mctree.store.records import CrossValidation
from mctree.validation import StrictModel
from mctree_service import shapes
from mctree_service.http.access import require_own
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import API, Routes
from mctree_service.http.replies import reply, timestamp
from mctree_service.job_rows import bare_problem
from mctree_service.wiring import parts

routes = Routes("cross-validation")

_PATH = "/jobs/<job_id>/cross-validation"


class CrossValidationRequest(StrictModel):
    folds: int = Field(5, ge=2, le=20)
    repeats: int = Field(1, ge=1, le=10, description="Each deals the rows into folds anew.")


@routes.add(
    "POST",
    _PATH,
    access="train",
    json=CrossValidationRequest,
    status=202,
    reply=shapes.CrossValidationJson,
    lane="heavy",
)
def cross_validate(job_id: str) -> Response:
    """Repeat a job on folds of its training rows.

    Any worker may take a fold. While they are under way, asking again changes nothing, and
    asking for other folds is a 409. A key with the role train may ask only of its own jobs.
    """
    store = parts().store
    job = store.jobs.get(job_id)
    require_own(job.created_by, f"Job {job_id}")  # new folds replace the figures in its reports
    asked = CrossValidationRequest.parse(json_object(optional=True), strict=True)
    if job.status != "succeeded":
        raise Conflict(
            f"Only a job that has succeeded can be cross-validated. The status of job {job.id} "
            f"is {job.status}."
        )
    check_folds(bare_problem(job), asked.folds)
    most = parts().settings.max_queued_jobs
    started = store.cross_validations.start(job.id, asked.folds, asked.repeats, most)
    for _ in range(asked.folds):
        parts().waker.announce(job.id)
    return reply(shown(started), 202, {"Location": f"{API}/jobs/{job.id}/cross-validation"})


class LatestCrossValidation(shapes.CrossValidationJson):
    """Until a new one succeeds, `previous` holds the last result."""

    previous: shapes.CrossValidationJson | None  # the last that succeeded, unless this one has


@routes.add("GET", _PATH, reply=LatestCrossValidation)
def get_cross_validation(job_id: str) -> Response:
    """Show a job's latest cross-validation, or the one before it if it was cancelled."""
    stored = parts().store.cross_validations
    latest = stored.get(job_id)
    previous = None if latest.status == "succeeded" else stored.last_succeeded(job_id)
    before = None if previous is None else shown(previous)
    return reply(LatestCrossValidation(**shown(latest), previous=before))


@routes.add("POST", f"{_PATH}/cancel", access="train", reply=shapes.CrossValidationJson)
def cancel_cross_validation(job_id: str) -> Response:
    """Stop a job's cross-validation."""
    store = parts().store
    require_own(store.jobs.get(job_id).created_by, f"Job {job_id}")
    return reply(shown(store.cross_validations.cancel(job_id)))


def shown(found: CrossValidation) -> shapes.CrossValidationJson:
    summary = found.summary
    return {
        "job_id": found.job_id,
        "status": found.status,
        "folds": found.folds,
        "repeats": found.repeats,
        "n_done": found.n_done,
        "by_leaves": summary["by_leaves"] if summary else [],
        "recommended": summary["recommended"] if summary else None,
        "baseline": summary["baseline"] if summary else None,
        "stability": with_text(summary["stability"]) if summary else None,
        "note": summary["note"] if summary else None,
        "error": found.error,
        "created_at": timestamp(found.created_at),
        "finished_at": timestamp(found.finished_at),
    }
