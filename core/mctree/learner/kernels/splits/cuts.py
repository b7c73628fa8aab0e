"""Every way to cut one feature's histogram in two, and the test that a cut stands for."""

import math

from mctree.learner.kernels.arrays import (
    AMONG,
    BELOW,
    GAP_BIN,
    GAP_SEGMENT,
    IS_GAP,
    MASS,
    RANGE_SEGMENTS,
    Graph,
    Record,
    Records,
)
from mctree.learner.kernels.compiler import as_int, inlined, inner
from mctree.learner.kernels.criterion import purity
from mctree.learner.kernels.graph.rows import meets_share, set_member
from mctree.learner.kernels.primitives import sort_together
from mctree.learner.kernels.splits.histograms import gather_bins

# A cut's `ordering` is one of these, or the class by whose share categories were sorted.
_GAPS_NO, _GAPS_YES, _ONE_BIN = -1, -2, -3


@inlined
def scan(graph: Graph, region: Record, feature: int, unsplit: float, cuts: Records) -> None:
    """Put in each segment of `cuts` the purest legal cut. A single segment takes all."""
    n_filled = gather_bins(graph, region, feature)
    if n_filled < 2:
        return
    column = graph.table.columns[feature]
    if column.is_categorical:
        _scan_categories(graph, region, n_filled, cuts)
    else:
        _scan_numbers(graph, region, n_filled, column.direction, unsplit, cuts)


@inner
def start_scan(graph: Graph, number: int) -> None:
    """Set the total mass that the region's cuts divide, with none of it on the yes side."""
    weights = graph.criterion.split_weights
    for c in range(len(weights)):
        graph.scratch.total_mass[c] = graph.sums[number, MASS, c] * weights[c]
        graph.scratch.yes_mass[c] = 0.0


@inner
def _scan_numbers(
    graph: Graph, region: Record, n_filled: int, direction: int, unsplit: float, cuts: Records
) -> None:
    """A cut against the feature's direction gains nothing, though splits below it may mend it."""
    scratch, least = graph.scratch, graph.limits.min_leaf_rows
    yes, total, bin_mass = scratch.yes_mass, scratch.total_mass, scratch.bin_mass
    first = 1 if scratch.filled_bins[0] == GAP_BIN else 0
    n_gaps = scratch.bin_real[0] * first
    segments_per_cut = min(len(cuts), RANGE_SEGMENTS) / max(n_filled - first - 1, 1)
    for gaps_yes in range(first + 1):
        for c in range(len(yes)):
            yes[c] = bin_mass[0, c] * gaps_yes
        n_below, share = 0, scratch.bin_share[GAP_BIN] * gaps_yes
        for position in range(first, n_filled - 1):
            for c in range(len(yes)):
                yes[c] += bin_mass[position, c]
            n_below += scratch.bin_real[position]
            n_yes = n_below + n_gaps * gaps_yes
            if graph.limits.least_share:
                share += scratch.bin_share[scratch.filled_bins[position]]
                if not meets_share(graph, region, share):
                    continue
            if 0 < n_below < region.n_real - n_gaps and least <= n_yes <= region.n_real - least:
                gain = purity(graph.criterion, yes, total)
                if direction and direction * _excess_of_events(graph) > 0:
                    gain = unsplit
                segment = int((position - first) * segments_per_cut)
                _keep_better(cuts[segment], gain, _GAPS_NO - gaps_yes, position)
    if first == 1:
        _try_one_bin(graph, region, as_int(0), cuts[min(GAP_SEGMENT, len(cuts) - 1)])


@inner
def _excess_of_events(graph: Graph) -> float:
    """Positive if the event, of two classes, is commoner on the yes side than on the no side."""
    yes, total, event = graph.scratch.yes_mass, graph.scratch.total_mass, graph.criterion.event
    return float(yes[event] * total[1 - event] - yes[1 - event] * total[event])


