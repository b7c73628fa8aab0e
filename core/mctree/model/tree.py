"""The immutable decision tree that is stored and served."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

NO_CHILD = -1

RowSet = Literal["train", "validation", "test"]
ROW_SETS: tuple[RowSet, ...] = ("train", "validation", "test")


@dataclass(frozen=True, slots=True)
class SplitTest:
    """A question about one feature. `<` compares in float64; `in` lists category indexes."""

    feature: int  # index into Schema.features
    op: Literal["<", "in", "missing"]
    missing_goes_yes: bool  # always true of `missing`
    threshold: float = 0.0
    categories: frozenset[int] = frozenset()


class Sums(NamedTuple):
    """One set of rows in a node. The first three have a number for each of `Rows.labels`."""

    rows: tuple[int, ...]  # real ones
    weights: tuple[float, ...] | None = None  # None if the set has no weights
    squares: tuple[float, ...] | None = None  # of the weights
    target: tuple[float, ...] = ()  # see `Outcome.summarise`; empty without rows

    @property
    def n(self) -> int:
        return sum(self.rows)

    @property
    def by_weight(self) -> tuple[float, ...]:
        """Without weights, a row weighs 1."""
        return self.weights or self.rows

    @property
    def weight(self) -> float:
        return sum(self.by_weight)

    @property
    def effective_rows(self) -> float:
        """Kish's number of equal rows that would give an estimate as precise."""
        if self.squares is None:
            return self.n
        weight, squares = self.weight, sum(self.squares)
        return weight * weight / squares if squares else 0.0


NO_ROWS = Sums(())  # of a tree that has not been counted


@dataclass(frozen=True, slots=True)
class TreeNode:
    """A set's sums are None where the job had no such rows. Validation rows have no weights."""

    label: int = 0  # index into the classes; meaningful on leaves
    train: Sums = NO_ROWS
    validation: Sums | None = None
    test_rows: Sums | None = None
    test: SplitTest | None = None
    yes: int = NO_CHILD
    no: int = NO_CHILD
    # Beside an `in` test, the categories of its training rows. None before format 3.
    seen: frozenset[int] | None = None
    fixed_label: int | None = None  # by the tree's author; only a cut-off gives `label` another

    def sums(self, rows: RowSet) -> Sums | None:
        return (self.train, self.validation, self.test_rows)[ROW_SETS.index(rows)]


class Step(NamedTuple):
    test: SplitTest
    yes: bool
    child: int  # the node that the step leads to


@dataclass(frozen=True)
class Tree:
    """Nodes in preorder, yes before no. A node's id is its index, so the root is 0."""

    nodes: tuple[TreeNode, ...]

    @property
    def n_leaves(self) -> int:
        return (len(self.nodes) + 1) // 2

    @property
    def leaf_ids(self) -> list[int]:
        return [node_id for node_id, node in enumerate(self.nodes) if node.test is None]

    @property
    def tested_features(self) -> list[int]:
        """Indexes into `Schema.features`, in order."""
        return sorted({node.test.feature for node in self.nodes if node.test is not None})

    @property
    def depth(self) -> int:
        return max(map(len, self.paths().values()))

    def paths(self) -> dict[int, tuple[Step, ...]]:
        """By leaf id, in order: the steps from the root."""
        reaching: dict[int, tuple[Step, ...]] = {0: ()}
        for node_id, node in enumerate(self.nodes):
            if node.test is not None:
                path = reaching.pop(node_id)
                reaching[node.yes] = (*path, Step(node.test, True, node.yes))
                reaching[node.no] = (*path, Step(node.test, False, node.no))
        return dict(sorted(reaching.items()))
