"""Whether a whole tree obeys the features' monotone directions.

Two leaves must be in order if a record can move from one to the other by a monotone feature alone.
They are then on the two sides of a test of that feature, and overlap in every other feature.
"""

import math

from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    GAP_BIN,
    IS_GAP,
    LEAF,
    N_BINS,
    NONE,
    ROOT,
    Graph,
    Ints,
    Record,
    Records,
    record,
)
from mctree.learner.kernels.compiler import as_int, inner

_WORDS = N_BINS // 64

# A node of a tree in preorder, so its yes child comes next.
NODE = record(
    region="i8",
    split="i8",
    parent="i8",
    no="i8",
    n_leaves="i8",
    loss="f8",  # of its leaves
    least_level="f8",
    most_level="f8",
    n_events="i8",  # leaves labelled as the event
    # The values that reach it, of the feature that its parent tests.
    feature="i8",
    low="f8",
    high="f8",
    members=("i8", (_WORDS,)),
    gaps="?",
)


@inner
def lay_out(graph: Graph, splits: Ints, nodes: Records) -> None:
    """Describe the nodes of the tree that has these splits in preorder."""
    for place in range(len(splits) - 1, -1, -1):
        node = nodes[place]
        node.split, node.n_leaves = splits[place], 1
        if node.split != LEAF:
            node.no = place + 2 * nodes[place + 1].n_leaves
            node.n_leaves = nodes[place + 1].n_leaves + nodes[node.no].n_leaves
    nodes[0].region, nodes[0].parent, nodes[0].feature = ROOT, NONE, NONE
    for place in range(len(splits)):
        if splits[place] != LEAF:
            _narrow(graph.splits[splits[place]], nodes, place)
    for place in range(len(splits) - 1, -1, -1):
        node, region = nodes[place], graph.regions[nodes[place].region]
        if node.split == LEAF:
            node.loss, node.least_level, node.most_level = region.loss, region.level, region.level
            node.n_events = region.label == graph.criterion.event
        else:
            yes, no = nodes[place + 1], nodes[node.no]
            node.loss, node.n_events = yes.loss + no.loss, yes.n_events + no.n_events
            node.least_level = min(yes.least_level, no.least_level)
            node.most_level = max(yes.most_level, no.most_level)
    graph.used[0].work += 30 * len(splits)


@inner
def _narrow(split: Record, nodes: Records, place: int) -> None:
    test, above = split.test, _last_tested(nodes, place, split.test.feature)
    for is_yes in (True, False):
        child = nodes[place + 1 if is_yes else nodes[place].no]
        child.region, child.parent = split.yes if is_yes else split.no, place
        child.feature, child.gaps = test.feature, test.gaps_yes == is_yes
        child.low, child.high = -math.inf, math.inf
        if test.op == BELOW and is_yes:
            child.high = test.threshold
        elif test.op == BELOW:
            child.low = test.threshold
        elif test.op == IS_GAP and is_yes:
            child.low = math.inf
        for word in range(_WORDS):
            listed = test.members[word] if is_yes else ~test.members[word]
            child.members[word] = listed if test.op == AMONG else -1
            if above != NONE:
                child.members[word] &= nodes[above].members[word]
        child.members[0] &= ~(1 << GAP_BIN)
        if above != NONE:
            child.low, child.high = (
                max(child.low, nodes[above].low),
                min(child.high, nodes[above].high),
            )
            child.gaps = child.gaps and nodes[above].gaps


@inner
def _last_tested(nodes: Records, place: int, feature: int) -> int:
    """The nearest node, from `place` upward, that says which values of the feature reach it."""
    while place != NONE and nodes[place].feature != feature:
        place = nodes[place].parent
    return place


@inner
def find_violation(graph: Graph, nodes: Records, pairs: Ints) -> tuple[int, int]:
    """Two leaves in the wrong order, or NONE twice. Lower nodes are searched first."""
    for place in range(2 * nodes[0].n_leaves - 2, -1, -1):
        if nodes[place].split == LEAF:
            continue
        safer, riskier = as_int(place + 1), nodes[place].no
        test = graph.splits[nodes[place].split].test
        column = graph.table.columns[test.feature]
        if column.direction == 0:
            continue
        is_yes_lower = True
        if test.op == AMONG:
            yes, no = _lowest_bin(nodes[safer]), _lowest_bin(nodes[riskier])
            if max(yes, no) >= column.n_bins:
                continue
            is_yes_lower = yes < no
        if is_yes_lower != (column.direction > 0):
            safer, riskier = riskier, safer
        safer, riskier = _misordered(graph, nodes, safer, riskier, pairs)
        if safer != NONE:
            return safer, riskier
    return NONE, NONE


@inner
def _lowest_bin(node: Record) -> int:
    lowest = 0
    while lowest < N_BINS and not (node.members[lowest >> 6] >> (lowest & 63)) & 1:
        lowest += 1
    return lowest


@inner
def _misordered(
    graph: Graph, nodes: Records, safer: int, riskier: int, pairs: Ints
) -> tuple[int, int]:
    """Descend two sibling subtrees together, through pairs that overlap and may be out of order."""
    feature = nodes[safer].feature
    pairs[0, 0], pairs[0, 1] = safer, riskier
    n_pairs = int(_overlap(nodes[safer], nodes[safer]) and _overlap(nodes[riskier], nodes[riskier]))
    while n_pairs > 0:
        n_pairs -= 1
        safer, riskier = pairs[n_pairs, 0], pairs[n_pairs, 1]
        low, high = nodes[safer], nodes[riskier]
        if low.most_level <= high.least_level and (
            low.n_events == 0 or high.n_events == high.n_leaves
        ):
            continue
        if low.split == LEAF and high.split == LEAF:
            return safer, riskier
        side = int(low.n_leaves < high.n_leaves)
        opened, other = (riskier, safer) if side else (safer, riskier)
        for child in (opened + 1, nodes[opened].no):
            node = nodes[child]
            if node.feature == feature:
                may_meet = _overlap(node, node)  # a gap stands outside the order
            else:
                met = _last_tested(nodes, other, node.feature)
                against = nodes[child if met == NONE else met]
                may_meet = _overlap(node, against) or (node.gaps and against.gaps)
            pairs[n_pairs, side], pairs[n_pairs, 1 - side] = child, other
            n_pairs += may_meet
        graph.used[0].work += 30
    return NONE, NONE


@inner
def _overlap(one: Record, other: Record) -> bool:
    """Whether some value, not a gap, reaches both."""
    shared = 0
    for word in range(_WORDS):
        shared |= one.members[word] & other.members[word]
    return bool(shared != 0 and max(one.low, other.low) < min(one.high, other.high))
