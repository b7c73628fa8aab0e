"""Splits that change no label: `x < 1` is A, or else `x < 2` is A too, where one test would do."""

from mctree.learner.kernels.compiler import inlined, kernel
from mctree.learner.kernels.layout import BELOW, LEAF, Graph, Records, Trees
from mctree.learner.kernels.parts import OTHER, ROOT_PART, TRAIN, Book


@kernel
def charge_idle_splits(graph: Graph, book: Book, trees: Trees, summaries: Records) -> None:
    """Give back to each tree's loss the purity that such splits gain, so that none pays its way."""
    start = 0
    for tree in range(trees.written[0].trees):
        nodes = trees.nodes[start : trees.ends[tree]]
        for node in nodes:
            if node != LEAF:  # parents come first, so this is put right by any child
                book.branches[2 * node].is_leaf = book.branches[2 * node + 1].is_leaf = True
                book.branches[book.parts[node].parent_branch].is_leaf = False
        for node in nodes:
            if node != LEAF:
                uncle = book.parts[node].parent_branch ^ 1
                for branch in range(2 * node, 2 * node + 2):
                    if _could_merge(graph, book, branch, uncle):
                        summaries[tree].loss += _purity_gained(graph, book, branch, uncle)
        start = trees.ends[tree]


@inlined
def _could_merge(graph: Graph, book: Book, branch: int, uncle: int) -> bool:
    lower, upper = book.parts[branch // 2].test, book.parts[uncle // 2].test
    are_neighbours = lower.op == BELOW and upper.op == BELOW and branch % 2 == uncle % 2
    return bool(
        uncle // 2 != ROOT_PART
        and lower.feature == upper.feature
        and book.branches[branch].label == book.branches[uncle].label
        and (are_neighbours or graph.table.columns[lower.feature].is_categorical)
        and book.branches[branch].is_leaf
        and book.branches[uncle].is_leaf
    )


@inlined
def _purity_gained(graph: Graph, book: Book, one: int, other: int) -> float:
    rules, counts = graph.rules, book.counts
    total_a = total_b = 1e-12
    squares_a = squares_b = squares_both = 0.0
    for c in range(len(rules.costs)):
        real = rules.real_mass * rules.class_weights[c]
        taught = rules.taught_mass * rules.class_weights[c]
        a = real * counts[one, TRAIN, c] + taught * counts[one, OTHER, c]
        b = real * counts[other, TRAIN, c] + taught * counts[other, OTHER, c]
        total_a, total_b = total_a + a, total_b + b
        squares_a, squares_b = squares_a + a * a, squares_b + b * b
        squares_both += (a + b) ** 2
    apart = squares_a / total_a + squares_b / total_b
    return float(rules.gini_share * (apart - squares_both / (total_a + total_b)))
