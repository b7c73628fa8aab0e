"""A second kind of move: choose anew the test at one node of a best tree, keeping all below it.

Ranking by purity judges a test by its two sides alone. Here a test is judged by the subtrees that
its rows then meet, which finds thresholds and features that pay only further down.
"""

import math
from typing import NamedTuple

import numpy as np

from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    GAP_BIN,
    NONE,
    ROOT,
    Floats,
    Graph,
    Ints,
    Record,
    Records,
    record,
)
from mctree.learner.kernels.compiler import as_int, inlined, inner
from mctree.learner.kernels.criterion import marginal_losses
from mctree.learner.kernels.graph.fronts import back_up
from mctree.learner.kernels.graph.regions import expand
from mctree.learner.kernels.graph.rows import is_member, locate, set_member
from mctree.learner.kernels.primitives import draw, sort_together
from mctree.learner.kernels.references import by_reference
from mctree.learner.kernels.splits.ranking import draft_split, may_test

_NO_GAIN = 1e-9

# A node of a tree laid out breadth first. Its no child follows its yes child.
PLANNED = record(region="i8", n_leaves="i8", split="i8", yes="i8", new_region="i8")


@by_reference
class RefitScratch(NamedTuple):
    plan: Records  # of PLANNED
    leaf_losses: Floats  # [planned node, class]: of one unit of mass
    row_extra: Floats  # [row of the region]: loss in the yes subtree less that in the no subtree
    bin_extra: Floats  # the same, summed by bin


@inlined
def refit(graph: Graph, scratch: RefitScratch, n_leaves: int, random: Ints) -> bool:
    """Refit a random node of the best tree of that size. False if all of them have been."""
    number, size, n_untried = as_int(NONE), as_int(0), 0
    for node in scratch.plan[: _lay_out(graph, scratch.plan, as_int(ROOT), n_leaves)]:
        region = graph.regions[node.region]
        entry = graph.fronts[region.front_at + node.n_leaves - 1]
        if node.split != NONE and region.min_leaves == 1 and not entry.is_refitted:
            n_untried += 1
            if draw(random) * n_untried < 1:
                number, size = node.region, node.n_leaves
    if number == NONE:
        return False
    graph.fronts[graph.regions[number].front_at + size - 1].is_refitted = True
    n_planned = _lay_out(graph, scratch.plan, number, size)
    for place in range(n_planned):
        if scratch.plan[place].split == NONE:
            leaf = scratch.plan[place].region
            losses = scratch.leaf_losses[place]
            marginal_losses(graph.criterion, graph.sums[leaf], graph.regions[leaf], losses)
    present = _weigh_bins(graph, scratch)
    best, least = as_int(NONE), math.inf
    split_number = draft_split(graph, number)
    split = graph.splits[split_number]
    for feature in range(len(graph.table.columns)):
        if may_test(graph, number, feature):
            loss = _cut(graph, scratch.bin_extra, feature, split)
            if loss < least:
                best, least = feature, loss
    if best == NONE:
        return True
    _cut(graph, scratch.bin_extra, best, split)
    if split.test.op == BELOW:
        least -= _sharpen(graph, scratch.row_extra, split)
    if least < present - _NO_GAIN:
        _graft(graph, scratch.plan[:n_planned], split_number)
    return True


@inner
def _lay_out(graph: Graph, plan: Records, number: int, n_leaves: int) -> int:
    """Plan the region's best tree of that size, and make it the way back up from its regions."""
    plan[0].region, plan[0].n_leaves = number, n_leaves
    n_planned = 1
    for node in plan[: 2 * n_leaves - 1]:
        entry = graph.fronts[graph.regions[node.region].front_at + node.n_leaves - 1]
        node.split, node.yes, node.new_region = entry.split, n_planned, NONE
        if node.split != NONE:
            split, yes, no = graph.splits[node.split], plan[n_planned], plan[n_planned + 1]
            yes.region, yes.n_leaves = split.yes, entry.yes_leaves
            no.region, no.n_leaves = split.no, node.n_leaves - entry.yes_leaves
            graph.regions[split.yes].made_by = graph.regions[split.no].made_by = node.split
            n_planned += 2
    return n_planned


@inner
def _weigh_bins(graph: Graph, scratch: RefitScratch) -> float:
    """Fill in the extra losses, and return their sum over the rows that now answer yes."""
    table, top = graph.table, scratch.plan[0]
    region, bin_extra = graph.regions[top.region], scratch.bin_extra
    rows = graph.scratch.arena[locate(graph, top.region) :]
    for cell in range(len(bin_extra)):
        bin_extra[cell] = 0.0
    present = 0.0
    for i in range(region.n_learned):
        row, statistics = rows[i], table.statistics[rows[i]]
        extra = 0.0
        for side in range(2):
            place = top.yes + side
            while scratch.plan[place].split != NONE:
                node = scratch.plan[place]
                place = node.yes + 1 - _says_yes(graph, graph.splits[node.split].test, row)
            loss = statistics.first_mass * scratch.leaf_losses[place, statistics.first]
            loss += statistics.second_mass * scratch.leaf_losses[place, statistics.second]
            extra += loss * (1 - 2 * side)
        present += extra * _says_yes(graph, graph.splits[top.split].test, row)
        scratch.row_extra[i], bins = extra, table.bins[row]
        for feature in range(len(bins)):
            bin_extra[np.uint64(table.columns[feature].first_bin + bins[feature])] += extra
    graph.used[0].work += region.n_learned * (len(table.columns) + 50)
    return present


