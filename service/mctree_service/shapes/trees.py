"""A tree, in lists and in full."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from mctree.model.explain.structure import TreeColumn
from mctree.model.quality.description import Description
from mctree.store.records import Candidate, TreeFacts

Basis = Literal["train", "validation"]


class Frontier(TypedDict):
    items: list[Candidate]
    basis: Annotated[Basis, Field(description="The rows that min_recall uses.")]


class CandidatePage(Frontier):
    next_cursor: str | None
    total: int


class Predicted(TypedDict):
    target: str
    horizon: Annotated[float | None, Field(description="Of a time: when risks are stated.")]


class TreeDetail(TreeFacts, Predicted, Description):
    pass


class TreeJson(TreeDetail):
    id: str


class DraftJson(TreeDetail):
    id: None


class Features(TypedDict):
    items: list[TreeColumn]
