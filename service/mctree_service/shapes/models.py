"""A model and its versions."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.model.quality.shapes import ScoreSets
from mctree.store.records import TreeFacts
from mctree_service.shapes.common import KeyName, Options, Time
from mctree_service.shapes.decisions import LogState
from mctree_service.shapes.trees import TreeDetail


class EarlierNoteJson(TypedDict):
    note: str
    replaced_at: Time


class Publication(TypedDict):
    """`note` is the publisher's."""

    name: str
    version: int
    served: bool
    tree_id: str
    tree_note: str | None
    earlier_notes: list[EarlierNoteJson]
    metric: Annotated[str, Field(description="The one that its job optimised.")]
    restores: Annotated[int | None, Field(description="The version that it rolls back to.")]
    created_by: KeyName
    created_at: Time


class VersionJson(Publication, TreeFacts):
    """A published tree. Its number is never reused.

    `note` is the publisher's, and `earlier_notes` are those that it replaced. `tree_note` is the
    note of a user's tree. The tree's other fields are those of a Candidate.
    """

    target: str
    metrics: ScoreSets


class Published(VersionJson):
    warnings: list[Notice]


class VersionPage(TypedDict):
    items: list[VersionJson]
    next_cursor: str | None


class Model(VersionJson, LogState):
    versions: list[VersionJson]


class VersionDetail(Publication, TreeDetail):
    options: Options
    dataset_sha256: str
    software_version: str
