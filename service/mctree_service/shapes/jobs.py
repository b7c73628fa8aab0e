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
    """The `phase` is `compiling` while the job waits for a worker's first start."""

    phase: str
    fraction: Annotated[float, Field(ge=0, le=1)]
    iterations: int


class RecommendedTree(TypedDict):
    n_leaves: int
    metrics: ScoreSets


class JobJson(TypedDict):
    """A search for trees. If it has `failed`, `error` says why.

    `options` has every value that was used, and null where the method uses none; posting them again
    repeats the job. `given_options` are those that were sent, with what `like` supplied. `split`
    and `classes` are null until it starts.

    `recommended_tree_id` is the best-scored candidate so far. The baseline is the tree of
    `baseline_name` on the same rows and limits; it has no `score`, and is in no list or count.
    `cross_validation` is the status of the latest one.

    `attempts` counts the times that a worker has claimed it. A retry starts afresh and gives the
    same trees the same ids, so an id is a 404 until the retry reaches it.

    `warnings` repeat those of the dataset that bear on it, and add others. On the target:
    `unlabelled_rows`, `rare_classes`, `few_events`, `measured_target`, `other_states`,
    `looks_like_time`, `gives_target_away`. On the split: `no_test_rows`, `repeated_rows`,
    `repeating_identifier`, `rows_without_group`, `shared_groups`, `other_test_rows`,
    `repeats_without_ignored`, `rows_without_order`, `uneven_test_rows`, `returning_groups`. On
    constraints: `unused_levels`, `direction_contradicted`, `recall_unsure`.
    """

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
