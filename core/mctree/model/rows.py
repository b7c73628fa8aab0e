"""Rows, coded against a schema."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mctree.model.arrays import Floats, Indexes, Mask

Label = str | bool | int | float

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
class Rows:
    """Rows coded against a schema.

    `values[feature, row]` is NaN for a gap, seconds since 1970 (UTC) for a date, and an index into
    `Feature.categories` for a category. An index past its end is a category that training never
    saw, spelled `unseen[feature][index - len(categories)]`.
    """

    values: Floats
    labels: NDArray[np.int32] | None = None  # a class's index, or 0; negative without an outcome
    groups: NDArray[np.int32] | None = None  # rows of one person share a number
    unseen: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)
    weights: Floats | None = None  # see `relative_weights`
    target: Floats | None = None  # where the outcome is no class
    exposure: Floats | None = None  # of a count; None if it is 1 throughout
    events: Floats | None = None  # beside a time: 1, or 0 if it is censored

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
            None if self.target is None else self.target[rows],
            None if self.exposure is None else self.exposure[rows],
            None if self.events is None else self.events[rows],
        )

    def to_bytes(self) -> bytes:
        """The arrays alone: enough to route and score the rows, not to explain them."""
        present: dict[str, Any] = {
            name: a for name, a in vars(self).items() if isinstance(a, np.ndarray)
        }
        buffer = io.BytesIO()
        np.savez(buffer, **present)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            return cls(**arrays)
