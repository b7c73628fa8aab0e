"""A tree, in lists and in full."""

from typing import Literal

from pydantic import BaseModel, Field

from mctree.model.schema import Kind, Label
from mctree_service.shapes.common import Counts
from mctree_service.shapes.metrics import MetricSets, ScoreSets


class SearchPlace(BaseModel):
    parent_id: str | None
    visits: int | None
    value: float | None
    pruned: bool | None


class _TreeSummary(BaseModel):
    job_id: str
    n_leaves: int
    depth: int
    features: list[str]
    score: float | None = Field(description="Higher is better, within one job.")
    size_bits: float
    error_bound: float
    max_feature_cost: float
    mean_feature_cost: float
    search: SearchPlace | None


class Candidate(_TreeSummary):
    id: str
    metrics: ScoreSets


class Frontier(BaseModel):
    items: list[Candidate]
    basis: Literal["train", "validation"] = Field(description="The rows that min_recall uses.")


class CandidatePage(Frontier):
    next_cursor: str | None
    total: int


class _Comparison(BaseModel):
    feature: str
    threshold: float | str | None = None
    values: list[Label] | None = None


class SplitTest(_Comparison):
    op: Literal["<", "in", "missing"]
    missing: Literal["yes", "no"]


class Condition(_Comparison):
    op: str
    text: str


class Leaf(BaseModel):
    id: int
    label: Label
    counts: Counts
    probabilities: dict[str, float]


class Branch(BaseModel):
    id: int
    test: SplitTest
    counts: Counts
    yes: "Branch | Leaf"
    no: "Branch | Leaf"


class Nodes(BaseModel):
    format: int
    root: Branch | Leaf


class Rule(BaseModel):
    leaf_id: int
    conditions: list[Condition]
    text: str
    label: Label
    counts: Counts
    test_counts: Counts | None


class TreeColumn(BaseModel):
    name: str
    kind: Kind
    label: str | None
    unit: str | None
    cost: float
    fixed: bool
    whole: bool
    low: float | str | None
    high: float | str | None
    categories: list[Label]


class TreeDetail(_TreeSummary):
    target: str
    classes: list[Label]
    metrics: MetricSets
    rules: list[Rule]
    tree: Nodes
    columns: list[TreeColumn]


class Tree(TreeDetail):
    id: str
