"""Opening splits into cached regions, and greedy growth."""

import math

from mctree.learner.kernels.compiler import as_int, inner, kernel
from mctree.learner.kernels.layout import NONE, ROOT, Graph, Record, RowNumbers
from mctree.learner.kernels.losses import price
from mctree.learner.kernels.primitives import EMPTY, KEY, VALUE, find_slot, mix
from mctree.learner.kernels.ranking import price_of_feature, rank
from mctree.learner.kernels.rows import answer, claim_partition, locate, partition
from mctree.learner.kernels.settling import settle


@kernel
def plant(graph: Graph, n_rows: int, n_real: int) -> None:
    """Make the root of an empty graph, from the rows at the start of the arena."""
    root = graph.regions[ROOT]
    _add_up(graph, as_int(ROOT), graph.scratch.arena[:n_rows], n_real)
    root.made_by = NONE
    root.epoch = graph.used[0].epoch = 1
    graph.used[0].arena = n_rows
    _admit(graph)


@inner
def open_split(graph: Graph, split_number: int) -> bool:
    """Settle the test and find or make its two regions. False if a side has too few rows."""
    split, used, regions = graph.splits[split_number], graph.used[0], graph.regions
    if split.yes != NONE:
        return True
    parent, scratch = regions[split.region], graph.scratch
    at = locate(graph, split.region)
    rows = scratch.arena[at : at + parent.n_rows]
    settle(graph, split, rows)
    n_yes = answer(graph.table, split.test, rows, scratch.answers)
    n_real_yes = 0
    for i in range(parent.n_real):
        n_real_yes += scratch.answers[i]
    if min(n_real_yes, parent.n_real - n_real_yes) < graph.rules.min_leaf_rows:
        return False
    sides = scratch.arena[used.arena : used.arena + len(rows)]
    partition(rows, scratch.answers, n_yes, sides)
    yes_is_smaller = 2 * n_yes <= len(rows)
    if yes_is_smaller:
        _add_up(graph, used.regions, sides[:n_yes], n_real_yes)
    else:
        _add_up(graph, used.regions, sides[n_yes:], parent.n_real - n_real_yes)
    smaller = _find_or_admit(graph, split)
    _subtract(graph, used.regions, split.region, smaller)
    larger = _find_or_admit(graph, split)
    split.yes, split.no = (smaller, larger) if yes_is_smaller else (larger, smaller)
    regions[smaller].made_by = regions[larger].made_by = split_number
    claim_partition(used, regions[split.yes], regions[split.no])
    return True


@inner
def _add_up(graph: Graph, number: int, rows: RowNumbers, n_real: int) -> None:
    region, sums = graph.regions[number], graph.sums[number]
    for column in range(len(sums)):
        sums[column] = 0
    key = 0
    for i in range(len(rows)):
        share = graph.table.shares[rows[i]]
        offset = 0 if i < n_real else len(graph.rules.costs)
        sums[offset + share.first] += share.first_units
        sums[offset + share.second] += share.second_units
        key += mix(as_int(rows[i]))
    region.rows_key, region.n_rows, region.n_real = key, len(rows), n_real


@inner
def _subtract(graph: Graph, number: int, whole: int, part: int) -> None:
    regions, sums = graph.regions, graph.sums
    for column in range(sums.shape[1]):
        sums[number, column] = sums[whole, column] - sums[part, column]
    regions[number].rows_key = regions[whole].rows_key - regions[part].rows_key
    regions[number].n_rows = regions[whole].n_rows - regions[part].n_rows
    regions[number].n_real = regions[whole].n_real - regions[part].n_real


@inner
def _find_or_admit(graph: Graph, split: Record) -> int:
    """Look up the region just added up. The same rows, depth and paid features are one region."""
    parent, region = graph.regions[split.region], graph.regions[graph.used[0].regions]
    cost = price_of_feature(graph, split.region, split.test.feature)
    region.depth = parent.depth + 1
    region.paid = parent.paid + cost
    region.paid_key = parent.paid_key + (mix(split.test.feature) if cost > 0 else 0)
    key = region.rows_key + mix(mix(region.depth) ^ region.paid_key)
    slot = find_slot(graph.region_index, key)
    if graph.region_index[slot, KEY] == EMPTY:
        graph.region_index[slot, KEY] = key
        graph.region_index[slot, VALUE] = _admit(graph)
    return int(graph.region_index[slot, VALUE])


@inner
def _admit(graph: Graph) -> int:
    used, rules = graph.used[0], graph.rules
    number = used.regions
    region = graph.regions[number]
    region.first_split = region.chosen = NONE
    region.front_at, region.front_room = used.fronts, 1
    used.regions += 1
    used.fronts += 1
    price(graph, number)
    commonest = 0
    for c in range(len(rules.costs)):
        commonest = max(commonest, graph.sums[number, c])
    region.is_final = (
        commonest == region.n_real
        or len(graph.table.columns) == 0
        or region.depth >= rules.max_depth
        or region.n_real <= max(rules.terminal_rows, 2 * rules.min_leaf_rows - 1)
    )
    return int(number)


@inner
def has_room(graph: Graph, n_regions: int, n_splits: int, n_fronts: int) -> bool:
    used = graph.used[0]
    return bool(
        used.regions + n_regions < len(graph.regions)
        and used.splits + n_splits < len(graph.splits)
        and used.fronts + n_fronts < len(graph.fronts)
    )


@kernel
def grow(graph: Graph, first_split: int, n_leaves: int) -> int:
    """Grow best first from a split to `n_leaves`, and count the splits made.

    They are listed in `scratch.grown`, parents before children.
    """
    regions, splits = graph.regions, graph.splits
    waiting, grown = graph.scratch.open_leaves, graph.scratch.grown
    waiting[0], n_waiting, n_grown = first_split, 1, 0
    while n_waiting > 0 and n_grown + 1 < n_leaves:
        best, best_gain = 0, -math.inf
        for place in range(n_waiting):
            if splits[waiting[place]].gain > best_gain:
                best, best_gain = place, splits[waiting[place]].gain
        number = waiting[best]
        n_waiting -= 1
        waiting[best] = waiting[n_waiting]
        if not open_split(graph, number):
            continue
        grown[n_grown] = number
        n_grown += 1
        for child in (splits[number].yes, splits[number].no):
            rank(graph, child, 1 if n_grown + 1 < n_leaves else 0)
            if regions[child].first_split != NONE:
                waiting[n_waiting] = regions[child].first_split
                n_waiting += 1
    return n_grown
