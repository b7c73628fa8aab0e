"""What it costs to measure the features on a tree's paths."""

from statistics import fmean

from mctree.model.schema import Schema
from mctree.model.tree import Tree


def path_costs(tree: Tree, schema: Schema) -> list[float]:
    """For each leaf. A feature that is tested twice is paid for once."""
    tested = ({step.test.feature for step in path} for path in tree.paths().values())
    return [rounded_cost(sum(schema.features[index].cost for index in each)) for each in tested]


def mean_path_cost(tree: Tree, schema: Schema) -> float:
    """Over the training rows, by weight."""
    weights = [tree.nodes[leaf].train.weight for leaf in tree.leaf_ids]
    return rounded_cost(fmean(path_costs(tree, schema), weights))


def rounded_cost(cost: float) -> float:
    """Without the error of its sum: 0.1 and 0.2 make 0.3."""
    return float(f"{cost:.14g}")


def lenient_cap(cap: float) -> float:
    """The most that a summed or rounded cost may be, and still count as within `cap`."""
    return cap * (1 + 1e-12)
