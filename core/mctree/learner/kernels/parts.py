"""From a search's trees to stored ones.

A *part* is a split reached by one path. Two paths to the same training rows can route test rows
differently, so test rows are counted by part, and a tree's metrics are sums over its parts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.learner.kernels.compiler import as_int, inner, kernel
from mctree.learner.kernels.layout import (
    LEAF,
    NONE,
    ROOT,
    TEST,
    Floats,
    Graph,
    Ints,
    Records,
    RowNumbers,
    Table,
    Trees,
)
from mctree.learner.kernels.primitives import EMPTY, KEY, VALUE, find_slot, mix
from mctree.learner.kernels.rows import answer, partition
from mctree.learner.kernels.scores import ACTUAL, RIGHT, add_leaf, clear, summarise

YES, NO = range(2)
TRAIN, OTHER, TESTED = range(3)  # OTHER: validation rows, or the teacher's units
ROOT_PART = 0  # no split: its yes side is the root

# A *branch* is one side of a part, numbered 2 * part + side.
PART = np.dtype([("test", TEST), ("parent_branch", "i8"), ("depth", "i8")], align=True)
BRANCH = np.dtype(
    [("label", "i8"), ("loss", "f8"), ("paid", "f8"), ("is_leaf", "?")],  # in the tree at hand
    align=True,
)
SUMMARY = np.dtype(
    [("n_leaves", "i8"), ("depth", "i8"), ("loss", "f8"), ("max_cost", "f8"), ("total_cost", "f8")]
)
LEVEL = np.dtype([("part", "i8"), ("start", "i8"), ("middle", "i8"), ("end", "i8")])


class Book(NamedTuple):
    n_parts: Ints  # one number
    parts: Records
    branches: Records
    counts: NDArray[np.int32]  # [branch, row set, class]
    part_index: Ints
    tree_index: Ints
    stack: Ints


class Measures(NamedTuple):
    summaries: Records  # [tree] of SUMMARY
    metrics: Floats  # [tree, row set, metric]
    recall: Floats  # [tree, class]
    features: NDArray[np.bool_]  # [tree, feature]


@kernel
def register(graph: Graph, trees: Trees, book: Book) -> None:
    """Rewrite the trees in terms of parts, adding the new parts and dropping trees seen before."""
    written, stack = trees.written[0], book.stack
    if book.n_parts[0] == 0:
        book.parts[ROOT_PART].parent_branch = NONE
        _copy_region(graph, as_int(ROOT), book, book.n_parts[0])
        book.n_parts[0] = 1
    n_kept = kept_nodes = start = 0
    for tree in range(written.trees):
        end, key = trees.ends[tree], 1
        stack[0], n_stacked = 2 * ROOT_PART + YES, 1
        for place in range(end - start):
            node = trees.nodes[start + place]
            n_stacked -= 1
            if node != LEAF:
                node = _find_or_add(graph, node, book, stack[n_stacked])
                key += mix(node)
                stack[n_stacked], stack[n_stacked + 1] = 2 * node + NO, 2 * node + YES
                n_stacked += 2
            trees.nodes[kept_nodes + place] = node
        slot = find_slot(book.tree_index, key)
        if book.tree_index[slot, KEY] == EMPTY:
            book.tree_index[slot, KEY] = key
            kept_nodes += end - start
            trees.ends[n_kept] = kept_nodes
            n_kept += 1
        start = end
    written.trees, written.nodes = n_kept, kept_nodes


@inner
def _find_or_add(graph: Graph, split_number: int, book: Book, branch: int) -> int:
    split = graph.splits[split_number]
    feature = split.test.feature
    key = mix(mix(mix(branch) + feature) + graph.regions[split.yes].rows_key)
    slot = find_slot(book.part_index, key)
    if book.part_index[slot, KEY] == EMPTY:
        number = book.n_parts[0]
        book.n_parts[0] += 1
        book.part_index[slot, KEY], book.part_index[slot, VALUE] = key, number
        part = book.parts[number]
        part.test, part.parent_branch = split.test, branch
        part.depth = book.parts[branch // 2].depth + 1
        cost, above = graph.table.columns[feature].cost, branch // 2
        while cost > 0 and above != ROOT_PART:
            if book.parts[above].test.feature == feature:
                cost = 0.0
            above = book.parts[above].parent_branch // 2
        for side in range(2):
            _copy_region(graph, split.no if side == NO else split.yes, book, 2 * number + side)
            book.branches[2 * number + side].paid = book.branches[branch].paid + cost
    return int(book.part_index[slot, VALUE])


@inner
def _copy_region(graph: Graph, number: int, book: Book, branch: int) -> None:
    book.branches[branch].label = graph.regions[number].label
    book.branches[branch].loss = graph.regions[number].loss
    n_classes = book.counts.shape[2]
    for c in range(n_classes):
        book.counts[branch, TRAIN, c] = graph.sums[number, c]
        book.counts[branch, OTHER, c] = graph.sums[number, n_classes + c]


@kernel
def count_test_rows(
    book: Book,
    first_part: int,
    table: Table,
    rows: RowNumbers,
    spare: RowNumbers,
    answers: NDArray[np.bool_],
    levels: Records,
) -> None:
    """Count the test rows of the parts from `first_part` on.

    `rows` is partitioned in place along one path at a time, which `levels` describes. Parts come
    in preorder, so most of each path is the one before it.
    """
    chain = book.stack
    levels[0].part, levels[0].middle = ROOT_PART, len(rows)
    levels[1].part = NONE
    for number in range(first_part, book.n_parts[0]):
        depth, above = book.parts[number].depth, number
        for level in range(depth, 0, -1):
            chain[level] = above
            above = book.parts[above].parent_branch // 2
        for level in range(1, depth + 1):
            here, outer, part = levels[level], levels[level - 1], book.parts[chain[level]]
            if here.part != chain[level]:
                is_yes = part.parent_branch % 2 == YES
                here.start = outer.start if is_yes else outer.middle
                here.end = outer.middle if is_yes else outer.end
                inside = rows[here.start : here.end]
                n_yes = answer(table, part.test, inside, answers)
                partition(inside, answers, n_yes, spare)
                for i in range(len(inside)):
                    inside[i] = spare[i]
                here.part, here.middle = chain[level], here.start + n_yes
                levels[level + 1].part = NONE
        here = levels[depth]
        for i in range(here.start, here.middle):
            book.counts[2 * number + YES, TESTED, table.shares[rows[i]].first] += 1
        for i in range(here.middle, here.end):
            book.counts[2 * number + NO, TESTED, table.shares[rows[i]].first] += 1


@kernel
def measure(
    book: Book, trees: Trees, costs: Floats, recall_set: int, tallies: Floats, out: Measures
) -> None:
    stack, start = book.stack, 0
    for tree in range(trees.written[0].trees):
        summary = out.summaries[tree]
        for row_set in range(len(tallies)):
            clear(tallies[row_set])
        stack[0], n_stacked = 2 * ROOT_PART + YES, 1
        for place in range(start, trees.ends[tree]):
            node = trees.nodes[place]
            n_stacked -= 1
            if node != LEAF:
                out.features[tree, book.parts[node].test.feature] = True
                summary.depth = max(summary.depth, book.parts[node].depth)
                stack[n_stacked], stack[n_stacked + 1] = 2 * node + NO, 2 * node + YES
                n_stacked += 2
                continue
            leaf, counts = book.branches[stack[n_stacked]], book.counts[stack[n_stacked]]
            summary.n_leaves += 1
            summary.loss += leaf.loss
            summary.max_cost = max(summary.max_cost, leaf.paid)
            for c in range(len(costs)):
                summary.total_cost += leaf.paid * counts[TRAIN, c]
            for row_set in range(len(tallies)):
                add_leaf(tallies[row_set], counts[row_set], leaf.label, costs)
        start = trees.ends[tree]
        for row_set in range(len(tallies)):
            summarise(tallies[row_set], out.metrics[tree, row_set])
        for c in range(len(costs)):
            tally = tallies[recall_set]
            out.recall[tree, c] = tally[RIGHT, c] / max(tally[ACTUAL, c], 1.0)
