"""A tree's figures, in lists and in full."""

from pydantic import BaseModel, Field

from mctree_service.shapes.common import Counts


class Scores(BaseModel):
    accuracy: float
    f1_macro: float
    balanced_accuracy: float
    error_cost: float | None = Field(description="Mean cost a row, under error_costs.")


class ScoreSets(BaseModel):
    train: Scores
    validation: Scores | None
    test: Scores | None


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
