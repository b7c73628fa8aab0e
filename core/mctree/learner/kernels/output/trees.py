"""Writing the trees that a graph holds, each as its splits in preorder."""

from mctree.learner.kernels.arrays import LEAF, ROOT, FoundTrees, Graph
from mctree.learner.kernels.compiler import as_int, inner, kernel
from mctree.learner.kernels.graph.fronts import best_size, is_pointless


@inner
def write_node(trees: FoundTrees, node: int) -> None:
    written = trees.written[0]
    trees.nodes[written.nodes] = node
    written.nodes += 1


@inner
def end_tree(trees: FoundTrees) -> None:
    """Make a tree of the nodes written since the last one, if there are any."""
    written = trees.written[0]
    if written.nodes > _open_tree_start(trees):
        trees.ends[written.trees] = written.nodes
        written.trees += 1


@inner
def _open_tree_start(trees: FoundTrees) -> int:
    n_trees = trees.written[0].trees
    return int(trees.ends[n_trees - 1]) if n_trees > 0 else 0


@inner
def write_subtree(graph: Graph, number: int, n_leaves: int, trees: FoundTrees) -> None:
    """Append the region's best tree of exactly `n_leaves`, with no pointless split in the whole."""
    stack, written = graph.scratch.stack, trees.written[0]
    start = _open_tree_start(trees)
    stack[0, 0], stack[0, 1], n_stacked = number, n_leaves, 1
    while n_stacked > 0:
        n_stacked -= 1
        region, size = graph.regions[stack[n_stacked, 0]], stack[n_stacked, 1]
        entry = graph.fronts[region.front_at + size - 1]
        if size > 1:
            split = graph.splits[entry.split]
            stack[n_stacked, 0], stack[n_stacked, 1] = split.no, size - entry.yes_leaves
            stack[n_stacked + 1, 0], stack[n_stacked + 1, 1] = split.yes, entry.yes_leaves
            n_stacked += 2
        while (
            size == 1
            and written.nodes >= start + 2
            and trees.nodes[written.nodes - 1] == LEAF
            and trees.nodes[written.nodes - 2] != LEAF
            and is_pointless(graph, graph.splits[trees.nodes[written.nodes - 2]])
        ):
            written.nodes -= 2
        write_node(trees, entry.split if size > 1 else LEAF)


@kernel
def write_best(graph: Graph, n_leaves: int, trees: FoundTrees) -> None:
    """Write the best whole tree of exactly `n_leaves`."""
    write_subtree(graph, as_int(ROOT), n_leaves, trees)
    end_tree(trees)


@inner
def write_within(graph: Graph, number: int, budget: int, trees: FoundTrees) -> None:
    """Append the region's best tree of at most `budget` leaves."""
    write_subtree(graph, number, best_size(graph.fronts, graph.regions[number], budget), trees)
