"""What a running search hands to whoever keeps its trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.model.arrays import Floats, Mask

# Those that a search works out for every tree. The rest are derived when a tree is read.
SEARCH_METRICS = ("accuracy", "f1_macro", "balanced_accuracy", "error_cost")
NO_PARENT = -1

StopReason = Literal["iterations", "time_limit", "exhausted", "memory", "cancelled"]


class Block(NamedTuple):
    """Packed parts that a job's trees share, numbered from `first` to the next block's."""

    first: int
    packed: bytes


@dataclass(frozen=True)
class CandidateBatch:
    """Candidates `first_seq`, `first_seq` + 1, ...; each array has a row per candidate."""

    first_seq: int
    blocks: Sequence[Block]  # new since the last batch; shapes refer to these and earlier ones
    shapes: Sequence[bytes]  # see mctree.model.storage.packed
    n_leaves: NDArray[np.int32]
    depth: NDArray[np.int32]
    score: Floats  # finite; higher is better
    parent_seq: NDArray[np.int32]  # NO_PARENT outside uct, and for its root
    metrics: Floats  # [candidate, ROW_SETS, SEARCH_METRICS]; NaN where there is none
    recall: Floats  # [candidate, class], on validation rows if any, else training; NaN of no rows
    features: Mask  # [candidate, feature]: tested anywhere in the tree
    size_bits: Floats
    error_bound: Floats
    max_feature_cost: Floats  # of the dearest path
    mean_feature_cost: Floats  # over training rows, by weight


class Progress(NamedTuple):
    phase: str
    fraction: float
    iterations: int


class Observer(Protocol):
    """The search calls these from the thread that started it. An exception ends the search."""

    def split(self, n_train: int, n_validation: int, n_test: int) -> None:
        """Called once, before any tree."""

    def baseline(self, tree: CandidateBatch) -> None:
        """Called once, with a batch of one that is no candidate: `first_seq` means nothing."""

    def candidates(self, batch: CandidateBatch) -> None: ...

    def progress(self, progress: Progress) -> None: ...

    def cancelled(self) -> bool:
        """Polled between slices of the search, so it must be cheap."""


class SearchStatistics(NamedTuple):
    """The final state of the uct search tree, indexed by candidate."""

    visits: NDArray[np.int32]
    value: Floats  # mean reward
    pruned: Mask


class FurtherSearch(NamedTuple):
    """A search under one more constraint than the job's own. It has one of the two."""

    without: int | None = None  # an index into Schema.features
    max_feature_cost: float | None = None


@dataclass(frozen=True)
class Ending:
    stop_reason: StopReason
    iterations: int
    statistics: SearchStatistics | None = None
    warnings: Sequence[Notice] = ()
    further: Sequence[FurtherSearch] = ()  # those that ran to their end
