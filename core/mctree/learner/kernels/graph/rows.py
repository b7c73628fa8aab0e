"""Which rows a region holds. Lists live in a bounded arena and are rebuilt from the parent's."""

import math

import numpy as np

from mctree.learner.kernels.arrays import (
    AMONG,
    AMOUNT,
    BELOW,
    HELD_OUT_MASS,
    HELD_OUT_WEIGHT,
    LOSS_OFFSET,
    MASS,
    REAL_MASS,
    ROOT,
    ROWS,
    SIZE,
    SQUARED_WEIGHT,
    WEIGHT,
    BinnedTable,
    Flags,
    Floats,
    Graph,
    Record,
    RowNumbers,
)
from mctree.learner.kernels.compiler import as_int, inlined, inner
from mctree.learner.kernels.primitives import mix


@inner
def is_member(test: Record, bin_number: int) -> bool:
    return bool((test.members[bin_number >> 6] >> (bin_number & 63)) & 1)


@inner
def set_member(test: Record, bin_number: int, member: bool) -> None:
    bit = 1 << (bin_number & 63)
    word = test.members[bin_number >> 6]
    test.members[bin_number >> 6] = word | bit if member else word & ~bit


@inner
def answer(table: BinnedTable, test: Record, rows: RowNumbers, answers: Flags) -> int:
    """Put the test to each row, and count the yeses."""
    feature, threshold, gaps_yes = test.feature, test.threshold, test.gaps_yes
    values = table.values[feature]
    if test.op == BELOW:
        for i in range(len(rows)):
            value = values[np.uint32(rows[i])]
            answers[i] = (value < threshold) | (gaps_yes & math.isnan(value))
    elif test.op == AMONG:
        for i in range(len(rows)):
            answers[i] = is_member(test, table.bins[np.uint32(rows[i]), feature])
    else:
        for i in range(len(rows)):
            answers[i] = math.isnan(values[np.uint32(rows[i])])
    return count_yeses(answers, len(rows))


@inner
def count_yeses(answers: Flags, n_rows: int) -> int:
    n_yes = 0
    for i in range(n_rows):
        n_yes += answers[i]
    return n_yes


@inner
def add_up(table: BinnedTable, rows: RowNumbers, n_real: int, n_learned: int, sums: Floats) -> int:
    """Fill in the [N_SUMS, class] sums of a list of rows, and return the sum of their keys."""
    for kind in range(len(sums)):
        for c in range(sums.shape[1]):
            sums[kind, c] = 0.0
    key = 0
    for i in range(len(rows)):
        row = table.statistics[rows[i]]
        key += mix(as_int(rows[i]))
        if i < n_learned:
            sums[MASS, row.first] += row.first_mass
            sums[MASS, row.second] += row.second_mass
        if not n_real <= i < n_learned:
            weight = square = 1.0
            if len(table.weights):
                weight, square = table.weights[rows[i], 0], table.weights[rows[i], 1]
            if i < n_real:
                sums[ROWS, row.first] += 1.0
                sums[WEIGHT, row.first] += weight
                sums[SQUARED_WEIGHT, row.first] += square
            else:
                sums[HELD_OUT_WEIGHT, row.first] += weight
    if len(table.loss_offsets):
        _add_quantities(table, rows, n_real, n_learned, sums)
    return key


@inner
def _add_quantities(
    table: BinnedTable, rows: RowNumbers, n_real: int, n_learned: int, sums: Floats
) -> None:
    offset = 0.0
    for row in rows[:n_learned]:
        offset += table.loss_offsets[np.uint32(row)]
    sums[LOSS_OFFSET, 0] = offset
    for kind, some in ((REAL_MASS, rows[:n_real]), (HELD_OUT_MASS, rows[n_learned:])):
        size = amount = 0.0
        for row in some:
            size += table.real_masses[np.uint32(row), SIZE]
            amount += table.real_masses[np.uint32(row), AMOUNT]
        sums[kind, SIZE], sums[kind, AMOUNT] = size, amount


@inlined
def meets_share(graph: Graph, region: Record, side: float) -> bool:
    """Whether a side with this share, and the rest of the region, are both large enough."""
    return bool(min(side, region.share - side) >= graph.limits.least_share)


@inner
def partition(rows: RowNumbers, answers: Flags, n_yes: int, out: RowNumbers) -> None:
    """Copy the yeses, then the noes, each in their order."""
    yes_at, no_at = 0, n_yes
    for i in range(len(rows)):
        is_yes = answers[i]
        out[np.uint32(yes_at if is_yes else no_at)] = rows[i]
        yes_at += is_yes
        no_at += 1 - is_yes


@inner
def locate(graph: Graph, number: int) -> int:
    """Where the region's rows start in the arena. They stay there until the next `locate`."""
    regions, used = graph.regions, graph.used[0]
    while regions[number].epoch != used.epoch:
        split = graph.splits[regions[number].made_by]
        while regions[split.region].epoch != used.epoch:
            split = graph.splits[regions[split.region].made_by]
        parent = regions[split.region]
        _make_room(graph, parent)
        rows = graph.scratch.arena[parent.rows_at : parent.rows_at + parent.n_rows]
        n_yes = answer(graph.table, split.test, rows, graph.scratch.answers)
        partition(rows, graph.scratch.answers, n_yes, graph.scratch.arena[used.arena :])
        claim_partition(used, regions[split.yes], regions[split.no])
    _make_room(graph, regions[number])
    return int(regions[number].rows_at)


@inner
def claim_partition(used: Record, yes: Record, no: Record) -> None:
    """Give two siblings the rows that were just partitioned into the arena's free end."""
    yes.rows_at, no.rows_at = used.arena, used.arena + yes.n_rows
    yes.epoch = no.epoch = used.epoch
    used.arena += yes.n_rows + no.n_rows
    used.work += 4 * (yes.n_rows + no.n_rows)


@inner
def _make_room(graph: Graph, region: Record) -> None:
    """See that the region's rows can be partitioned, if need be by forgetting all other lists."""
    arena, used, root = graph.scratch.arena, graph.used[0], graph.regions[ROOT]
    if used.arena + region.n_rows <= len(arena):
        return
    used.epoch += 1
    used.arena = root.n_rows
    root.epoch = region.epoch = used.epoch
    if region.depth > 0:
        for i in range(region.n_rows):
            arena[used.arena + i] = arena[region.rows_at + i]
        region.rows_at = used.arena
        used.arena += region.n_rows
