"""A tree, in lists and in full."""

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from mctree.model.alternatives import Difference
from mctree.model.explain.structure import TreeColumn
from mctree.model.quality.description import Description
from mctree.store.records import Candidate, TreeFacts

Basis = Literal["train", "validation"]


class Coverage(TypedDict):
    searched: Annotated[
        bool,
        Field(
            description="False if the filters leave out columns, or cap their cost, in a way that "
            "no finished search covered. A new job may then find a much better tree."
        ),
    ]
    search_with: Annotated[
        dict[str, Any] | None,
        Field(description="The body of a POST /jobs that would search it, on the same test rows."),
    ]


class Frontier(Coverage):
    items: list[Candidate]
    basis: Annotated[Basis, Field(description="The rows that min_recall uses.")]


class CandidatePage(Frontier):
    next_cursor: str | None
    total: int


class Alternative(Difference):
    """The best candidate that does not test the column `without`, beside the recommended tree.

    `loss` (training rows) and `test_loss` say how much worse it is on `metric`, and are negative
    where it is better. `agreement` is the share of training rows on which both give one label.
    """

    tree: Candidate


class AlternativeList(TypedDict):
    items: Annotated[list[Alternative], Field(description="The most important column first.")]
    metric: str


class TreeDetail(TreeFacts, Description):
    target: str


class TreeJson(TreeDetail):
    id: str


class DraftJson(TreeDetail):
    id: None


class Features(TypedDict):
    items: list[TreeColumn]
