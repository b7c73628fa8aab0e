"""Expanding splits into cached regions, and greedy growth."""

import math

from mctree.learner.kernels.arrays import (
    AMONG,
    NONE,
    ROOT,
    WEIGHT,
    Graph,
    Record,
    RowNumbers,
)
from mctree.learner.kernels.compiler import as_int, inner, kernel
from mctree.learner.kernels.criterion import (
    is_large_enough,
    is_pure,
    label_of,
    leaf_loss,
    level_of,
)
from mctree.learner.kernels.graph.rows import (
    add_up,
    answer,
    claim_partition,
    count_yeses,
    locate,
    meets_share,
    partition,
)
from mctree.learner.kernels.primitives import EMPTY, KEY, VALUE, find_slot, mix
from mctree.learner.kernels.splits.ranking import feature_cost, rank
from mctree.learner.kernels.splits.settling import settle
from mctree.learner.kernels.splits.sides import note_seen


@kernel
def plant(graph: Graph, n_real: int, n_learned: int, n_rows: int) -> None:
    """Make the root of an empty graph, from the rows at the start of the arena."""
    root = graph.regions[ROOT]
    _fill(graph, as_int(ROOT), graph.scratch.arena[:n_rows], n_real, n_learned)
    root.made_by = NONE
    root.epoch = graph.used[0].epoch = 1
    graph.used[0].arena = n_rows
    _admit(graph, root)


@inner
def expand(graph: Graph, split_number: int) -> bool:
    """Settle the test and find or make its two regions. False if it cannot be used here."""
    split, used, regions = graph.splits[split_number], graph.used[0], graph.regions
    if split.yes != NONE:
        return True
    parent, scratch = regions[split.region], graph.scratch
    at = locate(graph, split.region)
    rows = scratch.arena[at : at + parent.n_rows]
    is_free = parent.min_leaves == 1
    if is_free and not settle(graph, split, rows):
        return False
    if not is_free and split.test.op == AMONG:
        note_seen(graph, split.test, rows[: parent.n_real])
    n_yes = answer(graph.table, split.test, rows, scratch.answers)
    n_real_yes = count_yeses(scratch.answers, parent.n_real)
    n_learned_yes = count_yeses(scratch.answers, parent.n_learned)
    if is_free and min(n_real_yes, parent.n_real - n_real_yes) < graph.limits.min_leaf_rows:
        return False
    sides = scratch.arena[used.arena : used.arena + len(rows)]
    partition(rows, scratch.answers, n_yes, sides)
    yes_is_smaller = 2 * n_yes <= len(rows)
    if yes_is_smaller:
        _fill(graph, used.regions, sides[:n_yes], n_real_yes, n_learned_yes)
    else:
        n_real, n_learned = parent.n_real - n_real_yes, parent.n_learned - n_learned_yes
        _fill(graph, used.regions, sides[n_yes:], n_real, n_learned)
    sums = graph.sums
    if is_free and not meets_share(graph, parent, regions[used.regions].share):
        return False
    if is_free and not is_large_enough(graph.criterion, sums[used.regions], sums[split.region]):
        return False
    smaller = _find_or_admit(graph, split)
    _subtract(graph, used.regions, split.region, smaller)
    larger = _find_or_admit(graph, split)
    split.yes, split.no = (smaller, larger) if yes_is_smaller else (larger, smaller)
    regions[smaller].made_by = regions[larger].made_by = split_number
    claim_partition(used, regions[split.yes], regions[split.no])
    return True


@inner
def _fill(graph: Graph, number: int, rows: RowNumbers, n_real: int, n_learned: int) -> None:
    region = graph.regions[number]
    region.rows_key = add_up(graph.table, rows, n_real, n_learned, graph.sums[number])
    region.n_real, region.n_learned, region.n_rows = n_real, n_learned, len(rows)
    region.share = 0.0
    for row in rows[: n_real if graph.limits.least_share else 0]:
        region.share += graph.table.shares[row]


@inner
def _subtract(graph: Graph, number: int, whole_number: int, part_number: int) -> None:
    sums, rest = graph.sums, graph.regions[number]
    whole, part = graph.regions[whole_number], graph.regions[part_number]
    for kind in range(sums.shape[1]):
        for c in range(sums.shape[2]):
            sums[number, kind, c] = sums[whole_number, kind, c] - sums[part_number, kind, c]
    rest.rows_key = whole.rows_key - part.rows_key
    rest.share = whole.share - part.share
    rest.n_real = whole.n_real - part.n_real
    rest.n_learned = whole.n_learned - part.n_learned
    rest.n_rows = whole.n_rows - part.n_rows


@inner
def _find_or_admit(graph: Graph, split: Record) -> int:
    """Look up the region just added up. The same rows, depth and paid features are one region."""
    parent, region = graph.regions[split.region], graph.regions[graph.used[0].regions]
    cost = feature_cost(graph, split.region, split.test.feature)
    region.depth = parent.depth + 1
    region.paid = parent.paid + cost
    region.path_key = parent.path_key + (mix(split.test.feature) if cost > 0 else 0)
    if parent.min_leaves > 1:  # what is fixed below it is its own
        region.path_key += mix(-graph.used[0].regions)
    key = region.rows_key + mix(mix(region.depth) ^ region.path_key)
    slot = find_slot(graph.region_index, key)
    if graph.region_index[slot, KEY] == EMPTY:
        graph.region_index[slot, KEY] = key
        graph.region_index[slot, VALUE] = _admit(graph, parent)
    return int(graph.region_index[slot, VALUE])


@inner
def _admit(graph: Graph, parent: Record) -> int:
    used, limits = graph.used[0], graph.limits
    number = used.regions
    region = graph.regions[number]
    region.first_split = region.chosen = NONE
    region.front_at, region.front_room = used.fronts, 1
    used.regions += 1
    used.fronts += 1
    sums, weight = graph.sums[number], 0.0
    for c in range(sums.shape[1]):
        weight += sums[WEIGHT, c]
    region.label = label_of(graph.criterion, sums) if weight > 0 else parent.label
    region.level = level_of(graph.criterion, sums, parent.level)
    region.min_leaves = 1
    _make_leaf(graph, number)
    region.is_terminal = (
        is_pure(graph.criterion, sums, region)
        or len(graph.table.columns) == 0
        or region.depth >= limits.max_depth
        or region.n_real <= max(limits.terminal_rows, 2 * limits.min_leaf_rows - 1)
        or region.share < 2 * limits.least_share
    )
    return int(number)


@inner
def _make_leaf(graph: Graph, number: int) -> None:
    """Start the region's front from the single leaf."""
    region, sums = graph.regions[number], graph.sums[number]
    region.loss = leaf_loss(graph.criterion, sums, region)
    region.completed_loss = -1.0
    region.front_size = 1
    leaf = graph.fronts[region.front_at]
    leaf.loss = leaf.least_loss = region.loss
    leaf.split = NONE


@kernel
def reset_fronts(graph: Graph) -> None:
    """Start every front again from its leaf, after a change of loss."""
    for number in range(graph.used[0].regions):
        _make_leaf(graph, number)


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
        if not expand(graph, number):
            continue
        grown[n_grown] = number
        n_grown += 1
        for child in (splits[number].yes, splits[number].no):
            rank(graph, child, 1 if n_grown + 1 < n_leaves else 0)
            if regions[child].first_split != NONE:
                waiting[n_waiting] = regions[child].first_split
                n_waiting += 1
    return n_grown
