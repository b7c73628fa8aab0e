"""How a job's trees fare on held-out folds, and a model on the records that it serves."""

from typing_extensions import TypedDict

from mctree.evidence.cross_validation import HeldOut
from mctree.evidence.stability import Stability
from mctree.evidence.traffic import Traffic
from mctree.store.records import Status
from mctree_service.shapes.common import Time


class CrossValidationJson(TypedDict):
    """The figures are empty or null until it has succeeded."""

    job_id: str
    status: Status
    folds: int
    repeats: int
    n_done: int
    by_leaves: list[HeldOut]
    recommended: HeldOut | None
    baseline: HeldOut | None
    stability: Stability | None
    note: str | None
    error: str | None
    created_at: Time
    finished_at: Time | None


class VersionTraffic(Traffic):
    version: int
