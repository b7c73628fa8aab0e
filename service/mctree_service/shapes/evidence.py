"""How a job's trees fare on held-out folds, and a model on the records that it serves."""

from typing_extensions import TypedDict

from mctree.evidence.cross_validation import HeldOut
from mctree.evidence.stability import Stability
from mctree.evidence.traffic import Traffic
from mctree.store.records import Status
from mctree_service.shapes.common import Time


class CrossValidationJson(TypedDict):
    """The figures are empty or null until it has succeeded.

    `by_leaves` has the held-out figures of each fold's best tree of a size, or of its next smaller
    one. `recommended` and `baseline` are of each fold's own choice, and their `n_leaves` is the
    median. `n_done` counts the folds that have ended.
    """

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
    """The records that a version served, trials aside, by leaf and by day in UTC.

    `psi` is the population stability index of the leaves' shares against training. A day that
    differs beyond chance is `shifted`, and the latest such day gets a warning. `weighted` says that
    `train_share` is by weight.
    """

    version: int
