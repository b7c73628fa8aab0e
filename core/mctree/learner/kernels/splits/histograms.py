"""A region's class sums in every bin of every feature, kept in a ring of slots.

A cell is one integer: mass in steps of the table's `mass_step`, above a count of real rows in its
low `count_bits`. So one addition counts a row, and a parent's histogram less a child's is exact.
"""

import numpy as np

from mctree.learner.kernels.arrays import GAP_BIN, NONE, Graph, Record
from mctree.learner.kernels.compiler import inner
from mctree.learner.kernels.graph.rows import locate


@inner
def gather_bins(graph: Graph, region: Record, feature: int) -> int:
    """List the bins that hold rows, with their masses. Gaps count only if real rows have them."""
    table, scratch, weights = graph.table, graph.scratch, graph.criterion.split_weights
    column, n_classes, count_bits = table.columns[feature], len(weights), table.count_bits
    cells = scratch.histograms[region.histogram, column.first_bin * n_classes :]
    n_filled = 0
    for bin_number in range(column.n_bins):
        total = 0
        for c in range(n_classes):
            cell = cells[np.uint64(bin_number * n_classes + c)]
            scratch.bin_mass[n_filled, c] = (cell >> count_bits) * table.mass_step * weights[c]
            total += cell
        n_real = total & ((1 << count_bits) - 1)
        scratch.filled_bins[n_filled], scratch.bin_real[n_filled] = bin_number, n_real
        n_filled += (n_real if bin_number == GAP_BIN else total) > 0
    graph.used[0].work += 4 * n_filled * n_classes
    return n_filled


@inner
def gather_shares(graph: Graph, number: int, feature: int) -> None:
    """A histogram has no room for these, so they take a pass over the region's real rows."""
    table, bin_share, n_real = graph.table, graph.scratch.bin_share, graph.regions[number].n_real
    for bin_number in range(table.columns[feature].n_bins):
        bin_share[bin_number] = 0.0
    for row in graph.scratch.arena[locate(graph, number) :][:n_real]:
        bin_share[table.bins[np.uint32(row), feature]] += table.shares[np.uint32(row)]
    graph.used[0].work += 2 * n_real


@inner
def histogram_slot(graph: Graph, number: int) -> int:
    regions, owner = graph.regions, graph.scratch.histogram_owner
    region = regions[number]
    if owner[region.histogram] == number:
        return int(region.histogram)
    if region.made_by != NONE:
        split = graph.splits[region.made_by]
        sibling_number = split.yes + split.no - number
        parent, sibling = regions[split.region], regions[sibling_number]
        has_sibling = owner[sibling.histogram] == sibling_number
        if owner[parent.histogram] == split.region and (
            has_sibling or sibling.n_rows < region.n_rows
        ):
            if not has_sibling:
                _count(graph, sibling_number, parent.histogram)
            slot = _take_slot(graph, number, parent.histogram, sibling.histogram)
            histograms = graph.scratch.histograms
            whole, other = histograms[parent.histogram], histograms[sibling.histogram]
            rest = histograms[slot]
            for cell in range(len(rest)):
                rest[cell] = whole[cell] - other[cell]
            return slot
    _count(graph, number, region.histogram)
    return int(region.histogram)


@inner
def _take_slot(graph: Graph, number: int, spared: int, also_spared: int) -> int:
    used, owner = graph.used[0], graph.scratch.histogram_owner
    slot = (used.histogram + 1) % len(owner)
    while slot == spared or slot == also_spared:  # noqa: SIM109
        slot = (slot + 1) % len(owner)
    used.histogram = graph.regions[number].histogram = slot
    used.work += graph.scratch.histograms.shape[1]
    owner[slot] = number
    return int(slot)


@inner
def _count(graph: Graph, number: int, spared: int) -> None:
    table, region = graph.table, graph.regions[number]
    cells = graph.scratch.histograms[_take_slot(graph, number, spared, spared)]
    for cell in range(len(cells)):
        cells[cell] = 0
    n_classes, columns = len(graph.criterion.costs), table.columns
    rows, steps = graph.scratch.arena[locate(graph, number) :], 1 / table.mass_step
    # Unsigned indexes spare numba's test for negative ones, in the hottest loops of all.
    for i in range(region.n_learned):
        bins, row = table.bins[rows[i]], table.statistics[rows[i]]
        first, second = row.first, row.second
        to_first = (int(row.first_mass * steps) << table.count_bits) + (i < region.n_real)
        to_second = int(row.second_mass * steps) << table.count_bits
        for feature in range(len(columns)):
            at = (columns[feature].first_bin + bins[feature]) * n_classes
            cells[np.uint64(at + first)] += to_first
            if to_second:
                cells[np.uint64(at + second)] += to_second
    graph.used[0].work += region.n_learned * len(columns)
