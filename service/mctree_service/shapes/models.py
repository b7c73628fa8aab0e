"""A model and its versions."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.model.evaluate.figures import ScoreSets
from mctree.store.records import TreeFacts
from mctree_service.shapes.common import Options, Time
from mctree_service.shapes.trees import TreeDetail


class EarlierNote(TypedDict):
    note: str
    replaced_at: Time


class Publication(TypedDict):
    """`note` is the publisher's."""

    name: str
    version: int
    served: bool
    tree_id: str
    tree_note: str | None
    earlier_notes: list[EarlierNote]
    metric: Annotated[str, Field(description="The one that its job optimised.")]
    created_at: Time


class Version(Publication, TreeFacts):
    target: str
    metrics: ScoreSets


class Published(Version):
    warnings: list[Notice]


class VersionPage(TypedDict):
    items: list[Version]
    next_cursor: str | None


class Model(Version):
    versions: list[Version]


class VersionDetail(Publication, TreeDetail):
    options: Options
    dataset_sha256: str
    software_version: str
