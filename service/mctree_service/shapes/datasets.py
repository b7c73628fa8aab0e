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
    """A table as it was read, with the `overrides` that it was uploaded with.

    Its `warnings` on the file are `guessed_encoding`, `chosen_sheet`, `skipped_rows`, `short_rows`,
    `unnamed_column` and `one_column`. On values: `stray_values`, `bounded_values`, `unit_in_cells`,
    `mixed_column`, `read_as_codes`, `merged_spellings`, `similar_spellings`, `many_categories`,
    `possible_gaps` (a value that may mean missing) and `unmatched_gap` (no cell has a spelling in
    `missing_values`). On columns that are left out: `identifier`, `free_text` and `empty_column`.
    """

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
