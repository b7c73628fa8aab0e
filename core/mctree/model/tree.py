"""The immutable decision tree that is stored and served."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

NO_CHILD = -1


@dataclass(frozen=True, slots=True)
class SplitTest:
    """A question about one feature. `<` compares in float64; `in` lists category indexes."""

    feature: int  # index into Schema.features
    op: Literal["<", "in", "missing"]
    missing_goes_yes: bool  # always true of `missing`
    threshold: float = 0.0
    categories: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class TreeNode:
    """Each tuple has a number for each class. Counts are real rows; None where there was no set.

    Where a set of rows has weights, their sums are kept, and the sums of their squares, which give
    the effective number of rows. Validation rows never have weights.
    """

    label: int  # index into Schema.classes; meaningful on leaves
    counts: tuple[int, ...]
    validation_counts: tuple[int, ...] | None = None
    test_counts: tuple[int, ...] | None = None
    test: SplitTest | None = None
    yes: int = NO_CHILD
    no: int = NO_CHILD
    weighted_counts: tuple[float, ...] | None = None
    squared_weights: tuple[float, ...] | None = None
    test_weighted_counts: tuple[float, ...] | None = None
    test_squared_weights: tuple[float, ...] | None = None
    # Beside an `in` test, the categories of its training rows. None before format 3.
    seen: frozenset[int] | None = None

    @property
    def class_weights(self) -> tuple[float, ...]:
        """The training rows' weight in each class; without weights, a row weighs 1."""
        return self.weighted_counts or self.counts

    @property
    def effective_rows(self) -> float:
        """Kish's number of equal training rows that would estimate a rate as precisely."""
        if self.squared_weights is None:
            return sum(self.counts)
        weight, squares = sum(self.class_weights), sum(self.squared_weights)
        return weight * weight / squares if squares else 0.0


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
