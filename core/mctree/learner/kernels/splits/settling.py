"""Turning a draft test into the exact one that is stored and served."""

import math

import numpy as np

from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    GAP_BIN,
    IS_GAP,
    Graph,
    Record,
    RowNumbers,
)
from mctree.learner.kernels.compiler import as_bool, as_int, inlined, inner
from mctree.learner.kernels.criterion import purity
from mctree.learner.kernels.graph.rows import is_member, meets_share
from mctree.learner.kernels.primitives import sort_together
from mctree.learner.kernels.splits.cuts import start_scan
from mctree.learner.kernels.splits.sides import (
    excess_risk,
    flip,
    list_categories,
    list_levels,
    new_values_suit_yes,
)
from mctree.learner.kernels.splits.thresholds import threshold_between


@inlined
def settle(graph: Graph, split: Record, rows: RowNumbers) -> bool:
    """False if the draft makes no test."""
    region, test = graph.regions[split.region], split.test
    column, real = graph.table.columns[test.feature], rows[: region.n_real]
    graph.used[0].work += 4 * region.n_learned
    if column.is_categorical:
        return list_categories(graph, split, real)
    if test.op == AMONG:  # a settled test of levels, repeated in another region
        test.op = BELOW
        if not is_member(test, as_int(GAP_BIN + 1)):
            flip(split)
    if test.op == BELOW:
        if split.window_low < split.window_high:
            _sharpen(graph, split, rows[: region.n_learned])
        n_yes = _centre(graph, split, real)
        if column.is_ordered and test.op == BELOW:
            list_levels(graph, split, real, new_values_suit_yes(graph, test, real, n_yes))
    is_gap_among_levels = column.is_ordered and test.op == IS_GAP
    if is_gap_among_levels and graph.limits.is_cautious and excess_risk(graph, test, real) > 0:
        # With every level listed, a value that is none of them joins the gaps.
        flip(split)
        test.threshold = math.inf
        list_levels(graph, split, real, as_bool(False))
    return True


@inner
def _sharpen(graph: Graph, split: Record, rows: RowNumbers) -> None:
    """Move the cut to the best place among the exact values of the two bins beside it."""
    scratch, test = graph.scratch, split.test
    values, n_real = graph.table.values[test.feature], graph.regions[split.region].n_real
    low, high, gaps_yes = split.window_low, split.window_high, test.gaps_yes
    start_scan(graph, split.region)
    n_inside = n_below = n_gaps = 0
    after, share = math.inf, 0.0
    n_sharing = n_real if graph.limits.least_share else 0
    for i in range(len(rows)):
        value = values[np.uint32(rows[i])]
        is_gap, is_below = math.isnan(value), value < low
        if (value >= low) & (value <= high):
            scratch.keys[n_inside], scratch.order[n_inside] = value, i
            n_inside += 1
        after = min(after, value if value > high else math.inf)
        n_below += is_below & (i < n_real)
        n_gaps += is_gap & (i < n_real)
        is_yes = 1.0 * (is_below | (is_gap & gaps_yes))
        _add_to_yes(graph, rows[i], is_yes)
        if i < n_sharing:
            share += is_yes * graph.table.shares[rows[i]]
    sort_together(scratch.keys, scratch.order, n_inside)
    scratch.keys[n_inside] = after
    least, best = graph.limits.min_leaf_rows, -math.inf
    for place in range(n_inside + 1):
        n_yes = n_below + n_gaps * gaps_yes
        is_boundary = place == 0 or scratch.keys[place - 1] < scratch.keys[place]
        if is_boundary and 0 < n_below < n_real - n_gaps and least <= n_yes <= n_real - least:
            gain = purity(graph.criterion, scratch.yes_mass, scratch.total_mass)
            if gain > best and meets_share(graph, graph.regions[split.region], share):
                best, test.threshold = gain, scratch.keys[place]
        if place < n_inside:
            i = scratch.order[place]
            n_below += i < n_real
            if i < n_sharing:
                share += graph.table.shares[rows[i]]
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
    n_below = n_gaps = as_int(0)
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
        test.gaps_yes = new_values_suit_yes(graph, test, real_rows, n_below)
    return int(n_below + n_gaps * test.gaps_yes)
