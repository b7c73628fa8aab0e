"""What a tree knows of its training table, and rows coded against that."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Label = str | bool | int | float
Kind = Literal["numeric", "categorical", "date"]
Objective = Literal["f1_macro", "accuracy", "balanced_accuracy", "log_loss", "cost"]

SCHEMA_FORMAT = 1


def label_key(label: Label) -> str:
    """A label as a JSON key: a string itself, else its JSON spelling."""
    return label if isinstance(label, str) else json.dumps(label)


@dataclass(frozen=True)
class Feature:
    """A column that trees may test. Everything here comes from training rows alone."""

    name: str
    kind: Kind
    categories: tuple[Label, ...] = ()
    low: float | None = None
    high: float | None = None
    whole: bool = False  # whole numbers; for a date, whole days
    had_gaps: bool = False
    reading: Mapping[str, Any] = field(default_factory=dict)  # how mctree.tables parses its cells
    label: str | None = None
    unit: str | None = None
    cost: float = 0.0
    fixed: bool = False
    reason_code: str | None = None


@dataclass(frozen=True)
class Schema:
    target: str
    classes: tuple[Label, ...]
    features: tuple[Feature, ...]
    objective: Objective = "f1_macro"
    error_costs: tuple[tuple[float, ...], ...] | None = None  # [actual][predicted]
    other_columns: tuple[str, ...] = ()  # in the dataset, but neither feature nor target
    group_column: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)  # how mctree.tables parses the rest

    def to_json(self) -> dict[str, Any]:
        return {"format": SCHEMA_FORMAT, **asdict(self)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        fields = {name: value for name, value in stored.items() if name != "format"}
        fields["classes"] = tuple(stored["classes"])
        fields["other_columns"] = tuple(stored["other_columns"])
        fields["features"] = tuple(
            Feature(**{**feature, "categories": tuple(feature["categories"])})
            for feature in stored["features"]
        )
        if stored["error_costs"] is not None:
            fields["error_costs"] = tuple(map(tuple, stored["error_costs"]))
        return cls(**fields)


@dataclass(frozen=True)
class Rows:
    """Rows coded against a schema.

    `values[feature, row]` is NaN for a gap, seconds since 1970 (UTC) for a date, and an index into
    `Feature.categories` for a category. An index past its end is a category that training never
    saw, spelled `unseen[feature][index - len(categories)]`.
    """

    values: NDArray[np.float64]
    labels: NDArray[np.int32] | None = None  # indexes into Schema.classes
    groups: NDArray[np.int32] | None = None  # rows of one person share a number
    unseen: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def to_bytes(self) -> bytes:
        """The arrays alone: enough to route and score the rows, not to explain them."""
        arrays = {"values": self.values, "labels": self.labels, "groups": self.groups}
        present: dict[str, Any] = {name: a for name, a in arrays.items() if a is not None}
        buffer = io.BytesIO()
        np.savez(buffer, **present)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            return cls(**arrays)


@dataclass(frozen=True)
class Problem:
    """What the learner is given. Test rows are only ever counted."""

    schema: Schema
    train: Rows
    test: Rows | None = None
