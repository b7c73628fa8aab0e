"""Uploading, listing and deleting datasets."""

from typing import Any

from flask import Response, request

from mctree.store.records import Dataset, Json
from mctree_service import shapes
from mctree_service.http.bodies import as_object, json_body, query_fields, sent_file
from mctree_service.http.fields import parse_fields, refuse_unknown
from mctree_service.http.operations import API, Routes
from mctree_service.http.replies import Paging, no_content, page_reply, reply, timestamp
from mctree_service.uploads import Upload, UploadOptions
from mctree_service.wiring import parts

routes = Routes("datasets")


class DatasetRequest(UploadOptions):
    records: list[dict[str, Any]]


@routes.add(
    "POST",
    "/datasets",
    json=DatasetRequest,
    form=[UploadOptions],
    raw_file=True,
    status=201,
    reply=shapes.Dataset,
)
def upload_dataset() -> Response:
    """Upload a table.

    CSV, TSV, xlsx, JSON, JSON Lines or Parquet, gzipped or not. The reply says how each column
    was read; upload again with overrides to correct it.
    """
    # The file reader streams JSON too, so it takes a body that is too large to parse at once.
    if not request.is_json or (request.content_length or 0) > parts().settings.max_json_bytes:
        with sent_file() as (sent, fields):
            return _created(Upload.of_file(sent, parse_fields(fields, UploadOptions)))
    body = json_body()
    given = {"records": body} if isinstance(body, list) else as_object(body)
    refuse_unknown(given, DatasetRequest)
    records = given.pop("records", None)
    in_query = parse_fields(query_fields(), UploadOptions).model_dump(exclude_unset=True)
    return _created(Upload.of_records(records, UploadOptions.parse(in_query | given)))


@routes.add("GET", "/datasets", query=Paging, reply=shapes.DatasetPage)
def list_datasets(query: Paging) -> Response:
    """List datasets, newest first."""
    return page_reply(parts().store.datasets.page(query.limit, query.cursor), _shown)


@routes.add("GET", "/datasets/<dataset_id>", reply=shapes.Dataset)
def get_dataset(dataset_id: str) -> Response:
    """Show how a dataset was read."""
    return reply(_shown(parts().store.datasets.get(dataset_id)))


@routes.add("DELETE", "/datasets/<dataset_id>", status=204)
def delete_dataset(dataset_id: str) -> Response:
    """Erase a dataset that no job uses."""
    parts().store.datasets.delete(dataset_id)
    return no_content()


def _created(upload: Upload) -> Response:
    dataset = upload.store(upload.read())
    return reply(_shown(dataset), 201, {"Location": f"{API}/datasets/{dataset.id}"})


def _shown(dataset: Dataset) -> Json:
    return {**vars(dataset), "created_at": timestamp(dataset.created_at)}
