"""What the store hands out. No SQL row leaves it. Times are seconds since 1970."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NotRequired, TypeVar

import sqlalchemy as sa
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.evidence.cross_validation import Summary
from mctree.model.candidates import Progress, StopReason
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.quality.shapes import ScoreSets
from mctree.model.rows import Label
from mctree.model.schema import Objective, Schema
from mctree.model.tree import Tree
from mctree.options import JobOptions
from mctree.store.ids import Origin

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
    original_id: str | None  # the earliest upload of the same bytes, if that is another
    created_by: str | None
    created_at: float


class RowSplit(TypedDict):
    n_train: int
    n_validation: int
    n_test: int
    test_from: NotRequired[str | float]  # with an order_column, its first value in the test rows


@dataclass(frozen=True)
class Job:
    id: str
    name: str | None
    status: Status
    cancel_requested: bool
    dataset_id: str
    dataset_name: str | None
    dataset_overrides: Json
    options: JobOptions
    given_options: Json | None  # release 0.1.0 did not keep them
    software_version: str
    attempts: int
    progress: Progress
    run: int  # of its latest attempt; 0, which is no run's number, before the first
    classes: list[Label] | None
    split: RowSplit | None
    n_candidates: int
    recommended_seq: int | None
    has_baseline: bool
    has_statistics: bool
    stop_reason: StopReason | None
    warnings: list[Notice]
    error: str | None
    created_by: str | None
    created_at: float
    started_at: float | None
    finished_at: float | None

    @property
    def has_tree(self) -> bool:
        return self.has_baseline or self.n_candidates > 0

    def history(self) -> "History":
        return {
            "trained_at": self.finished_at or self.started_at,
            "stop_reason": self.stop_reason,
            "dataset_name": self.dataset_name,
            "dataset_overrides": self.dataset_overrides,
            "test_from": self.split.get("test_from") if self.split else None,
            "warnings": self.warnings,
        }


@dataclass(frozen=True)
class CrossValidation:
    job_id: str
    status: Status
    folds: int
    repeats: int
    n_done: int
    summary: Summary | None
    error: str | None
    created_at: float
    finished_at: float | None


class Edit(TypedDict):
    """How a user made a tree. All are null for the learner's."""

    parent_id: str | None
    threshold: float | list[float] | None
    note: str | None


NO_EDIT = Edit(parent_id=None, threshold=None, note=None)


class SearchPlace(TypedDict):
    """A candidate in the uct search tree. All but its parent are known once the job ends."""

    parent_id: str | None
    visits: int | None
    value: float | None
    pruned: bool | None


class TreeFacts(Edit):
    job_id: str
    outcome: OutcomeKind
    origin: Origin
    n_leaves: int
    depth: int
    features: list[str]
    score: float | None
    size_bits: float | None
    error_bound: float | None
    max_feature_cost: float
    mean_feature_cost: float
    search: SearchPlace | None


class Candidate(TreeFacts):
    """A tree as lists show it.

    `score` is what the method ranks by, with the price of its size. Higher is better. It compares
    only within a job, and never depends on test rows. `size_bits` is the tree's description length,
    and `error_bound` its Occam bound, for classes. A user's tree has none of these three, but may
    have a `parent_id`, `threshold` and `note`.

    `max_feature_cost` is that of the dearest path, and `mean_feature_cost` the mean over the
    training rows. A set of `metrics` is null if there are no such rows. Under `uct`, `train` means
    the rows that the tree grew on.
    """

    id: str
    metrics: ScoreSets


class Listing(NamedTuple):
    items: list[Candidate]
    next_cursor: str | None
    total: int


@dataclass(frozen=True)
class StoredTree:
    job: Job
    schema: Schema
    tree: Tree
    summary: Candidate
    created_by: str | None = None  # of a user's tree


class History(TypedDict, total=False):
    """What a report tells of a tree's job and data. Versions of release 0.1.0 have none of it."""

    trained_at: float | None
    stop_reason: StopReason | None
    dataset_name: str | None
    dataset_overrides: Json
    test_from: str | float | None
    warnings: list[Notice]


class ModelContent(TypedDict):
    """A version's own copy of all that it needs."""

    tree: Json  # see mctree.model.storage.stored
    schema: Json
    description: Json  # the tree as the API showed it, metrics included
    options: Json
    dataset_sha256: str
    software_version: str
    history: NotRequired[History]
    alternatives: NotRequired[Json | None]  # see mctree.model.alternatives


class EarlierNote(TypedDict):
    note: str
    replaced_at: float


@dataclass(frozen=True)
class Version:
    name: str
    version: int
    tree_id: str
    served: bool
    note: str | None
    earlier_notes: list[EarlierNote]
    restores: int | None
    created_by: str | None
    created_at: float
    target: str
    objective: Objective
    summary: Candidate


@dataclass(frozen=True)
class WholeVersion(Version):
    content: ModelContent


def as_record(kind: type[Record], row: sa.Row[Any], extra: Mapping[str, Any] = {}) -> Record:
    """Fill each field from `extra`, or else from the column of its name."""
    known: dict[Any, Any] = {**row._mapping, **extra}
    return kind(**{field.name: known[field.name] for field in fields(kind)})
