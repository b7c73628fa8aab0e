"""A dataset, and how its columns were read."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from mctree.model.schema import Kind, Label
from mctree_service.shapes.common import Notice


class Column(BaseModel):
    name: str
    kind: Kind
    n_missing: int
    n_distinct: int
    examples: list[Label]
    left_out: str | None = Field(description="Why trees will not use it, if they won't.")


class Dataset(BaseModel):
    id: str
    name: str | None
    n_rows: int
    sha256: str
    columns: list[Column]
    warnings: list[Notice]
    overrides: dict[str, Any]
    created_at: datetime


class DatasetPage(BaseModel):
    items: list[Dataset]
    next_cursor: str | None
