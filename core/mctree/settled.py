"""What is decided once, when a job is accepted, and never worked out again."""

import io
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from mctree.errors import Notice
from mctree.messages import refuse_unknown_format
from mctree.model.arrays import Indexes
from mctree.options import JobOptions

SPLIT_FORMAT = 1


@dataclass(frozen=True)
class Split:
    """A job's cases, as ascending row numbers. A row is listed as often as its count says."""

    train: Indexes
    test: Indexes  # of the test dataset, if the job has one
    train_groups: Indexes | None = None  # for each case; a person's rows and copies share one
    test_groups: Indexes | None = None

    def to_bytes(self) -> bytes:
        """Each array is kept as its steps, which are small and compress well."""
        steps: dict[str, Any] = {
            name: np.diff(numbers, prepend=0).astype(np.int32)
            for name, numbers in vars(self).items()
            if numbers is not None
        }
        buffer = io.BytesIO()
        np.savez_compressed(buffer, format=SPLIT_FORMAT, **steps)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            refuse_unknown_format("split", int(arrays["format"]), SPLIT_FORMAT)
            return cls(**{name: np.cumsum(arrays[name]) for name in arrays if name != "format"})


class Settled(NamedTuple):
    options: JobOptions  # with every value that is used, defaults included
    split: Split
    event_is_named: bool  # by the user; `options` show the event either way
    warnings: list[Notice]
