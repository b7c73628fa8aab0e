"""Which steps of a path are reasons for a class, and how much each adds."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mctree.model.arrays import Floats, Mask
from mctree.model.explain.reasons import PathReason, stated_directions
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.schema import Schema
from mctree.model.tree import Step, Tree, TreeNode

_NEGLIGIBLE = 1e-12
_EMPTY_LEAF_WEIGHT = 1e-6  # a leaf without rows still gives its label


class _Fork(NamedTuple):
    """A step, and the rivals that it leaves behind: the leaves that a record is contrasted with."""

    step: Step
    is_allowed: bool  # by its feature's stated direction
    rise: float  # in the rate of the class
    parting: float  # the fall in the rivals' share of the rows
    rivals_weight: float  # in the branch not taken
    rivals_class_weight: float  # the part of that in the class


class Reasoner:
    """All the leaves of a tree share it."""

    def __init__(self, tree: Tree, schema: Schema) -> None:
        self._tree, self._schema = tree, schema
        self._labels = np.array([node.label for node in tree.nodes])
        self._is_leaf = np.array([node.test is None for node in tree.nodes])
        self._class_weights = np.array([node.train.by_weight for node in tree.nodes], np.float64)
        weights = self._class_weights.sum(axis=1)
        self._leaf_weights = np.where(weights, weights, _EMPTY_LEAF_WEIGHT) * self._is_leaf

    def reasons(self, path: Sequence[Step], argued: int) -> dict[int, PathReason]:
        """By feature, largest first.

        Steps are weighed one by one: that a value is better than the worst is no answer to its
        being too poor for the best.
        """
        forks = list(self._forks(path, argued))
        chosen = {fork: fork.rise for fork in forks if fork.is_allowed and fork.rise > _NEGLIGIBLE}
        deciding = [fork for fork in forks if fork.rivals_weight]
        if deciding and not any(fork.parting > _NEGLIGIBLE for fork in chosen):
            best = max(deciding, key=lambda fork: (fork.is_allowed, fork.parting))
            # Only in a tree that breaks its directions can the one true reason run against them.
            if best.is_allowed or not chosen:
                chosen.setdefault(best, self._lead(path[-1].child, argued, best))
        found: dict[int, PathReason] = {}
        for fork, contribution in chosen.items():
            before = found.get(fork.step.test.feature, PathReason(0.0, []))
            merged = PathReason(before.contribution + contribution, [*before.steps, fork.step])
            found[fork.step.test.feature] = merged
        return dict(sorted(found.items(), key=lambda item: -item[1].contribution))

    @cached_property
    def _rates(self) -> Floats:
        return node_rates(self._tree)

    def _forks(self, path: Sequence[Step], argued: int) -> Iterator[_Fork]:
        nodes, weights = self._tree.nodes, self._leaf_weights
        is_rival = self._rivals(path[-1].child, argued)
        rivals, in_class = weights * is_rival, self._class_weights[:, argued] * is_rival
        toward_event = 1 if argued == classes_of(self._schema).positive_class else -1
        below = slice(0, len(nodes))  # in preorder, a subtree's nodes are neighbours
        rate, share = _rate(nodes[0], argued, 0.0), rivals.sum() / weights.sum()
        for step, direction in zip(path, stated_directions(path, self._schema), strict=True):
            node = nodes[below.start]
            sides = slice(node.yes, node.no), slice(node.no, below.stop)
            below, behind = sides if step.yes else sides[::-1]
            next_rate = _rate(nodes[step.child], argued, rate)
            next_share = rivals[below].sum() / weights[below].sum()
            yield _Fork(
                step,
                is_allowed=direction * toward_event >= 0,
                rise=next_rate - rate,
                parting=float(share - next_share),
                rivals_weight=float(rivals[behind].sum()),
                rivals_class_weight=float(in_class[behind].sum()),
            )
            rate, share = next_rate, next_share

    def _rivals(self, leaf_id: int, argued: int) -> Mask:
        """Leaves of another label; where labels don't tell, those with less of the class."""
        is_rival: Mask = self._is_leaf & (self._labels != argued)
        if is_rival.any() and not is_rival[leaf_id]:
            return is_rival
        rates = self._rates[:, argued]
        return np.asarray(self._is_leaf & (rates < rates[leaf_id]))

    def _lead(self, leaf_id: int, argued: int, fork: _Fork) -> float:
        """How far the leaf's rate is above that of the fork's rivals, by their share of rows."""
        rate = _rate(self._tree.nodes[leaf_id], argued, float(self._rates[leaf_id, argued]))
        lead = rate * fork.rivals_weight - fork.rivals_class_weight
        return max(lead, 0.0) / float(self._leaf_weights.sum())


def _rate(node: TreeNode, argued: int, without_rows: float) -> float:
    weights = node.train.by_weight
    return weights[argued] / sum(weights) if any(weights) else without_rows
