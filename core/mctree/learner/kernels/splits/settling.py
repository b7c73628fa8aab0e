"""Turning a draft test into the exact one that is stored and served."""

import math

import numpy as np

from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    GAP_BIN,
    IS_GAP,
    N_BINS,
    Graph,
    Record,
    RowNumbers,
)
from mctree.learner.kernels.compiler import as_int, inlined, inner
from mctree.learner.kernels.criterion import purity
from mctree.learner.kernels.graph.rows import is_member, set_member
from mctree.learner.kernels.primitives import sort_together
from mctree.learner.kernels.splits.cuts import start_scan
from mctree.learner.kernels.splits.thresholds import threshold_between


@inlined
def settle(graph: Graph, split: Record, rows: RowNumbers) -> None:
    region = graph.regions[split.region]
    learned = rows[: region.n_learned]
    is_ordered = graph.table.columns[split.test.feature].is_ordered
    if is_ordered and split.test.op == AMONG:  # a settled test, repeated in another region
        split.test.op = BELOW
        if not is_member(split.test, as_int(GAP_BIN + 1)):
            _flip(split)
    if split.test.op == BELOW:
        if split.window_low < split.window_high:
            _sharpen(graph, split, learned)
        n_yes = _centre(graph, split, rows[: region.n_real])
        if is_ordered and split.test.op == BELOW:
            _list_levels(graph, split, 2 * n_yes > region.n_real)
    elif split.test.op == AMONG:
        _list_smaller_side(graph, split, learned, region.n_real)
    graph.used[0].work += 4 * len(learned)


@inner
def _sharpen(graph: Graph, split: Record, rows: RowNumbers) -> None:
    """Move the cut to the best place among the exact values of the two bins beside it."""
    scratch, test = graph.scratch, split.test
    values, n_real = graph.table.values[test.feature], graph.regions[split.region].n_real
    low, high, gaps_yes = split.window_low, split.window_high, test.gaps_yes
    start_scan(graph, split.region)
    n_inside = n_below = n_gaps = 0
    after = math.inf
    for i in range(len(rows)):
        value = values[np.uint32(rows[i])]
        is_gap, is_below = math.isnan(value), value < low
        if (value >= low) & (value <= high):
            scratch.keys[n_inside], scratch.order[n_inside] = value, i
            n_inside += 1
        after = min(after, value if value > high else math.inf)
        n_below += is_below & (i < n_real)
        n_gaps += is_gap & (i < n_real)
        _add_to_yes(graph, rows[i], 1.0 * (is_below | (is_gap & gaps_yes)))
    sort_together(scratch.keys, scratch.order, n_inside)
    scratch.keys[n_inside] = after
    least, best = graph.limits.min_leaf_rows, -math.inf
    for place in range(n_inside + 1):
        n_yes = n_below + n_gaps * gaps_yes
        is_boundary = place == 0 or scratch.keys[place - 1] < scratch.keys[place]
        if is_boundary and 0 < n_below < n_real - n_gaps and least <= n_yes <= n_real - least:
            gain = purity(graph.criterion, scratch.yes_mass, scratch.total_mass)
            if gain > best:
                best, test.threshold = gain, scratch.keys[place]
        if place < n_inside:
            i = scratch.order[place]
            n_below += i < n_real
            _add_to_yes(graph, rows[i], 1.0)


@inner
def _add_to_yes(graph: Graph, number: int, times: float) -> None:
    row, weights = graph.table.statistics[np.uint32(number)], graph.criterion.split_weights
    first, second = np.uint16(row.first), np.uint16(row.second)
    graph.scratch.yes_mass[first] += times * row.first_mass * weights[first]
    if row.second_mass > 0:
        graph.scratch.yes_mass[second] += times * row.second_mass * weights[second]


@inner
def _centre(graph: Graph, split: Record, real_rows: RowNumbers) -> int:
    """Put the threshold between the real values on either side of it; count the real yeses."""
    test = split.test
    values, threshold = graph.table.values[test.feature], test.threshold
    low, high = -math.inf, math.inf
    n_below = n_gaps = 0
    for i in range(len(real_rows)):
        value = values[np.uint32(real_rows[i])]
        low = max(low, value if value < threshold else -math.inf)
        high = min(high, value if value >= threshold else math.inf)
        n_below += value < threshold
        n_gaps += math.isnan(value)
    if n_below == 0 or n_below + n_gaps == len(real_rows):
        split.is_flipped ^= not test.gaps_yes
        test.op, test.gaps_yes = IS_GAP, True
        return n_gaps
    test.threshold = threshold_between(low, high, graph.table.columns[test.feature].is_date)
    if n_gaps == 0:
        test.gaps_yes = 2 * n_below > len(real_rows)
    return int(n_below + n_gaps * test.gaps_yes)


@inner
def _list_levels(graph: Graph, split: Record, lists_upper: bool) -> None:
    """List the levels on the smaller side of the threshold, which is kept for `settle`."""
    test, column = split.test, graph.table.columns[split.test.feature]
    test.op = AMONG
    if lists_upper:
        _flip(split)
    set_member(test, as_int(GAP_BIN), test.gaps_yes)
    for bin_number in range(GAP_BIN + 1, column.n_bins):
        is_below = graph.table.bin_low[column.first_bin + bin_number] < test.threshold
        set_member(test, bin_number, is_below != lists_upper)


@inner
def _flip(split: Record) -> None:
    split.is_flipped = not split.is_flipped
    split.test.gaps_yes = not split.test.gaps_yes


@inner
def _list_smaller_side(graph: Graph, split: Record, rows: RowNumbers, n_real: int) -> None:
    """List only categories that occur here, so that all others go with the majority."""
    test, real, seen = split.test, graph.scratch.bin_real, graph.scratch.filled_bins
    for bin_number in range(N_BINS):
        real[bin_number] = seen[bin_number] = 0
    for i in range(len(rows)):
        bin_number = graph.table.bins[rows[i], test.feature]
        real[bin_number] += i < n_real
        seen[bin_number] = 1
    seen[GAP_BIN] = real[GAP_BIN]
    n_bins, n_yes = graph.table.columns[test.feature].n_bins, 0
    for bin_number in range(n_bins):
        n_yes += real[bin_number] * is_member(test, bin_number)
    flipped, n_listed = 2 * n_yes > n_real, 0
    for bin_number in range(n_bins):
        member = seen[bin_number] > 0 and is_member(test, bin_number) != flipped
        set_member(test, bin_number, member)
        n_listed += member and bin_number != GAP_BIN
    split.is_flipped ^= flipped
    test.gaps_yes = bool(test.members[0] & (1 << GAP_BIN))
    if n_listed == 0:
        test.op, test.gaps_yes = IS_GAP, True
