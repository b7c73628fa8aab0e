"""Predictions and their explanations."""

from pydantic import BaseModel, Field

from mctree.errors import Notice
from mctree.model.explain.conditions import Operands
from mctree.model.rows import Label
from mctree_service.shapes.common import Counts


class StepJson(Operands):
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
    to: Label | None = Field(description="Null: any category that the text does not rule out.")


class Counterfactual(BaseModel):
    label: Label
    changes: list[Change]
    text: str


class Explanation(BaseModel):
    text: str
    path: list[StepJson]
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
