"""Where a test sends what its rows never had, and which side's categories it lists.

Whatever a test does not list answers no. So it lists the side that new values should not take.
"""

from mctree.learner.kernels.arrays import (
    AMONG,
    GAP_BIN,
    IS_GAP,
    N_BINS,
    Graph,
    Record,
    RowNumbers,
)
from mctree.learner.kernels.compiler import as_int, inner
from mctree.learner.kernels.criterion import rate_of
from mctree.learner.kernels.graph.rows import add_up, answer, is_member, partition, set_member


@inner
def new_values_suit_yes(graph: Graph, test: Record, real_rows: RowNumbers, n_yes: int) -> bool:
    """They go with most rows, or in a cautious search to the riskier side."""
    excess = excess_risk(graph, test, real_rows) if graph.limits.is_cautious else 0.0
    return excess > 0 if excess != 0 else 2 * n_yes > len(real_rows)


@inner
def excess_risk(graph: Graph, test: Record, real_rows: RowNumbers) -> float:
    """Of the yes side over the no side. It works in the space that the next region will take."""
    used, answers, criterion = graph.used[0], graph.scratch.answers, graph.criterion
    sides = graph.scratch.arena[used.arena : used.arena + len(real_rows)]
    sums = graph.sums[used.regions]
    n_yes = answer(graph.table, test, real_rows, answers)
    partition(real_rows, answers, n_yes, sides)
    add_up(graph.table, sides[:n_yes], n_yes, n_yes, sums)
    yes_risk, n_no = rate_of(criterion, sums, criterion.event, 1.0), len(sides) - n_yes
    add_up(graph.table, sides[n_yes:], n_no, n_no, sums)
    return yes_risk - rate_of(criterion, sums, criterion.event, 1.0)


@inner
def note_seen(graph: Graph, test: Record, real_rows: RowNumbers) -> None:
    """Count the rows of each bin into `scratch.bin_real`, and mark the bins that have any."""
    real = graph.scratch.bin_real
    for bin_number in range(N_BINS):
        real[bin_number] = 0
    for row in real_rows:
        real[graph.table.bins[row, test.feature]] += 1
    for word in range(len(test.seen)):
        test.seen[word] = 0
    for bin_number in range(graph.table.columns[test.feature].n_bins):
        test.seen[bin_number >> 6] |= as_int(real[bin_number] > 0) << (bin_number & 63)


@inner
def list_categories(graph: Graph, split: Record, real_rows: RowNumbers) -> bool:
    """List only categories that real rows have here. False if no such list will do.

    A pooled bin is never listed, since these rows have only some of its categories.
    """
    test, real = split.test, graph.scratch.bin_real
    column, is_cautious = graph.table.columns[test.feature], graph.limits.is_cautious
    test.op = AMONG
    note_seen(graph, test, real_rows)
    n_yes = pooled_lead = as_int(0)
    for bin_number in range(column.n_bins):
        member = is_member(test, bin_number)
        n_yes += real[bin_number] * member
        if bin_number >= column.first_pooled_bin:
            pooled_lead += real[bin_number] * (2 * member - 1)
    flipped, n_listed = new_values_suit_yes(graph, test, real_rows, n_yes), 0
    if pooled_lead != 0 and not is_cautious:
        flipped = pooled_lead > 0
    for bin_number in range(column.n_bins):
        may_list = real[bin_number] > 0 and bin_number < column.first_pooled_bin
        member = may_list and is_member(test, bin_number) != flipped
        set_member(test, bin_number, member)
        n_listed += member and bin_number != GAP_BIN
    split.is_flipped ^= flipped
    test.gaps_yes = is_member(test, as_int(GAP_BIN))
    if n_listed == 0:
        test.op = IS_GAP
    is_unsafe = is_cautious and excess_risk(graph, test, real_rows) > 0
    return bool((n_listed > 0 or test.gaps_yes) and not is_unsafe)


@inner
def list_levels(graph: Graph, split: Record, real_rows: RowNumbers, lists_upper: bool) -> None:
    """List all the levels on one side of the threshold, which is kept for `settle`."""
    test, column = split.test, graph.table.columns[split.test.feature]
    test.op = AMONG
    note_seen(graph, test, real_rows)
    if lists_upper:
        flip(split)
    set_member(test, as_int(GAP_BIN), test.gaps_yes)
    for bin_number in range(GAP_BIN + 1, column.n_bins):
        is_below = graph.table.bin_low[column.first_bin + bin_number] < test.threshold
        set_member(test, bin_number, is_below != lists_upper)


@inner
def flip(split: Record) -> None:
    split.is_flipped = not split.is_flipped
    split.test.gaps_yes = not split.test.gaps_yes
