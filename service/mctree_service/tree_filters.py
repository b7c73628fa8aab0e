"""The filters of a candidate list, as users name them and as the store needs them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from mctree.errors import Invalid, suggest
from mctree.messages import quote, refused
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.schema import Schema
from mctree.store.filters import Filters
from mctree.store.ids import parse_tree_id
from mctree.store.records import Job
from mctree.validation import StrictModel

Count = Annotated[int, Field(ge=1, le=2**31 - 1)]


class TreeFilters(StrictModel):
    leaves: list[Count] = Field([], description="Exactly this many leaves.")
    min_leaves: Count | None = None
    max_leaves: Count | None = None
    max_depth: int | None = Field(None, ge=0, le=2**31 - 1)
    parent_id: str | None = Field(
        None, description="This tree's children in the uct search, or its edits."
    )
    exclude_features: list[str] = Field([], description="Columns that the tree must not test.")
    max_feature_cost: float | None = Field(None, ge=0, description="Of the dearest path.")
    min_recall: list[str] = Field([], description="CLASS:0.9, on the rows that `basis` names.")
    distinct: bool = Field(False, description="Only the best tree for each set of columns.")

    def for_candidates(self, job: Job, schema: Schema) -> Filters:
        parent_seq = None if self.parent_id is None else _parent_seq(self.parent_id, job.id)
        return replace(self._for_any(schema), parent_seq=parent_seq)

    def for_user_trees(self, schema: Schema) -> Filters:
        return replace(self._for_any(schema), edit_of=self.parent_id)

    def _for_any(self, schema: Schema) -> Filters:
        return Filters(
            leaves=self.leaves,
            min_leaves=self.min_leaves,
            max_leaves=self.max_leaves,
            max_depth=self.max_depth,
            max_feature_cost=self.max_feature_cost,
            exclude_features=_feature_indexes(self.exclude_features, schema),
            min_recall=_recall_floors(self.min_recall, schema),
            distinct=self.distinct,
        )


def _parent_seq(parent_id: str, job_id: str) -> int:
    parent = parse_tree_id(parent_id)
    if parent is None or parent.job_id != job_id or parent.origin != "search":
        raise Invalid(f"parent_id {parent_id!r} is no candidate of this job.", field="parent_id")
    return parent.number


def _feature_indexes(names: Sequence[str], schema: Schema) -> list[int]:
    indexes = {feature.name: index for index, feature in enumerate(schema.features)}
    for name in names:
        # A misspelt name must not pass for a feature that was excluded.
        if name not in indexes and name not in (schema.target, *schema.other_columns):
            finding = f"The dataset has no column {quote(name)}.{suggest(name, indexes)}"
            raise refused("exclude_features", finding)
    return [indexes[name] for name in names if name in indexes]


def _recall_floors(demands: Sequence[str], schema: Schema) -> dict[int, float]:
    floors: dict[int, float] = {}
    for demand in demands:
        name, _, number = demand.rpartition(":")
        try:
            floor = float(number)
        except ValueError:
            floor = -1
        if not name or not 0 <= floor <= 1:
            message = f"min_recall {demand!r} must be a class, a colon and a number from 0 to 1."
            raise Invalid(message, field="min_recall")
        index = classes_of(schema, "min_recall").index(name, "min_recall")
        floors[index] = max(floor, floors.get(index, 0))
    return floors
