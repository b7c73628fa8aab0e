"""How a tree fares on other rows."""

from pydantic import BaseModel

from mctree.model.schema import Label
from mctree_service.shapes.common import Counts, Notice
from mctree_service.shapes.metrics import TestMetrics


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
