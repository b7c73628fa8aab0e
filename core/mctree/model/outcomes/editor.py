"""What a user may settle in a tree beside its tests. Without classes, a leaf's rows say it all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.messages import refused
from mctree.model.arrays import Mask
from mctree.model.rows import Label
from mctree.model.tree import Tree

if TYPE_CHECKING:
    from mctree.model.schema import Schema

Threshold = float | Sequence[float]


@dataclass(frozen=True)
class Editor:
    directed: ClassVar[str] = "value"  # what `monotone` is about

    schema: "Schema"

    @property
    def labels(self) -> tuple[Label, ...]:
        """Those that a leaf may be given."""
        return ()

    @property
    def event(self) -> Label | None:
        return None

    @property
    def named_event(self) -> Label | None:
        """The event, if a user chose it."""
        return None

    @property
    def is_cautious(self) -> bool:
        """Whether a gap or a category that a node never saw must take its riskier side."""
        return False

    @property
    def choices(self) -> dict[str, Any]:
        """The arguments of `with_choices` that give this schema."""
        return {}

    def with_choices(
        self, horizon: float | None = None, threshold: Threshold | None = None
    ) -> "Schema":
        """The schema of a tree whose author gives these. Count the tree again for a horizon."""
        if horizon is not None:
            kind = self.schema.outcome.kind
            raise refused("horizon", f"It needs the outcome time, but this tree predicts a {kind}.")
        return self.schema

    def leaf_labels(self, tree: Tree, method: str) -> dict[int, int]:
        """By leaf id, what the learner would give each leaf of a counted tree."""
        return {}

    def flagged(self, tree: Tree) -> Mask:
        """By node, whether it is labelled as the event."""
        return np.zeros(len(tree.nodes), dtype=np.bool_)

    def broken_constraints(self, tree: Tree) -> list[Notice]:
        """Of those that only this outcome has."""
        return []

    def with_event(self, positive_class: Label) -> "Schema":
        """The schema of a tree whose author names this event, beside a job that may name none."""
        raise self._needs_classes("positive_class")

    def with_cut_off(self, tree: Tree, threshold: Threshold) -> Tree:
        raise self._needs_classes("threshold")

    def _needs_classes(self, option: str) -> Invalid:
        finding = f"It needs classes, but this tree predicts a {self.schema.outcome.kind}."
        return refused(option, finding)


def labelled(tree: Tree, labels: Mapping[int, int]) -> Tree:
    nodes = (replace(node, label=labels.get(i, node.label)) for i, node in enumerate(tree.nodes))
    return replace(tree, nodes=tuple(nodes))
