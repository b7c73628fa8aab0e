"""The cut-off at which a tree meets a floor on recall, as in `mctree.model.labels`."""

from mctree.learner.kernels.arrays import LEAF, ROOT, WEIGHT, Floats, Graph, Trees
from mctree.learner.kernels.compiler import kernel
from mctree.learner.kernels.primitives import sort_together
from mctree.model.labels import RecallAllowance


@kernel
def find_cutoffs(graph: Graph, trees: Trees, allowance: RecallAllowance, cutoffs: Floats) -> None:
    """For each tree, the highest risk at which the safer leaves miss few enough events."""
    stack, risks, leaves = graph.scratch.stack, graph.scratch.keys, graph.scratch.order
    start = 0
    for tree in range(trees.written[0].trees):
        stack[0, 0], n_stacked, n_leaves = ROOT, 1, 0
        for node in trees.nodes[start : trees.ends[tree]]:
            n_stacked -= 1
            if node == LEAF:
                leaves[n_leaves] = stack[n_stacked, 0]
                risks[n_leaves] = graph.regions[stack[n_stacked, 0]].risk
                n_leaves += 1
            else:
                stack[n_stacked, 0] = graph.splits[node].no
                stack[n_stacked + 1, 0] = graph.splits[node].yes
                n_stacked += 2
        sort_together(risks, leaves, n_leaves)
        missed = cutoffs[tree] = 0.0
        for place in range(n_leaves):
            missed += graph.sums[leaves[place], WEIGHT, graph.criterion.event]
            margin = min((place + 1) * allowance.leaf_margin, allowance.max_margin)
            if missed + margin > allowance.misses:
                cutoffs[tree] = risks[place]
                break
        start = trees.ends[tree]
