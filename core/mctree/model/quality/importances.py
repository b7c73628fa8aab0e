"""How much of what a tree knows comes from each column."""

from collections import defaultdict

from mctree.model.schema import Schema
from mctree.model.tree import Tree


def importances(tree: Tree, schema: Schema) -> dict[str, float]:
    """Each tested column's share of the fall in impurity on the training rows, largest first."""
    impurities = [schema.outcome.scoring.impurity(node.train) for node in tree.nodes]
    gains: dict[str, float] = defaultdict(float)
    for node, impurity in zip(tree.nodes, impurities, strict=True):
        if node.test is not None:
            gain = impurity - impurities[node.yes] - impurities[node.no]
            gains[schema.features[node.test.feature].name] += max(gain, 0.0)
    total = sum(gains.values())
    return {
        name: gain / total if total else 1 / len(gains)
        for name, gain in sorted(gains.items(), key=lambda item: -item[1])
    }