@inner
def _scan_categories(graph: Graph, region: Record, n_filled: int, cuts: Records) -> None:
    """Each category alone, then the prefixes of the categories sorted by each class's share."""
    scratch, least = graph.scratch, graph.limits.min_leaf_rows
    yes, total = scratch.yes_mass, scratch.total_mass
    half = RANGE_SEGMENTS // 2
    for position in range(n_filled if n_filled > 2 else 1):
        _try_one_bin(graph, region, position, cuts[(half + position % half) % len(cuts)])
    if n_filled < 4:
        return
    for label in range(len(yes) if len(yes) > 2 else 1):
        if total[label] == 0 and len(yes) > 2:
            continue
        _sort_by_share(graph, n_filled, label)
        for c in range(len(yes)):
            yes[c] = 0.0
        n_yes, share = 0, 0.0
        for position in range(n_filled - 2):
            for c in range(len(yes)):
                yes[c] += scratch.bin_mass[scratch.order[position], c]
            n_yes += scratch.bin_real[scratch.order[position]]
            share += scratch.bin_share[scratch.filled_bins[scratch.order[position]]]
            has_rows = least <= n_yes <= region.n_real - least
            if position > 0 and has_rows and meets_share(graph, region, share):
                gain = purity(graph.criterion, yes, total)
                _keep_better(cuts[(label + position) % half % len(cuts)], gain, label, position)


@inner
def _try_one_bin(graph: Graph, region: Record, position: int, cut: Record) -> None:
    scratch, least = graph.scratch, graph.limits.min_leaf_rows
    has_rows = least <= scratch.bin_real[position] <= region.n_real - least
    if has_rows and meets_share(graph, region, scratch.bin_share[scratch.filled_bins[position]]):
        yes = scratch.bin_mass[position]
        gain = purity(graph.criterion, yes, scratch.total_mass)
        if gain > cut.gain:
            cut.gain, cut.ordering, cut.position = gain, _ONE_BIN, position


@inner
def _keep_better(cut: Record, gain: float, ordering: int, position: int) -> None:
    if gain > cut.gain:
        cut.gain, cut.ordering, cut.position = gain, ordering, position


@inner
def _sort_by_share(graph: Graph, n_filled: int, label: int) -> None:
    scratch = graph.scratch
    for position in range(n_filled):
        mass = 1e-300
        for c in range(scratch.bin_mass.shape[1]):
            mass += scratch.bin_mass[position, c]
        scratch.keys[position] = scratch.bin_mass[position, label] / mass
        scratch.order[position] = position
    sort_together(scratch.keys, scratch.order, n_filled)
    graph.used[0].work += 16 * n_filled


@inner
def describe_cut(graph: Graph, region: Record, feature: int, cut: Record, split: Record) -> None:
    """Write a draft of the cut's test, which `settle` makes exact."""
    table, scratch, test = graph.table, graph.scratch, split.test
    column, filled = table.columns[feature], scratch.filled_bins
    n_filled = gather_bins(graph, region, feature)
    test.feature = feature
    if column.is_categorical:
        test.op = AMONG
        if cut.ordering == _ONE_BIN:
            set_member(test, filled[cut.position], True)
        else:
            _sort_by_share(graph, n_filled, cut.ordering)
            for position in range(n_filled):
                set_member(test, filled[scratch.order[position]], position <= cut.position)
    elif cut.ordering == _ONE_BIN:
        test.op, test.gaps_yes = IS_GAP, True
    else:
        below = column.first_bin + filled[cut.position]
        above = column.first_bin + filled[cut.position + 1]
        test.op, test.gaps_yes = BELOW, cut.ordering == _GAPS_YES
        test.threshold = table.bin_low[above]
        split.window_low, split.window_high = math.inf, -math.inf
        for neighbour in (below, above):
            if table.bin_low[neighbour] < table.bin_high[neighbour]:
                split.window_low = min(split.window_low, table.bin_low[neighbour])
                split.window_high = table.bin_high[neighbour]
