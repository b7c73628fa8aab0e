"""Trees as rules that meet a floor on recall: which leaves to clear, and which splits to keep.

The cut-off is that of `classes.labels`, or lower where a leaf looks safe only by luck.
"""

import math
from typing import NamedTuple

from mctree.learner.kernels.arrays import (
    LEAF,
    MASS,
    NONE,
    WEIGHT,
    Floats,
    FoundTrees,
    Graph,
    Ints,
    Records,
)
from mctree.learner.kernels.compiler import as_int, inner, kernel
from mctree.learner.kernels.output.parts import label_at
from mctree.learner.kernels.primitives import sort_together
from mctree.learner.kernels.references import by_reference
from mctree.learner.kernels.search.directions import find_violation, lay_out


@by_reference
class Clearing(NamedTuple):
    # In weight of events, as in `RecallAllowance`.
    misses: float
    leaf_margin: float
    max_margin: float
    # What `cautious_risk` adds to a leaf's events, and that for each root of their number.
    luck: float
    luck_a_root: float
    ceiling: float  # of the cautious risk of the last leaf cleared
    # Scratch.
    nodes: Records  # [node] of NODE
    labels: Ints  # [node]
    pairs: Ints


@kernel
def make_rules(graph: Graph, trees: FoundTrees, clearing: Clearing, cutoffs: Floats) -> None:
    """Rewrite the trees without the splits that change no decision, and give each its cut-off."""
    start = end = as_int(0)
    for tree in range(trees.written[0].trees):
        splits = trees.nodes[end:][: trees.ends[tree] - start]
        for place in range(len(splits)):
            splits[place] = trees.nodes[start + place]
        # The best estimate shapes the rule. Then it is cut by the probabilities that users see.
        n_nodes, n_passes, has_merged = len(splits), as_int(0), False
        while has_merged or n_passes < 2:
            cutoffs[tree] = _label_leaves(graph, splits[:n_nodes], clearing, n_passes == 0)
            n_kept = _merge_alike(graph, splits[:n_nodes], clearing)
            n_nodes, n_passes, has_merged = n_kept, n_passes + 1, n_kept < n_nodes
        start, end = trees.ends[tree], end + n_nodes
        trees.ends[tree] = end
    trees.written[0].nodes = end


@kernel
def cautious_risk(graph: Graph, number: int, clearing: Clearing) -> float:
    """The event's share of the region's mass, a teacher's too, raised for what luck may hide."""
    masses, total = graph.sums[number, MASS], 0.0
    for c in range(len(masses)):
        total += masses[c]
    events = masses[graph.criterion.event]
    hidden = clearing.luck + clearing.luck_a_root * math.sqrt(max(events, 0.0))
    return float((events + hidden) / (total + hidden))


@inner
def _label_leaves(graph: Graph, splits: Ints, clearing: Clearing, is_cautious: bool) -> float:
    """Clear the safest leaves, up to one that is safe beyond luck, and return the cut-off."""
    nodes, risks, leaves = clearing.nodes, graph.scratch.keys, graph.scratch.order
    lay_out(graph, splits, nodes)
    n_leaves = as_int(0)
    for place in range(len(splits)):
        if splits[place] == LEAF:
            number = nodes[place].region
            risks[n_leaves], leaves[n_leaves] = graph.regions[number].level, place
            if is_cautious:
                risks[n_leaves] = cautious_risk(graph, number, clearing)
            n_leaves += 1
    sort_together(risks, leaves, n_leaves)
    missed, cutoff = 0.0, risks[0]
    for rank in range(n_leaves - 1):
        number = nodes[leaves[rank]].region
        missed += graph.sums[number, WEIGHT, graph.criterion.event]
        margin = min((rank + 1) * clearing.leaf_margin, clearing.max_margin) if rank else 0.0
        if missed + margin > clearing.misses:
            break
        if cautious_risk(graph, number, clearing) <= clearing.ceiling:
            cutoff = risks[rank + 1]
    for rank in range(n_leaves):
        # Every probability is between these two.
        either_side = 0.0 if risks[rank] >= cutoff else math.inf
        clearing.labels[leaves[rank]] = label_at(graph, nodes[leaves[rank]].region, either_side)
    return float(cutoff)


@inner
def _merge_alike(graph: Graph, splits: Ints, clearing: Clearing) -> int:
    """Join sibling leaves of one label, and count the nodes left.

    A start tree's splits stay, and so do those that keep probabilities in monotone order.
    """
    labels, n_nodes, has_directions = clearing.labels, len(splits), False
    for column in graph.table.columns:
        has_directions |= column.direction != 0
    for place in range(n_nodes - 3, -1, -1):
        split = splits[place]
        if split == LEAF or splits[place + 1] != LEAF or splits[place + 2] != LEAF:
            continue
        is_fixed = graph.regions[graph.splits[split].region].min_leaves > 1
        if is_fixed or labels[place + 1] != labels[place + 2]:
            continue
        _close_up(splits, place, n_nodes)
        if has_directions and not _is_in_order(graph, splits[: n_nodes - 2], clearing):
            for later in range(n_nodes - 1, place + 1, -1):
                splits[later] = splits[later - 2]
            splits[place] = split
            splits[place + 1] = LEAF
        else:
            _close_up(labels, place, n_nodes)
            n_nodes -= 2
    return n_nodes


@inner
def _close_up(by_node: Ints, place: int, n_nodes: int) -> None:
    """Drop a split and its first leaf, so that its second leaf stands for it."""
    for later in range(place, n_nodes - 2):
        by_node[later] = by_node[later + 2]


@inner
def _is_in_order(graph: Graph, splits: Ints, clearing: Clearing) -> bool:
    lay_out(graph, splits, clearing.nodes)
    return bool(find_violation(graph, clearing.nodes, clearing.pairs)[0] == NONE)
