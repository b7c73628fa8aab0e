"""A job and its progress."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.model.candidates import StopReason
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.quality.shapes import ScoreSets
from mctree.model.rows import Label
from mctree.store.records import RowSplit, Status
from mctree_service.shapes.common import KeyName, Options, Time


class ProgressJson(TypedDict):
    phase: str
    fraction: Annotated[float, Field(ge=0, le=1)]
    iterations: int


class RecommendedTree(TypedDict):
    n_leaves: int
    metrics: ScoreSets


class JobJson(TypedDict):
    id: str
    name: str | None
    status: Status
    cancel_requested: bool
    dataset_id: str
    dataset_name: str | None
    dataset_overrides: dict[str, Any]
    options: Options
    given_options: dict[str, Any] | None
    outcome: OutcomeKind
    metric: Annotated[str, Field(description="The one that the objective optimises.")]
    progress: ProgressJson
    classes: list[Label] | None
    positive_class: Label | None
    n_candidates: int
    recommended_tree_id: str | None
    recommended: RecommendedTree | None
    baseline_tree_id: str | None
    baseline_name: str
    cross_validation: Status | None
    stop_reason: StopReason | None
    attempts: int
    split: RowSplit | None
    software_version: str
    warnings: list[Notice]
    error: str | None
    created_by: KeyName
    created_at: Time
    started_at: Time | None
    finished_at: Time | None


class JobPage(TypedDict):
    items: list[JobJson]
    next_cursor: str | None
