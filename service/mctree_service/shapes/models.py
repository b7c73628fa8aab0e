"""A model and its versions."""

from datetime import datetime

from pydantic import BaseModel

from mctree.options import JobOptions
from mctree_service.shapes.trees import (
    TreeDetail,
)


class Version(BaseModel):
    name: str
    version: int
    tree_id: str
    job_id: str
    target: str
    n_leaves: int
    note: str | None
    created_at: datetime


class VersionPage(BaseModel):
    items: list[Version]
    next_cursor: str | None


class Model(Version):
    versions: list[Version]


class VersionDetail(Version, TreeDetail):
    options: JobOptions
    dataset_sha256: str
    software_version: str
