"""A model's log, its decisions and their outcomes."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree_service.shapes.common import Time
from mctree_service.shapes.predictions import Prediction


class LogJson(TypedDict):
    id_column: str | None
    keep_days: float | None


class LogState(TypedDict):
    log: Annotated[LogJson | None, Field(description="Null unless it logs its decisions now.")]
    has_decisions: Annotated[
        bool, Field(description="Whether any are kept, also of a stopped log.")
    ]


class DecisionJson(TypedDict):
    id: str
    model: str
    version: int
    at: Time
    key: Annotated[str | None, Field(description="The name of the key that asked.")]
    request_id: str
    case_id: str | None
    record: Annotated[dict[str, Any], Field(description="As it was sent, less unknown fields.")]
    prediction: Annotated[Prediction, Field(description="As it was answered, and explained.")]
    outcome: dict[str, Any] | None


class DecisionPage(TypedDict):
    items: list[DecisionJson]
    next_cursor: str | None


class OutcomesJson(TypedDict):
    n_matched: Annotated[int, Field(description="The rows sent that found a decision.")]
    n_unmatched: int
    unmatched: Annotated[list[str], Field(description="The first ten ids that found none.")]
    warnings: list[Notice]
