"""Uploading, listing and deleting datasets."""

from typing import Any, cast

from flask import Response
from pydantic import Field

from mctree.store.records import Dataset
from mctree.tables.columns.follow_up import follow_up
from mctree.tables.training.tally import ColumnValues, column_values
from mctree.validation import StrictModel
from mctree_service import shapes
from mctree_service.http.access import caller, require_own
from mctree_service.http.bodies import json_object
from mctree_service.http.operations import API, Routes
from mctree_service.http.replies import Paging, no_content, page_reply, reply, timestamp
from mctree_service.model_logs import PeriodQuery, upload_of_log
from mctree_service.uploads import Upload, UploadOptions, sent_table, stored_table
from mctree_service.wiring import parts

routes = Routes("datasets")


class DatasetRequest(UploadOptions, PeriodQuery):
    records: list[dict[str, Any]] | None = None
    model: str | None = Field(None, description="Instead of records: take this model's decisions.")


class RenameRequest(StrictModel):
    name: str | None = Field(max_length=200)


class ValuesQuery(StrictModel):
    column: str


@routes.add(
    "POST",
    "/datasets",
    access="train",
    lane="heavy",
    json=DatasetRequest,
    form=[UploadOptions],
    raw_file=True,
    long_json=True,
    status=201,
    reply=shapes.DatasetJson,
)
def upload_dataset() -> Response:
    """Upload a table, or make one of a model's decisions.

    Delimited text, a workbook, JSON, Parquet, ARFF, or a file of SPSS, Stata or SAS, gzipped or
    not. The reply says how each column was read; upload again with overrides to correct it.

    With `model`, the table has that log's records, their outcomes where known, `decided_at`,
    `decision_id` and the case id. No tree uses the last three. It is a copy, which later outcomes,
    erasures and expiry do not reach.
    """
    with sent_table(without_records=upload_of_log) as upload:
        return _created(upload)


@routes.add("GET", "/datasets", query=Paging, reply=shapes.DatasetPage)
def list_datasets(query: Paging) -> Response:
    """List datasets, newest first."""
    return page_reply(parts().store.datasets.page(query.limit, query.cursor), _shown)


@routes.add("GET", "/datasets/<dataset_id>", reply=shapes.DatasetJson)
def get_dataset(dataset_id: str) -> Response:
    """Show how a dataset was read."""
    return reply(_shown(parts().store.datasets.get(dataset_id)))


@routes.add(
    "PATCH", "/datasets/<dataset_id>", access="train", json=RenameRequest, reply=shapes.DatasetJson
)
def rename_dataset(dataset_id: str) -> Response:
    """Rename a dataset."""
    name = RenameRequest.parse(json_object(), strict=True).name
    _require_own(dataset_id)
    return reply(_shown(parts().store.datasets.rename(dataset_id, name)))


@routes.add(
    "GET", "/datasets/<dataset_id>/values", lane="heavy", query=ValuesQuery, reply=ColumnValues
)
def list_values(dataset_id: str, query: ValuesQuery) -> Response:
    """List a column's commonest values."""
    return reply(column_values(stored_table(dataset_id), query.column))


@routes.add("DELETE", "/datasets/<dataset_id>", access="train", status=204)
def delete_dataset(dataset_id: str) -> Response:
    """Erase a dataset that no job uses."""
    _require_own(dataset_id)
    parts().store.datasets.delete(dataset_id, caller().name)
    return no_content()


def _require_own(dataset_id: str) -> None:
    require_own(parts().store.datasets.get(dataset_id).created_by, f"Dataset {dataset_id}")


def _created(upload: Upload) -> Response:
    dataset = upload.store(upload.read())
    return reply(_shown(dataset), 201, {"Location": f"{API}/datasets/{dataset.id}"})


def _shown(dataset: Dataset) -> shapes.DatasetJson:
    added = {"suggested": follow_up(dataset.columns), "created_at": timestamp(dataset.created_at)}
    return cast(shapes.DatasetJson, vars(dataset) | added)
