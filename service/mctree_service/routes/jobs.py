"""Submitting, watching, cancelling and deleting jobs."""

import hashlib
import json
from contextlib import suppress
from typing import Any

import structlog
from flask import Response, g, request
from pydantic import Field

from mctree.errors import Invalid, MctreeError
from mctree.options import JobOptions
from mctree.store.ids import BASELINE_SEQ, tree_id
from mctree.store.jobs import Idempotency
from mctree.store.records import Job, Json, Status
from mctree.tables import check_job
from mctree_service import shapes
from mctree_service.http.bodies import SentFile, json_object, query_fields, sent_file
from mctree_service.http.fields import Fields, parse_fields, refuse_unknown, take_fields
from mctree_service.http.operations import API, NoQuery, Routes
from mctree_service.http.replies import Paging, no_content, page_reply, reply, timestamp
from mctree_service.uploads import Upload, UploadOptions, stored_table
from mctree_service.wiring import parts

routes = Routes("jobs")
log = structlog.get_logger()


class JobRequest(UploadOptions, JobOptions):
    dataset_id: str | None = None
    records: list[dict[str, Any]] | None = Field(None, description="A table, instead.")


class JobQuery(Paging):
    status: list[Status] = Field(default_factory=list)


@routes.add(
    "POST",
    "/jobs",
    json=JobRequest,
    form=[JobOptions, UploadOptions],
    headers={"Idempotency-Key": "A retry with the same key and request returns the same job."},
    status=202,
    reply=shapes.Job,
)
def submit_job() -> Response:
    """Train on a dataset, on inline records or on a file."""
    if request.mimetype == "multipart/form-data":
        with sent_file() as (sent, fields):
            job = _submit(*_from_form(fields, sent))
    else:
        job = _submit(*_from_json(json_object()))
    return reply(_shown(job), 202, {"Location": f"{API}/jobs/{job.id}"})


@routes.add("GET", "/jobs", query=JobQuery, reply=shapes.JobPage)
def list_jobs(query: JobQuery) -> Response:
    """List jobs, newest first."""
    return page_reply(parts().store.jobs.page(query.status, query.limit, query.cursor), _shown)


@routes.add("GET", "/jobs/<job_id>", reply=shapes.Job)
def get_job(job_id: str) -> Response:
    """Show a job's status, progress and recommended tree."""
    return reply(_shown(parts().store.jobs.get(job_id)))


@routes.add("POST", "/jobs/<job_id>/cancel", reply=shapes.Job)
def cancel_job(job_id: str) -> Response:
    """Stop a job, keeping its candidates so far.

    A running job's status changes a moment later, when its worker has stopped.
    """
    return reply(_shown(parts().store.jobs.cancel(job_id)))


@routes.add("DELETE", "/jobs/<job_id>", status=204)
def delete_job(job_id: str) -> Response:
    """Erase a job and its candidates. Published models keep their own copies."""
    parts().store.jobs.delete(job_id)
    parts().trees.refresh()
    return no_content()


def _from_form(fields: Fields, sent: SentFile) -> tuple[Upload, JobOptions]:
    refuse_unknown(fields, JobOptions, UploadOptions)
    reading, options = take_fields(fields, UploadOptions), take_fields(fields, JobOptions)
    return Upload.of_file(sent, reading), options


def _from_json(body: dict[str, Any]) -> tuple[Upload | str, JobOptions]:
    parse_fields(query_fields(), NoQuery)
    refuse_unknown(body, JobRequest)
    dataset_id, records = body.pop("dataset_id", None), body.pop("records", None)
    reading = {name: body.pop(name) for name in UploadOptions.model_fields if name in body}
    options = JobOptions.parse(body, strict=True)
    if records is not None and dataset_id is None:
        return Upload.of_records(records, UploadOptions.parse(reading)), options
    if records is not None or not isinstance(dataset_id, str):
        raise Invalid("Give either a dataset_id, as a string, or records.", field="dataset_id")
    for name, value in reading.items():
        if value is not None:
            message = f"{name} applies to an upload. Upload the dataset again with it."
            raise Invalid(message, field=name)
    return dataset_id, options


def _submit(source: Upload | str, given: JobOptions) -> Job:
    """Everything is checked before anything is stored, so that a refusal leaves nothing."""
    store, settings = parts().store, parts().settings
    idempotency, options = _idempotency(source, given), given.resolved()
    if earlier := store.jobs.admit(idempotency, settings.max_queued_jobs):
        return earlier
    table = stored_table(source) if isinstance(source, str) else source.read()
    test_id = options.test_dataset_id
    warnings = check_job(
        table, options, settings, None if test_id is None else stored_table(test_id)
    )
    dataset_id = source if isinstance(source, str) else source.store(table).id
    job = None
    try:
        job = store.jobs.submit(
            dataset_id, options, warnings, idempotency, settings.max_queued_jobs
        )
    finally:
        # Another request may have filled the queue, or been this one's twin, since `admit`.
        if isinstance(source, Upload) and (job is None or job.dataset_id != dataset_id):
            with suppress(MctreeError):
                store.datasets.delete(dataset_id)
    log.info("job accepted", request_id=g.request_id, job_id=job.id)
    parts().waker.announce(job.id)
    return job


def _idempotency(source: Upload | str, options: JobOptions) -> Idempotency | None:
    key = request.headers.get("Idempotency-Key")
    if not key:
        return None
    data = source if isinstance(source, str) else [source.sha256(), source.options.overrides()]
    # Without the defaults, so that a retry is still known after an upgrade changes them.
    asked = options.model_dump(mode="json", exclude_defaults=True)
    return Idempotency(_digest(key), _digest([data, asked]))


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _shown(job: Job) -> Json:
    best = job.recommended_seq
    return {
        "id": job.id,
        "status": job.status,
        "dataset_id": job.dataset_id,
        "dataset_name": job.dataset_name,
        "options": job.options.model_dump(mode="json"),
        "progress": job.progress._asdict(),
        "classes": job.classes,
        "n_candidates": job.n_candidates,
        "recommended_tree_id": None if best is None else tree_id(job.id, best),
        "baseline_tree_id": tree_id(job.id, BASELINE_SEQ) if job.has_baseline else None,
        "stop_reason": job.stop_reason,
        "attempts": job.attempts,
        "split": job.split,
        "software_version": job.software_version,
        "warnings": job.warnings,
        "error": job.error,
        "created_at": timestamp(job.created_at),
        "started_at": timestamp(job.started_at),
        "finished_at": timestamp(job.finished_at),
    }
