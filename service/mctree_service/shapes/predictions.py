"""Predictions and their explanations."""

from typing import Literal

from pydantic import BaseModel, Field

from mctree.errors import Notice
from mctree.model.explain.conditions import Operands
from mctree.model.rows import Label
from mctree_service.shapes.common import Counts


class StepJson(Operands):
    """One test on the path, as it was true of this record.

    `op` is `<`, `>=`, `in`, `not in`, `missing` or `not missing`.
    """

    feature: str
    value: Label | None
    op: str
    text: str


class Reason(BaseModel):
    code: str
    feature: str
    text: str
    contribution: float


class Change(BaseModel):
    feature: str
    from_: Label | None = Field(alias="from")
    to: Label | None = Field(description="Null: any value that the text does not rule out.")


class Counterfactual(BaseModel):
    label: Label | None = None
    value: float | None = None
    risk: float | None = None
    direction: Literal["lower", "higher"] | None = Field(None, description="Of `value`.")
    changes: list[Change]
    text: str


class Explanation(BaseModel):
    text: str
    path: list[StepJson]
    rule: str
    counts: Counts | None = Field(None, description="The leaf's training rows, by class.")
    n: int | None = Field(None, description="The leaf's training rows, without classes.")
    reasons: list[Reason]
    counterfactuals: list[Counterfactual] = []


class Prediction(BaseModel):
    """With classes it has `label` and `probabilities`; without, `value`, `low` and `high`."""

    label: Label | None = None
    probabilities: dict[str, float] | None = None
    value: float | None = Field(None, description="A mean, a rate or a hazard ratio.")
    low: float | None = Field(None, description="Of 80% of new rows; of a rate or risk, 95%.")
    high: float | None = None
    relativity: float | None = Field(None, description="A rate over the overall rate.")
    expected: float | None = Field(None, description="A rate times the record's exposure.")
    risk: float | None = Field(None, description="Of the event, by the tree's horizon.")
    median: float | None = Field(None, description="The time by which half have had the event.")
    group: int | None = Field(None, description="The prognostic group, from 1.")
    leaf_id: int
    warnings: list[Notice]
    explanation: Explanation | None = None
    decision_id: str | None = Field(
        None, description="If the model keeps a log, and it was no trial."
    )


class ModelReference(BaseModel):
    name: str
    version: int


class Predictions(BaseModel):
    tree_id: str
    model: ModelReference | None
    predictions: list[Prediction]
