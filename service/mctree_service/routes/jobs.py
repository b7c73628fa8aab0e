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
from mctree.store.jobs import Idempotency
from mctree.store.records import Job, Status
from mctree.tables import check_job
from mctree.validation import StrictModel
from mctree_service import shapes
from mctree_service.http.bodies import SentFile, json_object, query_fields, sent_file
from mctree_service.http.fields import Fields, parse_fields, refuse_unknown, take_fields
from mctree_service.http.operations import API, NoQuery, Routes
from mctree_service.http.replies import Paging, no_content, reply
from mctree_service.job_status import show_job, show_jobs
from mctree_service.routes.datasets import RenameRequest
from mctree_service.uploads import Upload, UploadOptions, stored_table
from mctree_service.wiring import parts

routes = Routes("jobs")
log = structlog.get_logger()


class JobNaming(StrictModel):
    job_name: str | None = Field(None, max_length=200)


class JobRequest(UploadOptions, JobOptions, JobNaming):
    dataset_id: str | None = None
    records: list[dict[str, Any]] | None = Field(None, description="A table, instead.")


class JobQuery(Paging):
    status: list[Status] = Field(default_factory=list)
    dataset_id: str | None = Field(None, description="Jobs that train or test on it.")


@routes.add(
    "POST",
    "/jobs",
    json=JobRequest,
    form=[JobOptions, JobNaming, UploadOptions],
    headers={"Idempotency-Key": "A retry with the same key and request returns the same job."},
    status=202,
    lane="heavy",
    reply=shapes.Job,
)
def submit_job() -> Response:
    """Train on a dataset, on inline records or on a file."""
    if request.mimetype == "multipart/form-data":
        with sent_file() as (sent, fields):
            job = _submit(*_from_form(fields, sent))
    else:
        job = _submit(*_from_json(json_object()))
    return reply(show_job(job), 202, {"Location": f"{API}/jobs/{job.id}"})


@routes.add("GET", "/jobs", query=JobQuery, reply=shapes.JobPage)
def list_jobs(query: JobQuery) -> Response:
    """List jobs, newest first."""
    page = parts().store.jobs.page(query.status, query.limit, query.cursor, query.dataset_id)
    return reply(shapes.JobPage(items=show_jobs(page.items), next_cursor=page.next_cursor))


@routes.add("GET", "/jobs/<job_id>", reply=shapes.Job)
def get_job(job_id: str) -> Response:
    """Show a job's status, progress and recommended tree."""
    return reply(show_job(parts().store.jobs.get(job_id)))


@routes.add("PATCH", "/jobs/<job_id>", json=RenameRequest, reply=shapes.Job)
def rename_job(job_id: str) -> Response:
    """Name a job."""
    name = RenameRequest.parse(json_object(), strict=True).name
    return reply(show_job(parts().store.jobs.rename(job_id, name)))


@routes.add("POST", "/jobs/<job_id>/cancel", reply=shapes.Job)
def cancel_job(job_id: str) -> Response:
    """Stop a job, keeping its candidates so far.

    A running job's status changes a moment later, when its worker has stopped.
    """
    return reply(show_job(parts().store.jobs.cancel(job_id)))


@routes.add("DELETE", "/jobs/<job_id>", status=204)
def delete_job(job_id: str) -> Response:
    """Erase a job and all its trees. Published models keep their own copies."""
    parts().store.jobs.delete(job_id)
    parts().trees.refresh()
    return no_content()


def _from_form(fields: Fields, sent: SentFile) -> tuple[Upload, JobOptions, JobNaming]:
    refuse_unknown(fields, JobOptions, JobNaming, UploadOptions)
    reading, options = take_fields(fields, UploadOptions), take_fields(fields, JobOptions)
    return Upload.of_file(sent, reading), options, take_fields(fields, JobNaming)


def _from_json(body: dict[str, Any]) -> tuple[Upload | str, JobOptions, JobNaming]:
    parse_fields(query_fields(), NoQuery)
    refuse_unknown(body, JobRequest)
    dataset_id, records = body.pop("dataset_id", None), body.pop("records", None)
    reading = {name: body.pop(name) for name in UploadOptions.model_fields if name in body}
    naming = JobNaming.parse({"job_name": body.pop("job_name", None)}, strict=True)
    options = JobOptions.parse(body, strict=True)
    if records is not None and dataset_id is None:
        return Upload.of_records(records, UploadOptions.parse(reading)), options, naming
    if records is not None or not isinstance(dataset_id, str):
        raise Invalid("Give either a dataset_id, as a string, or records.", field="dataset_id")
    for name, value in reading.items():
        if value is not None:
            advice = (
                "To name the job, use job_name."
                if name == "name"
                else "Upload the dataset again with it."
            )
            raise Invalid(f"{name} applies to an upload. {advice}", field=name)
    return dataset_id, options, naming


def _submit(source: Upload | str, given: JobOptions, naming: JobNaming) -> Job:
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
            dataset_id, given, warnings, idempotency, settings.max_queued_jobs, naming.job_name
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
