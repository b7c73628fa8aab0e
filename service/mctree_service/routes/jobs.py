"""Submitting, watching, cancelling and deleting jobs."""

import hashlib
import json
from contextlib import suppress
from typing import Any, NamedTuple

import structlog
from flask import Response, g, request
from pydantic import Field

from mctree.errors import Invalid, MctreeError
from mctree.options import JobOptions
from mctree.problems import settle_job
from mctree.store.jobs import Idempotency
from mctree.store.records import Job, Status
from mctree.validation import StrictModel
from mctree_service import shapes
from mctree_service.http.access import caller, require_own
from mctree_service.http.bodies import SentFile, json_object, query_fields, sent_file
from mctree_service.http.fields import Fields, parse_fields, refuse_unknown, take_fields
from mctree_service.http.operations import API, NoQuery, Routes
from mctree_service.http.replies import Paging, no_content, reply
from mctree_service.http.waiting import LONGEST_WAIT_S, wait_for_end
from mctree_service.job_likeness import earlier_job, options_like, reading_like, split_like
from mctree_service.job_status import show_job, show_jobs
from mctree_service.routes.datasets import RenameRequest
from mctree_service.uploads import Upload, UploadOptions, stored_table
from mctree_service.wiring import parts

routes = Routes("jobs")
log = structlog.get_logger()


class JobNaming(StrictModel):
    job_name: str | None = Field(None, max_length=200)
    like: str | None = Field(
        None,
        description="A job whose dataset, options and event are taken. Options beside it "
        "override them, and null restores a default.",
    )


class RequestedOptions(JobOptions):
    """For the API's description, where `like` may stand in for the target."""

    target: str | None = Field(None, description="The column to predict, unless like gives it.")  # type: ignore[assignment]


class JobRequest(UploadOptions, RequestedOptions, JobNaming):
    dataset_id: str | None = None
    records: list[dict[str, Any]] | None = Field(None, description="A table, instead.")


class Submission(NamedTuple):
    source: Upload | str
    given: JobOptions
    name: str | None
    earlier: Job | None


class JobQuery(Paging):
    status: list[Status] = Field(default_factory=list)
    dataset_id: str | None = Field(None, description="Jobs that train or test on it.")


class WaitQuery(StrictModel):
    wait: float = Field(
        0,
        ge=0,
        le=LONGEST_WAIT_S,
        description="Answer when the job ends, or after so many seconds.",
    )


@routes.add(
    "POST",
    "/jobs",
    json=JobRequest,
    form=[RequestedOptions, JobNaming, UploadOptions],
    headers={"Idempotency-Key": "A retry with the same key and request returns the same job."},
    status=202,
    access="train",
    lane="heavy",
    reply=shapes.JobJson,
)
def submit_job() -> Response:
    """Train on a dataset, on inline records or on a file."""
    if request.mimetype == "multipart/form-data":
        with sent_file() as (sent, fields):
            job = _submit(_from_form(fields, sent))
    else:
        job = _submit(_from_json(json_object()))
    return reply(show_job(job), 202, {"Location": f"{API}/jobs/{job.id}"})


@routes.add("GET", "/jobs", query=JobQuery, reply=shapes.JobPage)
def list_jobs(query: JobQuery) -> Response:
    """List jobs, newest first."""
    page = parts().store.jobs.page(query.status, query.limit, query.cursor, query.dataset_id)
    return reply(shapes.JobPage(items=show_jobs(page.items), next_cursor=page.next_cursor))


@routes.add("GET", "/jobs/<job_id>", query=WaitQuery, reply=shapes.JobJson)
def get_job(job_id: str, query: WaitQuery) -> Response:
    """Show a job's status, progress and recommended tree."""
    job = parts().store.jobs.get(job_id)
    wait_for_end(job, query.wait)
    return reply(show_job(job))


