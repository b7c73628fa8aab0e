"""A dataset, and how its columns were read."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.model.rows import Label
from mctree.model.schema import Kind
from mctree.tables.columns.follow_up import FollowUp
from mctree_service.shapes.common import KeyName, Time


class ColumnJson(TypedDict):
    name: str
    kind: Kind
    n_missing: int
    n_distinct: int
    examples: list[Label]
    left_out: Annotated[str | None, Field(description="Why trees will not use it, if they won't.")]


class DatasetJson(TypedDict):
    id: str
    name: str | None
    n_rows: int
    sha256: str
    columns: list[ColumnJson]
    warnings: list[Notice]
    suggested: Annotated[FollowUp | None, Field(description="Options for a time to an event.")]
    overrides: dict[str, Any]
    original_id: Annotated[str | None, Field(description="An earlier upload of the same bytes.")]
    created_by: KeyName
    created_at: Time


class DatasetPage(TypedDict):
    items: list[DatasetJson]
    next_cursor: str | None
