"""Uploading, listing and deleting datasets."""

from flask import Response

from mctree.store.records import Dataset, Json
from mctree_service import shapes
from mctree_service.http.operations import API, Routes
from mctree_service.http.replies import Paging, no_content, page_reply, reply, timestamp
from mctree_service.uploads import DatasetRequest, Upload, UploadOptions, sent_table
from mctree_service.wiring import parts

routes = Routes("datasets")


@routes.add(
    "POST",
    "/datasets",
    json=DatasetRequest,
    form=[UploadOptions],
    raw_file=True,
    long_json=True,
    status=201,
    reply=shapes.Dataset,
)
def upload_dataset() -> Response:
    """Upload a table.

    CSV, TSV, xlsx, JSON, JSON Lines or Parquet, gzipped or not. The reply says how each column
    was read; upload again with overrides to correct it.
    """
    with sent_table() as upload:
        return _created(upload)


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
