"""The figures of registered trees, as sums over their leaves."""

from typing import NamedTuple

from mctree.learner.kernels.arrays import (
    BELOW,
    HELD_OUT_WEIGHT,
    LEAF,
    MASS,
    ROOT,
    WEIGHT,
    Flags,
    Floats,
    FoundTrees,
    Graph,
    Ints,
    Record,
    Records,
    record,
)
from mctree.learner.kernels.compiler import inlined, kernel
from mctree.learner.kernels.criterion import loss_if_merged
from mctree.learner.kernels.output.metrics import (
    ACTUAL,
    N_TALLIES,
    RIGHT,
    add_leaf,
    clear,
    summarise,
)
from mctree.learner.kernels.output.parts import NO, ROOT_BRANCH, ROOT_PART, YES, Parts
from mctree.learner.kernels.references import by_reference

# The first three are `ROW_SETS`. LEARNED is the mass that the search sees, made rows included.
TRAIN, VALIDATION, TESTED, LEARNED = range(4)
N_SETS = 4

SUMMARY = record(n_leaves="i8", depth="i8", loss="f8", max_cost="f8", total_cost="f8")


@by_reference
class Measures(NamedTuple):
    summaries: Records  # [tree] of SUMMARY
    metrics: Floats  # [tree, N_SETS, metric]; NaN for a set without rows
    recall: Floats  # [tree, class], on validation rows if there are any; NaN of no rows
    learned: Floats  # [tree, N_TALLIES, class]: the tally of the LEARNED set
    features: Flags  # [tree, feature]


@kernel
def measure(
    graph: Graph, parts: Parts, trees: FoundTrees, costs: Floats, tallies: Floats, out: Measures
) -> None:
    stack, start = parts.stack, 0
    has_validation = graph.regions[ROOT].n_rows > graph.regions[ROOT].n_learned
    for tree in range(trees.written[0].trees):
        summary, nodes = out.summaries[tree], trees.nodes[start : trees.ends[tree]]
        for row_set in range(N_SETS):
            clear(tallies[row_set])
        stack[0], n_stacked = ROOT_BRANCH, 1
        for node in nodes:
            n_stacked -= 1
            parts.branches[stack[n_stacked]].is_leaf = node == LEAF
            if node == LEAF:
                _add_leaf(graph, parts, stack[n_stacked], costs, tallies, summary)
                continue
            out.features[tree, parts.records[node].test.feature] = True
            summary.depth = max(summary.depth, parts.records[node].depth)
            stack[n_stacked], stack[n_stacked + 1] = 2 * node + NO, 2 * node + YES
            n_stacked += 2
        if graph.criterion.labels_matter and graph.criterion.gini_share > 0:
            summary.loss += _idle_gain(graph, parts, nodes)
        for row_set in range(N_SETS):
            summarise(tallies[row_set], out.metrics[tree, row_set])
        tally = tallies[VALIDATION if has_validation else TRAIN]
        for c in range(len(costs)):
            out.recall[tree, c] = tally[RIGHT, c] / tally[ACTUAL, c]
            for kind in range(N_TALLIES):
                out.learned[tree, kind, c] = tallies[LEARNED, kind, c]
        start = trees.ends[tree]


@inlined
def _add_leaf(
    graph: Graph, parts: Parts, branch: int, costs: Floats, tallies: Floats, summary: Record
) -> None:
    leaf = parts.branches[branch]
    sums, test_sums = graph.sums[leaf.region], parts.test_sums[branch]
    summary.n_leaves += 1
    summary.loss += graph.regions[leaf.region].loss
    summary.max_cost = max(summary.max_cost, leaf.paid)
    for c in range(len(costs)):
        summary.total_cost += leaf.paid * sums[WEIGHT, c]
    add_leaf(tallies[TRAIN], sums[WEIGHT], leaf.label, costs)
    add_leaf(tallies[VALIDATION], sums[HELD_OUT_WEIGHT], leaf.label, costs)
    add_leaf(tallies[TESTED], test_sums[min(WEIGHT, len(test_sums) - 1)], leaf.label, costs)
    add_leaf(tallies[LEARNED], sums[MASS], leaf.label, costs)


@inlined
def _idle_gain(graph: Graph, parts: Parts, nodes: Ints) -> float:
    """The loss saved by splits that change no label, which the tree is not credited with.

    Such as: `x < 1` is A, or else `x < 2` is A too, where one test would do.
    """
    gain, branches = 0.0, parts.branches
    for node in nodes:
        if node == LEAF:
            continue
        beside_parent = parts.records[node].parent_branch ^ 1
        for branch in range(2 * node, 2 * node + 2):
            if _could_merge(graph, parts, branch, beside_parent):
                one, other = branches[branch].region, branches[beside_parent].region
                gain += loss_if_merged(graph.criterion, graph.sums[one], graph.sums[other])
    return gain


@inlined
def _could_merge(graph: Graph, parts: Parts, one: int, other: int) -> bool:
    lower, upper = parts.records[one // 2].test, parts.records[other // 2].test
    are_neighbours = lower.op == BELOW and upper.op == BELOW and one % 2 == other % 2
    return bool(
        other // 2 != ROOT_PART
        and lower.feature == upper.feature
        and parts.branches[one].label == parts.branches[other].label
        and (are_neighbours or graph.table.columns[lower.feature].is_categorical)
        and parts.branches[one].is_leaf
        and parts.branches[other].is_leaf
    )
