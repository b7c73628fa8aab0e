"""What the store hands out. No SQL row leaves it. Times are seconds since 1970."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

import sqlalchemy as sa

from mctree.errors import Notice
from mctree.model.candidates import Progress, StopReason
from mctree.model.schema import Label
from mctree.options import JobOptions

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record", bound="DataclassInstance")
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Json = dict[str, Any]  # made by another layer, and kept or shown without being looked into


@dataclass(frozen=True)
class Dataset:
    id: str
    name: str | None
    n_rows: int
    sha256: str
    columns: list[Json]
    warnings: list[Notice]
    overrides: Json
    created_at: float


class Split(TypedDict):
    n_train: int
    n_validation: int
    n_test: int


@dataclass(frozen=True)
class Job:
    id: str
    status: Status
    dataset_id: str
    dataset_name: str | None
    options: JobOptions
    software_version: str
    attempts: int
    progress: Progress
    run: int  # of its latest attempt; 0, which is no run's number, before the first
    classes: list[Label] | None
    split: Split | None
    n_candidates: int
    recommended_seq: int | None
    has_baseline: bool
    has_statistics: bool
    stop_reason: StopReason | None
    warnings: list[Notice]
    error: str | None
    created_at: float
    started_at: float | None
    finished_at: float | None


@dataclass(frozen=True)
class Version:
    """A model's version, as lists show it."""

    name: str
    version: int
    tree_id: str
    job_id: str
    target: str
    n_leaves: int
    note: str | None
    created_at: float


def as_record(kind: type[Record], row: sa.Row[Any], extra: Mapping[str, Any] = {}) -> Record:
    """Fill each field from `extra`, or else from the column of its name."""
    known: dict[Any, Any] = {**row._mapping, **extra}
    return kind(**{field.name: known[field.name] for field in fields(kind)})
