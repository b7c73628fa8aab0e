"""What every layer may ask of an outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.editor import Editor
from mctree.model.rows import Rows
from mctree.model.tree import Sums, Tree

if TYPE_CHECKING:
    from mctree.model.outcomes.answers import Answers
    from mctree.model.outcomes.looks import Looks
    from mctree.model.outcomes.scorer import Scorer
    from mctree.model.schema import Schema

OutcomeKind = Literal["class", "number", "count", "time"]


@dataclass(frozen=True)
class Outcome(ABC):
    """What a tree predicts. Its fields are stored with the schema, so they hold plain data."""

    kind: ClassVar[OutcomeKind]
    scoring: ClassVar[type["Scorer"]]
    # The learner's trees have too little in their nodes: see `counting.completed`.
    needs_recount: ClassVar[bool] = False

    @property
    @abstractmethod
    def n_labels(self) -> int:
        """The values of `Rows.labels`, and so the length of a node's sums."""

    @property
    def exposure_name(self) -> str | None:
        """The column that gives `Rows.exposure`."""
        return None

    @abstractmethod
    def answers(self, tree: Tree, schema: "Schema") -> "Answers": ...

    @abstractmethod
    def looks(self, tree: Tree, schema: "Schema") -> "Looks": ...

    def scorer(self, tree: Tree, schema: "Schema") -> "Scorer":
        return self.scoring(tree, schema)

    def editor(self, schema: "Schema") -> Editor:
        return Editor(schema)

    @abstractmethod
    def strata(self, rows: Rows) -> Indexes:
        """A number for each row. Hold-outs and folds take the same share of each."""

    def size(self, sums: Sums) -> float:
        """How much of the table these rows are: their weight, or a count's exposure."""
        return sums.weight

    def prepared(self, rows: Rows) -> Rows:
        """With whatever `summarise` needs to know of them all."""
        return rows

    def measured(self, tree: Tree, train: Rows, test: Rows | None) -> Tree:
        """A counted tree, with those of its figures that its nodes' sums cannot give."""
        return tree

    def summarise(
        self, rows: Rows, members: Indexes, sizes: Indexes, values: Floats | None
    ) -> Floats:
        """[node, `Sums.target`]. `members` lists the rows of each node in turn, `by_target`.

        `sizes` counts them, and has no 0. `values` are the nodes', or None for training rows.
        """
        return np.empty((len(sizes), 0))

    @abstractmethod
    def levels(self, tree: Tree) -> Floats | None:
        """By node, the one number that orders leaves, if there is one."""

    @abstractmethod
    def differences(self, served: Self) -> list[str]:
        """What a client of `served` would misread, a clause for each."""