@inner
def _says_yes(graph: Graph, test: Record, row: int) -> bool:
    if test.op == AMONG:
        return is_member(test, graph.table.bins[row, test.feature])
    value = graph.table.values[test.feature, row]
    is_below = (test.op == BELOW) & (value < test.threshold)
    return bool(is_below | (test.gaps_yes & math.isnan(value)))


@inner
def _cut(graph: Graph, bin_extra: Floats, feature: int, split: Record) -> float:
    """Draft the feature's test of least extra loss, and return that loss."""
    column, test = graph.table.columns[feature], split.test
    extra = bin_extra[column.first_bin : column.first_bin + column.n_bins]
    test.feature, split.is_flipped = feature, False
    for word in range(len(test.members)):
        test.members[word] = 0
    if column.is_categorical:
        test.op, least = AMONG, 0.0
        for bin_number in range(len(extra)):
            set_member(test, bin_number, extra[bin_number] < 0)
            least += min(extra[bin_number], 0.0)
        return float(least)
    test.op, least, total, below = BELOW, math.inf, 0.0, 0.0
    for bin_number in range(GAP_BIN + 1, len(extra)):
        total += extra[bin_number]
    for bin_number in range(GAP_BIN + 1, len(extra) - 1):
        below += extra[bin_number]
        if min(below, total - below) < least:
            least, split.is_flipped = min(below, total - below), total - below < below
            split.cut = column.first_bin + bin_number
            test.threshold = graph.table.bin_low[split.cut + 1]
    test.gaps_yes = (extra[GAP_BIN] < 0) != split.is_flipped
    return float(least + min(extra[GAP_BIN], 0.0))


@inner
def _sharpen(graph: Graph, row_extra: Floats, split: Record) -> float:
    """Move the cut among the exact values of the two bins beside it, and return the loss saved."""
    table, scratch, test = graph.table, graph.scratch, split.test
    low, high = table.bin_low[split.cut], table.bin_high[split.cut + 1]
    if low == table.bin_high[split.cut] and high == test.threshold:
        return 0.0
    rows, n_inside = scratch.arena[locate(graph, split.region) :], 0
    for i in range(graph.regions[split.region].n_learned):
        value = table.values[test.feature, rows[i]]
        if (value >= low) & (value <= high):
            scratch.keys[n_inside], scratch.order[n_inside] = value, i
            n_inside += 1
    sort_together(scratch.keys, scratch.order, n_inside)
    drafted, below, at_draft, least = test.threshold, 0.0, 0.0, math.inf
    for place in range(n_inside):
        if below < least and (place == 0 or scratch.keys[place - 1] < scratch.keys[place]):
            least, test.threshold = below, scratch.keys[place]
        below += row_extra[scratch.order[place]] * (-1 if split.is_flipped else 1)
        at_draft = below if scratch.keys[place] < drafted else at_draft
    if at_draft <= least:
        test.threshold = drafted
    return max(at_draft - least, 0.0)


@inlined
def _graft(graph: Graph, plan: Records, top_split: int) -> None:
    """Expand the new test, repeat the planned tests below it where they apply, and back up."""
    grown, n_grown = graph.scratch.grown, 0
    plan[0].new_region = plan[0].region
    for place in range(len(plan)):
        node = plan[place]
        if node.split == NONE or node.new_region == NONE:
            continue
        number, old = top_split, graph.splits[node.split]
        if place > 0:
            number = draft_split(graph, node.new_region)
            graph.splits[number].test = old.test
        split = graph.splits[number]
        if (
            not graph.regions[node.new_region].is_terminal
            and may_test(graph, node.new_region, split.test.feature)
            and expand(graph, number)
        ):
            plan[node.yes + split.is_flipped].new_region = split.yes
            plan[node.yes + 1 - split.is_flipped].new_region = split.no
            grown[n_grown] = number
            n_grown += 1
        elif place > 0:
            no_is_larger = graph.regions[old.no].n_real > graph.regions[old.yes].n_real
            plan[node.yes + no_is_larger].new_region = node.new_region
    for place in range(n_grown - 1, -1, -1):
        back_up(graph, grown[place])
    above = graph.regions[plan[0].region].made_by
    while above != NONE:
        back_up(graph, above)
        above = graph.regions[graph.splits[above].region].made_by
