"""From a search's trees to stored ones.

A *part* is a split reached by one path, with the labels of its sides. Two paths to the same
training rows can route test rows differently, so test rows are counted by part. A *branch* is one
side of a part, numbered 2 * part + side.
"""

import math
from typing import NamedTuple

from mctree.learner.kernels.arrays import (
    LEAF,
    NONE,
    ROOT,
    ROWS,
    SQUARED_WEIGHT,
    TEST,
    WEIGHT,
    BinnedTable,
    Flags,
    Floats,
    FoundTrees,
    Graph,
    Ints,
    Record,
    Records,
    RowNumbers,
    record,
)
from mctree.learner.kernels.compiler import inner, kernel
from mctree.learner.kernels.graph.rows import answer, partition
from mctree.learner.kernels.primitives import EMPTY, KEY, VALUE, find_slot, mix
from mctree.learner.kernels.references import by_reference

YES, NO = range(2)
ROOT_PART = 0  # no split: its yes side is the root
ROOT_BRANCH = 2 * ROOT_PART + YES

PART = record(test=TEST, parent_branch="i8", depth="i8")
BRANCH = record(
    region="i8",  # in the graph whose trees were registered last
    label="i8",
    paid="f8",
    is_leaf="?",  # in the tree at hand
)
LEVEL = record(part="i8", start="i8", middle="i8", end="i8")


@by_reference
class Parts(NamedTuple):
    n_parts: Ints  # one number
    records: Records  # of PART
    branches: Records
    test_sums: Floats  # [branch, (ROWS, WEIGHT, SQUARED_WEIGHT), class]; ROWS alone if unweighted
    part_index: Ints
    tree_index: Ints
    stack: Ints


@kernel
def register(graph: Graph, trees: FoundTrees, cutoffs: Floats, parts: Parts) -> None:
    """Rewrite the trees in terms of parts, adding the new parts and dropping trees seen before.

    A tree whose cut-off is not NaN is labelled by it.
    """
    written, stack = trees.written[0], parts.stack
    root = parts.branches[ROOT_BRANCH]
    # A single leaf meets a floor on recall only as the event.
    root.label = graph.regions[ROOT].label if math.isnan(cutoffs[0]) else graph.criterion.event
    n_kept = kept_nodes = start = 0
    for tree in range(written.trees):
        end, key = trees.ends[tree], 1
        stack[0], n_stacked = ROOT_BRANCH, 1
        for place in range(end - start):
            node = trees.nodes[start + place]
            n_stacked -= 1
            if node != LEAF:
                node = _find_or_add(
                    graph, graph.splits[node], cutoffs[tree], parts, stack[n_stacked]
                )
                key += mix(node)
                stack[n_stacked], stack[n_stacked + 1] = 2 * node + NO, 2 * node + YES
                n_stacked += 2
            trees.nodes[kept_nodes + place] = node
        slot = find_slot(parts.tree_index, key)
        if parts.tree_index[slot, KEY] == EMPTY:
            parts.tree_index[slot, KEY] = key
            kept_nodes += end - start
            trees.ends[n_kept] = kept_nodes
            n_kept += 1
        start = end
    written.trees, written.nodes = n_kept, kept_nodes


@inner
def _find_or_add(graph: Graph, split: Record, cutoff: float, parts: Parts, branch: int) -> int:
    feature, records = split.test.feature, parts.records
    labels = label_at(graph, split.yes, cutoff), label_at(graph, split.no, cutoff)
    key = mix(mix(mix(branch) + feature) + graph.regions[split.yes].rows_key)
    key = mix(mix(key + labels[YES]) + labels[NO])
    slot = find_slot(parts.part_index, key)
    if parts.part_index[slot, KEY] == EMPTY:
        number = parts.n_parts[0]
        parts.n_parts[0] += 1
        parts.part_index[slot, KEY], parts.part_index[slot, VALUE] = key, number
        part = records[number]
        part.test, part.parent_branch = split.test, branch
        part.depth = records[branch // 2].depth + 1
        cost, above = graph.table.columns[feature].cost, branch // 2
        while cost > 0 and above != ROOT_PART:
            if records[above].test.feature == feature:
                cost = 0.0
            above = records[above].parent_branch // 2
        for side in range(2):
            new = parts.branches[2 * number + side]
            new.paid = parts.branches[branch].paid + cost
            new.label = labels[side]
    number = parts.part_index[slot, VALUE]
    parts.branches[2 * number + YES].region = split.yes
    parts.branches[2 * number + NO].region = split.no
    return int(number)


@inner
def label_at(graph: Graph, number: int, cutoff: float) -> int:
    region, event = graph.regions[number], graph.criterion.event
    if math.isnan(cutoff):
        return int(region.label)
    if region.level >= cutoff:
        return event
    weights, likeliest = graph.sums[number, WEIGHT], int(event == 0)
    for c in range(len(weights)):
        if c != event and weights[c] > weights[likeliest]:
            likeliest = c
    return likeliest


@kernel
def count_test_rows(
    parts: Parts,
    first_part: int,
    table: BinnedTable,
    rows: RowNumbers,
    spare: RowNumbers,
    answers: Flags,
    levels: Records,
) -> None:
    """Count the test rows of the parts from `first_part` on.

    `rows` is partitioned in place along one path at a time, which `levels` describes. Parts come
    in preorder, so most of each path is the one before it.
    """
    chain = parts.stack
    levels[0].part, levels[0].middle, levels[0].end = ROOT_PART, len(rows), len(rows)
    levels[1].part = NONE
    for number in range(first_part, parts.n_parts[0]):
        depth, above = parts.records[number].depth, number
        for level in range(depth, 0, -1):
            chain[level] = above
            above = parts.records[above].parent_branch // 2
        for level in range(1, depth + 1):
            here, outer, part = levels[level], levels[level - 1], parts.records[chain[level]]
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
        for i in range(here.start, here.end):
            branch, label = 2 * number + (i >= here.middle), table.statistics[rows[i]].first
            parts.test_sums[branch, ROWS, label] += 1.0
            if len(table.weights):
                parts.test_sums[branch, WEIGHT, label] += table.weights[rows[i], 0]
                parts.test_sums[branch, SQUARED_WEIGHT, label] += table.weights[rows[i], 1]
