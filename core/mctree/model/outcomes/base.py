"""What every layer may ask of an outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from mctree.model.arrays import Floats, Indexes
from mctree.model.rows import Rows
from mctree.model.tree import Tree

OutcomeKind = Literal["class", "number", "count"]


@dataclass(frozen=True)
class Outcome(ABC):
    """What a tree predicts. Its fields are stored with the schema, so they hold plain data."""

    kind: ClassVar[OutcomeKind]

    @property
    @abstractmethod
    def n_labels(self) -> int:
        """The values of `Rows.labels`, and so the length of a node's sums."""

    @abstractmethod
    def strata(self, rows: Rows) -> Indexes:
        """A number for each row. Hold-outs and folds take the same share of each."""

    def summarise(self, rows: Rows, members: Indexes, value: float | None) -> tuple[float, ...]:
        """`Sums.target` of some rows. `value` is their node's, or None for its training rows."""
        return ()

    @abstractmethod
    def levels(self, tree: Tree) -> Floats | None:
        """By node, the one number that orders leaves, if there is one."""

    @abstractmethod
    def differences(self, served: Self) -> list[str]:
        """What a client of `served` would misread, a clause for each."""
