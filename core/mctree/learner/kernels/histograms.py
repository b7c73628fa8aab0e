"""A region's class sums in every bin of every feature, kept in a ring of slots.

Sums are integers, so subtracting a sibling's histogram from the parent's is exact.
"""

import numpy as np

from mctree.learner.kernels.compiler import inner
from mctree.learner.kernels.layout import NONE, Graph, Rules
from mctree.learner.kernels.rows import locate


@inner
def sums_per_bin(rules: Rules) -> int:
    return len(rules.costs) * (2 if rules.is_taught else 1)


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
    n_classes, width = len(graph.rules.costs), sums_per_bin(graph.rules)
    columns, rows = table.columns, graph.scratch.arena[locate(graph, number) :]
    # Unsigned indexes spare numba's test for negative ones, in the hottest loops of all.
    for i in range(region.n_real):
        bins, label = table.bins[rows[i]], table.shares[rows[i]].first
        for feature in range(len(columns)):
            cells[np.uint64((columns[feature].first_bin + bins[feature]) * width + label)] += 1
    n_learned = region.n_rows if graph.rules.is_taught else region.n_real
    for i in range(region.n_real, n_learned):
        bins, share = table.bins[rows[i]], table.shares[rows[i]]
        first, first_units = n_classes + share.first, share.first_units
        second, second_units = n_classes + share.second, share.second_units
        for feature in range(len(columns)):
            at = (columns[feature].first_bin + bins[feature]) * width
            cells[np.uint64(at + first)] += first_units
            cells[np.uint64(at + second)] += second_units
    graph.used[0].work += n_learned * len(columns)
