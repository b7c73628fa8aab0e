"""How much of what a tree knows comes from each column."""

import math
from collections import defaultdict

from mctree.model.schema import Schema
from mctree.model.tree import Tree, TreeNode


def importances(tree: Tree, schema: Schema) -> dict[str, float]:
    """Each tested column's share of the fall in entropy on the training rows, largest first."""
    entropies = [_total_entropy(node) for node in tree.nodes]
    gains: dict[str, float] = defaultdict(float)
    for node, entropy in zip(tree.nodes, entropies, strict=True):
        if node.test is not None:
            gain = entropy - entropies[node.yes] - entropies[node.no]
            gains[schema.features[node.test.feature].name] += max(gain, 0.0)
    total = sum(gains.values())
    return {
        name: gain / total if total else 1 / len(gains)
        for name, gain in sorted(gains.items(), key=lambda item: -item[1])
    }


def _total_entropy(node: TreeNode) -> float:
    total = node.train.weight
    return sum(weight * math.log(total / weight) for weight in node.train.by_weight if weight)
