"""The immutable decision tree that is stored and served."""

from dataclasses import dataclass
from typing import Literal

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
    """Counts are real rows per class; None where the job had no such rows."""

    label: int  # index into Schema.classes; meaningful on leaves
    counts: tuple[int, ...]
    validation_counts: tuple[int, ...] | None = None
    test_counts: tuple[int, ...] | None = None
    test: SplitTest | None = None
    yes: int = NO_CHILD
    no: int = NO_CHILD


@dataclass(frozen=True)
class Tree:
    """Nodes in preorder, yes before no. A node's id is its index, so the root is 0."""

    nodes: tuple[TreeNode, ...]

    @property
    def n_leaves(self) -> int:
        return (len(self.nodes) + 1) // 2