@routes.add("PATCH", "/jobs/<job_id>", json=RenameRequest, access="train", reply=shapes.JobJson)
def rename_job(job_id: str) -> Response:
    """Name a job."""
    _require_own_job(job_id)
    name = RenameRequest.parse(json_object(), strict=True).name
    return reply(show_job(parts().store.jobs.rename(job_id, name)))


@routes.add("POST", "/jobs/<job_id>/cancel", access="train", reply=shapes.JobJson)
def cancel_job(job_id: str) -> Response:
    """Stop a job, keeping its candidates so far.

    A running job's status changes a moment later, when its worker has stopped.
    """
    _require_own_job(job_id)
    return reply(show_job(parts().store.jobs.cancel(job_id)))


@routes.add("DELETE", "/jobs/<job_id>", access="train", status=204)
def delete_job(job_id: str) -> Response:
    """Erase a job and all its trees. Published models keep their own copies."""
    _require_own_job(job_id)
    parts().store.jobs.delete(job_id, caller().name)
    parts().trees.refresh()
    return no_content()


def _require_own_job(job_id: str) -> None:
    require_own(parts().store.jobs.get(job_id).created_by, f"Job {job_id}")


def _from_form(fields: Fields, sent: SentFile) -> Submission:
    refuse_unknown(fields, JobOptions, JobNaming, UploadOptions)
    naming = take_fields(fields, JobNaming)
    earlier = None if naming.like is None else earlier_job(naming.like)
    if earlier is not None:
        inherited = reading_like(earlier) | options_like(earlier, fields.to_dict())
        for name, value in inherited.items():
            fields.setdefault(name, value if isinstance(value, str) else json.dumps(value))
    reading, options = take_fields(fields, UploadOptions), take_fields(fields, JobOptions)
    if options.group_column == "false":  # a form has only text
        options = options.model_copy(update={"group_column": False})
    return Submission(Upload.of_file(sent, reading), options, naming.job_name, earlier)


def _from_json(body: dict[str, Any]) -> Submission:
    parse_fields(query_fields(), NoQuery)
    refuse_unknown(body, JobRequest)
    dataset_id, records = body.pop("dataset_id", None), body.pop("records", None)
    reading = {name: body.pop(name) for name in UploadOptions.model_fields if name in body}
    named = {name: body.pop(name, None) for name in JobNaming.model_fields}
    naming = JobNaming.parse(named, strict=True)
    earlier = None if naming.like is None else earlier_job(naming.like)
    options = JobOptions.parse(options_like(earlier, body) if earlier else body, strict=True)
    if records is not None and dataset_id is None:
        read_as = UploadOptions.parse(reading_like(earlier) | reading if earlier else reading)
        return Submission(Upload.of_records(records, read_as), options, naming.job_name, earlier)
    if dataset_id is None and earlier is not None:
        dataset_id = earlier.dataset_id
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
    return Submission(dataset_id, options, naming.job_name, earlier)


def _submit(submission: Submission) -> Job:
    """Everything is checked before anything is stored, so that a refusal leaves nothing."""
    source, given, name, earlier = submission
    store, settings = parts().store, parts().settings
    idempotency = _idempotency(source, given)
    if retried := store.jobs.admit(idempotency, settings.max_queued_jobs):
        return retried
    table = stored_table(source) if isinstance(source, str) else source.read()
    test_id = given.test_dataset_id
    test_table = None if test_id is None else stored_table(test_id)
    split = split_like(earlier, source, given) if earlier and isinstance(source, str) else None
    settled = settle_job(table, given, settings, test_table, split)
    dataset_id = source if isinstance(source, str) else source.store(table).id
    job = None
    try:
        job = store.jobs.submit(
            dataset_id, given, settled, idempotency, settings.max_queued_jobs, name, caller().name
        )
    finally:
        # Another request may have filled the queue, or been this one's twin, since `admit`.
        if isinstance(source, Upload) and (job is None or job.dataset_id != dataset_id):
            with suppress(MctreeError):
                store.datasets.delete(dataset_id, caller().name)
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
