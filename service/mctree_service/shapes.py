"""The shapes of replies, for the OpenAPI document. Tests hold real replies to them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from mctree.model.candidates import StopReason
from mctree.model.schema import Kind, Label
from mctree.options import JobOptions
from mctree.store.jobs import Status

Counts = dict[str, int]


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    status: int
    title: str
    detail: str
    errors: list[FieldError] = []


class Notice(BaseModel):
    code: str
    message: str
    column: str | None = None


class About(BaseModel):
    name: str
    version: str
    access: Literal["full", "predict"]


class Health(BaseModel):
    status: str
    checks: dict[str, Literal["up", "down"]] = {}
    workers: int | None = None


class Column(BaseModel):
    name: str
    kind: Kind
    n_missing: int
    n_distinct: int
    examples: list[Label]
    left_out: str | None = Field(description="Why trees will not use it, if they won't.")


class Dataset(BaseModel):
    id: str
    name: str | None
    n_rows: int
    sha256: str
    columns: list[Column]
    warnings: list[Notice]
    overrides: dict[str, Any]
    created_at: datetime


class DatasetPage(BaseModel):
    items: list[Dataset]
    next_cursor: str | None


class Progress(BaseModel):
    phase: str
    fraction: float = Field(ge=0, le=1)
    iterations: int


class Split(BaseModel):
    n_train: int
    n_validation: int
    n_test: int


class Job(BaseModel):
    id: str
    status: Status
    dataset_id: str
    dataset_name: str | None
    options: JobOptions
    progress: Progress
    classes: list[Label] | None
    n_candidates: int
    recommended_tree_id: str | None
    baseline_tree_id: str | None
    stop_reason: StopReason | None
    attempts: int
    split: Split | None
    software_version: str
    warnings: list[Notice]
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobPage(BaseModel):
    items: list[Job]
    next_cursor: str | None


class Scores(BaseModel):
    accuracy: float
    f1_macro: float
    balanced_accuracy: float
    error_cost: float | None = Field(description="Mean cost a row, under error_costs.")


class ScoreSets(BaseModel):
    train: Scores
    validation: Scores | None
    test: Scores | None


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


class ClassScores(BaseModel):
    precision: float
    recall: float
    n: int


class Metrics(Scores):
    n: int
    confusion: dict[str, Counts] = Field(description="Actual class to predicted class to rows.")
    per_class: dict[str, ClassScores]


class TestMetrics(Metrics):
    intervals: dict[str, tuple[float, float]]


class MetricSets(BaseModel):
    train: Metrics
    validation: Metrics | None
    test: TestMetrics | None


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


class _TreeDetail(_TreeSummary):
    target: str
    classes: list[Label]
    metrics: MetricSets
    rules: list[Rule]
    tree: Nodes
    columns: list[TreeColumn]


class Tree(_TreeDetail):
    id: str


class LeafShift(BaseModel):
    leaf_id: int
    label: Label
    counts: Counts
    share: float
    train_share: float
    shift: float


class Evaluation(BaseModel):
    metrics: TestMetrics
    leaves: list[LeafShift]
    warnings: list[Notice]


class Version(BaseModel):
    name: str
    version: int
    tree_id: str
    job_id: str
    target: str
    n_leaves: int
    note: str | None
    created_at: datetime


class VersionPage(BaseModel):
    items: list[Version]
    next_cursor: str | None


class Model(Version):
    versions: list[Version]


class VersionDetail(Version, _TreeDetail):
    options: JobOptions
    dataset_sha256: str
    software_version: str


class Step(Condition):
    value: Label | None


class Reason(BaseModel):
    code: str
    feature: str
    text: str
    contribution: float


class Change(BaseModel):
    feature: str
    from_: Label | None = Field(alias="from")
    to: Label


class Counterfactual(BaseModel):
    label: Label
    changes: list[Change]
    text: str


class Explanation(BaseModel):
    text: str
    path: list[Step]
    rule: str
    counts: Counts
    reasons: list[Reason]
    counterfactuals: list[Counterfactual] = []


class Prediction(BaseModel):
    label: Label
    probabilities: dict[str, float]
    leaf_id: int
    warnings: list[Notice]
    explanation: Explanation | None = None


class ModelReference(BaseModel):
    name: str
    version: int


class Predictions(BaseModel):
    tree_id: str
    model: ModelReference | None
    predictions: list[Prediction]
