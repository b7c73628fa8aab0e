"""A rate's 95% interval, which widens where amounts vary more than Poisson's law allows."""

import numpy as np

from mctree.model.arrays import Floats
from mctree.model.outcomes.counts.sums import CountSums
from mctree.model.outcomes.quantities.gamma import gamma_quantile
from mctree.model.quality.intervals import Z_95
from mctree.model.tree import Sums, Tree

_POOLED_EVENTS = 10  # the weight of the tree's dispersion in that of a node


def dispersion(tree: Tree, least: float) -> float:
    """Pearson's statistic within the leaves, for each degree of freedom. Poisson counts give 1."""
    leaves = [tree.nodes[leaf_id].train for leaf_id in tree.leaf_ids]
    known = [(sums.n - 1, found) for sums in leaves if (found := _own_dispersion(sums)) is not None]
    freedom = sum(n for n, _ in known)
    return max(sum(n * found for n, found in known) / freedom, least) if freedom else least


def rate_bounds(tree: Tree, rates: Floats, event: float) -> Floats:
    """[node, 2]: quasi-Poisson, with the one added event that `rates` have too.

    Amount and exposure are divided by the dispersion, and then give a gamma distribution. A node
    without rows has the bounds of the nearest one above it that has some. The dispersion is
    at least `event`, the amount of one event.
    """
    bounds, pooled = np.empty((len(tree.nodes), 2)), dispersion(tree, event)
    for node_id, node in enumerate(tree.nodes):
        if node.train.target:
            sums, rate = CountSums(*node.train.target), rates[node_id]
            scale = max(_node_dispersion(node.train, pooled), event) * node.train.weight
            scale /= node.train.effective_rows
            events, exposure = sums.amount / scale + 1, sums.exposure / scale + 1 / rates[0]
            low, high = (gamma_quantile(events, z) / exposure for z in (-Z_95, Z_95))
            bounds[node_id] = min(low, rate), max(high, rate)
        if node.test is not None:
            bounds[[node.yes, node.no]] = bounds[node_id]
    return bounds


def _own_dispersion(sums: Sums) -> float | None:
    if sums.n < 2 or not (own := CountSums(*sums.target)).amount:
        return None
    pearson = own.amount_rate * own.exposure / own.amount - own.amount
    return pearson / sums.weight * sums.n / (sums.n - 1)


def _node_dispersion(sums: Sums, pooled: float) -> float:
    """It tends to grow with the rate, so a node's own counts for as much as it has events."""
    if (own := _own_dispersion(sums)) is None:
        return pooled
    events = min(sums.n - 1, CountSums(*sums.target).amount / pooled)
    return (events * own + _POOLED_EVENTS * pooled) / (events + _POOLED_EVENTS)
