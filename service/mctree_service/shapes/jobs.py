"""A job and its progress."""

from datetime import datetime

from pydantic import BaseModel, Field

from mctree.model.candidates import StopReason
from mctree.model.schema import Label
from mctree.options import JobOptions
from mctree.store.records import Status
from mctree_service.shapes.common import Notice


class Progress(BaseModel):
    phase: str
    fraction: float = Field(ge=0, le=1)
    iterations: int


class Split(BaseModel):
    n_train: int
    n_validation: int
    n_test: int


class Job(BaseModel):
    id: str
    status: Status
    dataset_id: str
    dataset_name: str | None
    options: JobOptions
    progress: Progress
    classes: list[Label] | None
    n_candidates: int
    recommended_tree_id: str | None
    baseline_tree_id: str | None
    stop_reason: StopReason | None
    attempts: int
    split: Split | None
    software_version: str
    warnings: list[Notice]
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobPage(BaseModel):
    items: list[Job]
    next_cursor: str | None
