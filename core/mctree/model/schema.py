"""What a tree knows of its training table, and rows coded against that."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from mctree.errors import suggest
from mctree.messages import quote, quote_all, refuse_unknown_format, refused
from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.tree import Tree

Label = str | bool | int | float
Kind = Literal["numeric", "categorical", "date"]
Objective = Literal["f1_macro", "accuracy", "balanced_accuracy", "log_loss", "cost", "specificity"]
RISK_OBJECTIVES = ("log_loss", "specificity")  # their probabilities get quoted
Direction = Literal["increasing", "decreasing"]

SCHEMA_FORMAT = 3  # earlier formats lack some fields, whose defaults are right for them

_WEIGHT_BITS = 40


def label_key(label: Label) -> str:
    """A label as a JSON key: a string itself, else its JSON spelling."""
    return label if isinstance(label, str) else json.dumps(label)


def relative_weights(weights: Floats | None) -> Floats | None:
    """The weights with a mean of 1, or None if they are all alike."""
    if weights is None or not len(weights) or weights.min() == weights.max():
        return None
    # The last bits go, so that rounding in another unit of weight breaks no tie differently.
    fractions, exponents = np.frexp(weights / weights.max())
    rounded = np.ldexp(np.rint(np.ldexp(fractions, _WEIGHT_BITS)), exponents - _WEIGHT_BITS)
    return np.asarray(rounded / rounded.mean())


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
    ordered: bool = False  # `categories` are levels, lowest first; some may have no rows
    monotone: Direction | None = None  # of the probability of the positive class
    # Other spellings in training, each with its index into `categories`, or None for a gap.
    spellings: Mapping[str, int | None] = field(default_factory=dict)
    common: tuple[int, ...] = ()  # indexes of the categories that enough people share to be shown
    strays: tuple[str, ...] = ()  # those gap words of its reading that were cells of the table
    withheld: tuple[int, ...] = ()  # sorted fingerprints of values that `disclosed` took out

    @property
    def direction(self) -> int:
        """`monotone` as a sign, or 0."""
        return {"increasing": 1, "decreasing": -1, None: 0}[self.monotone]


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
    positive_class: int | None = None  # index into `classes`; format 1 has none
    min_recall: float | None = None
    weight_column: str | None = None
    count_column: str | None = None
    event_is_named: bool = False  # if not, `positive_class` names figures and decides nothing
    split_by_row: bool = False  # the user said that every row is a case of its own

    def class_index(self, label: Label, option: str) -> int:
        """Of the class that `option` names. A query or a form can only spell it, so "1" finds 1."""
        keys, key = list(map(label_key, self.classes)), label_key(label)
        if key in keys:
            return keys.index(key)
        if label in self.classes:
            return self.classes.index(label)
        advice = suggest(key, keys) or f" The classes are {quote_all(keys, 20)}."
        raise refused(option, f"There is no class {quote(key)}.{advice}")

    def tested_by(self, tree: Tree) -> list[Feature]:
        return [self.features[index] for index in tree.tested_features]

    def to_json(self) -> dict[str, Any]:
        return {"format": SCHEMA_FORMAT, **asdict(self)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        refuse_unknown_format("schema", stored["format"], SCHEMA_FORMAT)
        fields = {name: value for name, value in stored.items() if name != "format"}
        fields["classes"] = tuple(stored["classes"])
        fields["other_columns"] = tuple(stored["other_columns"])
        fields["features"] = tuple(Feature(**_with_tuples(f)) for f in stored["features"])
        if stored["error_costs"] is not None:
            fields["error_costs"] = tuple(map(tuple, stored["error_costs"]))
        return cls(**fields)


def _with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}


@dataclass(frozen=True)
class Rows:
    """Rows coded against a schema.

    `values[feature, row]` is NaN for a gap, seconds since 1970 (UTC) for a date, and an index into
    `Feature.categories` for a category. An index past its end is a category that training never
    saw, spelled `unseen[feature][index - len(categories)]`.
    """

    values: Floats
    labels: NDArray[np.int32] | None = None  # indexes into Schema.classes
    groups: NDArray[np.int32] | None = None  # rows of one person share a number
    unseen: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)
    weights: Floats | None = None  # see `relative_weights`

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def take(self, rows: Indexes | Mask) -> "Rows":
        """Some of the rows, by index or by mask."""
        return Rows(
            np.ascontiguousarray(self.values[:, rows]),
            None if self.labels is None else self.labels[rows],
            None if self.groups is None else self.groups[rows],
            self.unseen,
            None if self.weights is None else relative_weights(self.weights[rows]),
        )

    def to_bytes(self) -> bytes:
        """The arrays alone: enough to route and score the rows, not to explain them."""
        arrays = {name: getattr(self, name) for name in ("values", "labels", "groups", "weights")}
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
    start_tree: Tree | None = None  # its tests are the top of every candidate
