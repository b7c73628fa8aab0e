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
    """A tree in full: all that a Candidate has, with its nodes, rules and figures.

    `main_metric` is the metric to read first, and `leading_metrics` are those that tables start
    with. `weighted` says that rates, probabilities and metrics use the rows' weights. `class_keys`
    are the `classes` as JSON keys: a string as it is, and any other label in its JSON spelling.
    `outputs` are what an SQL export can give, the default first. `calibration` is of the test rows.

    `panels`, `looks` and `branches` (by node id) are for drawing. A branch mentions missing values
    only where training had them, and `gaps_note` covers the rest.

    `warnings`: `one_label`, `one_value`, `empty_leaf`, `small_leaf` (under 10 training rows),
    `few_test_events` (under 10), `few_test_rows` (under 30, without classes), `explains_nothing`
    (on the test rows it is no better than one value for all), `short_follow_up` and
    `recall_below_floor`. A user's tree has breaks_OPTION for each constraint of its job that it
    breaks.
    """

    id: str
    created_by: Annotated[str | None, Field(description="The key that saved a user's tree.")]


class DraftJson(TreeDetail):
    id: None
    created_by: None


class Features(TypedDict):
    items: list[TreeColumn]
