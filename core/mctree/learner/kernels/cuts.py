"""Every way to cut one feature's histogram in two, and the test that a cut stands for."""

import math

from mctree.learner.kernels.compiler import as_int, inlined, inner
from mctree.learner.kernels.histograms import sums_per_bin
from mctree.learner.kernels.layout import (
    AMONG,
    BELOW,
    GAP_BIN,
    GAP_POCKET,
    IS_GAP,
    RANGE_POCKETS,
    Graph,
    Record,
    Records,
)
from mctree.learner.kernels.losses import purity, ranking_weight
from mctree.learner.kernels.primitives import sort_together
from mctree.learner.kernels.rows import set_member

# A cut's `ordering` is one of these, or the class by whose share categories were sorted.
_GAPS_NO, _GAPS_YES, _ONE_BIN = -1, -2, -3


@inlined
def scan(graph: Graph, region: Record, feature: int, cuts: Records) -> None:
    """Put in each pocket of `cuts` the purest legal cut. A single pocket takes all."""
    n_filled = _gather_bins(graph, region, feature)
    if n_filled < 2:
        return
    if graph.table.columns[feature].is_categorical:
        _scan_categories(graph, region, n_filled, cuts)
    else:
        _scan_numbers(graph, region, n_filled, cuts)


@inner
def _gather_bins(graph: Graph, region: Record, feature: int) -> int:
    """List the bins that hold rows, with their masses. Gaps count only if real rows have them."""
    rules, scratch, column = graph.rules, graph.scratch, graph.table.columns[feature]
    n_classes, width = len(rules.costs), sums_per_bin(rules)
    cells = scratch.histograms[region.histogram, column.first_bin * width :]
    n_filled = 0
    for bin_number in range(column.n_bins):
        at = bin_number * width
        n_real = n_units = 0
        for c in range(n_classes):
            n_real += cells[at + c]
        for c in range(n_classes, width):
            n_units += cells[at + c]
        if n_real == 0 and (n_units == 0 or bin_number == GAP_BIN):
            continue
        for c in range(n_classes):
            mass = rules.real_mass * cells[at + c]
            if rules.is_taught:
                mass += rules.taught_mass * cells[at + n_classes + c]
            scratch.bin_mass[n_filled, c] = mass * ranking_weight(rules, c)
        scratch.filled_bins[n_filled] = bin_number
        scratch.bin_real[n_filled] = n_real
        n_filled += 1
    graph.used[0].work += 4 * n_filled * n_classes
    return n_filled


@inner
def _scan_numbers(graph: Graph, region: Record, n_filled: int, cuts: Records) -> None:
    scratch, least = graph.scratch, graph.rules.min_leaf_rows
    yes, total, bin_mass = scratch.yes_mass, scratch.total_mass, scratch.bin_mass
    first = 1 if scratch.filled_bins[0] == GAP_BIN else 0
    n_gaps = scratch.bin_real[0] * first
    pockets_per_cut = min(len(cuts), RANGE_POCKETS) / max(n_filled - first - 1, 1)
    for gaps_yes in range(first + 1):
        for c in range(len(yes)):
            yes[c] = bin_mass[0, c] * gaps_yes
        n_below = 0
        for position in range(first, n_filled - 1):
            for c in range(len(yes)):
                yes[c] += bin_mass[position, c]
            n_below += scratch.bin_real[position]
            n_yes = n_below + n_gaps * gaps_yes
            if 0 < n_below < region.n_real - n_gaps and least <= n_yes <= region.n_real - least:
                gain = purity(graph.rules.criterion, scratch.n_log_n, yes, total)
                pocket = int((position - first) * pockets_per_cut)
                _keep_better(cuts[pocket], gain, _GAPS_NO - gaps_yes, position)
    if first == 1:
        _try_one_bin(graph, region, as_int(0), cuts[min(GAP_POCKET, len(cuts) - 1)])


@inner
def _scan_categories(graph: Graph, region: Record, n_filled: int, cuts: Records) -> None:
    """Each category alone, then the prefixes of the categories sorted by each class's share."""
    scratch, least = graph.scratch, graph.rules.min_leaf_rows
    yes, total = scratch.yes_mass, scratch.total_mass
    half = RANGE_POCKETS // 2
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
        n_yes = 0
        for position in range(n_filled - 2):
            for c in range(len(yes)):
                yes[c] += scratch.bin_mass[scratch.order[position], c]
            n_yes += scratch.bin_real[scratch.order[position]]
            if position > 0 and least <= n_yes <= region.n_real - least:
                gain = purity(graph.rules.criterion, scratch.n_log_n, yes, total)
                _keep_better(cuts[(label + position) % half % len(cuts)], gain, label, position)


@inner
def _try_one_bin(graph: Graph, region: Record, position: int, cut: Record) -> None:
    scratch, least = graph.scratch, graph.rules.min_leaf_rows
    if least <= scratch.bin_real[position] <= region.n_real - least:
        yes = scratch.bin_mass[position]
        gain = purity(graph.rules.criterion, scratch.n_log_n, yes, scratch.total_mass)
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
    """Write a draft of the cut's test, which opening the split settles."""
    table, scratch, test = graph.table, graph.scratch, split.test
    column, filled = table.columns[feature], scratch.filled_bins
    n_filled = _gather_bins(graph, region, feature)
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
