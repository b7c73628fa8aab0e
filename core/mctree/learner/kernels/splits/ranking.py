"""A region's most promising splits, as a linked list in rank order."""

import math

from mctree.learner.kernels.arrays import (
    N_BINS,
    N_SEGMENTS,
    NONE,
    Criterion,
    Graph,
    Record,
    Records,
)
from mctree.learner.kernels.compiler import as_int, inlined, inner, kernel
from mctree.learner.kernels.criterion import purity
from mctree.learner.kernels.splits.cuts import describe_cut, scan, start_scan
from mctree.learner.kernels.splits.histograms import gather_shares, histogram_slot

_QUARTER_SEGMENTS = 4
_NO_GAIN = 1e-9
_COST_ROUNDING = 1 + 1e-14  # lets 0.1 + 0.2 fit under 0.3


@kernel
def rank(graph: Graph, number: int, n_wanted: int) -> None:
    """See that the region's `n_wanted` most promising splits are listed.

    In the published methods these are the best of each feature. Otherwise a feature's lesser cuts
    compete too, at a discount, and so do cuts without gain, which XOR needs.
    """
    region, scratch = graph.regions[number], graph.scratch
    if region.is_terminal or region.n_ranked >= n_wanted:
        return
    histogram_slot(graph, number)
    start_scan(graph, number)
    unsplit = purity(graph.criterion, scratch.yes_mass, scratch.total_mass)
    only_best = graph.criterion.other_cut_priority == 0
    n_segments = 1 if only_best or n_wanted == 1 else N_SEGMENTS
    for feature in range(len(scratch.cuts)):
        cuts = scratch.cuts[feature][:n_segments]
        for segment in range(n_segments):
            cuts[segment].gain = -math.inf
        if may_test(graph, number, feature):
            if graph.limits.least_share:
                gather_shares(graph, number, feature)
            scan(graph, region, feature, unsplit, cuts)
        _prioritise(graph.criterion, cuts, unsplit, _NO_GAIN if only_best else -math.inf)
    for _ in range(n_wanted):
        best, best_feature = scratch.cuts[0, 0], as_int(0)
        for feature in range(len(scratch.cuts)):
            for segment in range(n_segments):
                if scratch.cuts[feature, segment].priority > best.priority:
                    best, best_feature = scratch.cuts[feature, segment], feature
        if best.priority < 0:
            break
        best.priority = -1.0
        _list_cut(graph, number, best_feature, best)
    region.n_ranked = n_wanted
    region.is_terminal = region.first_split == NONE


@inner
def _prioritise(criterion: Criterion, cuts: Records, unsplit: float, least_gain: float) -> None:
    best = 0
    for segment in range(len(cuts)):
        cuts[segment].gain -= unsplit
        if cuts[segment].gain > cuts[best].gain:
            best = segment
    for start in range(0, len(cuts), _QUARTER_SEGMENTS):
        end, leader = min(start + _QUARTER_SEGMENTS, len(cuts)), start
        for segment in range(start, end):
            if cuts[segment].gain > cuts[leader].gain:
                leader = segment
        for segment in range(start, end):
            cut = cuts[segment]
            discount = criterion.other_cut_priority
            if segment == leader:
                discount = criterion.quarter_best_priority
            worth = (max(cut.gain, 0.0) + _NO_GAIN) * (1.0 if segment == best else discount)
            cut.priority = worth if cut.gain > least_gain else -1.0


@inner
def draft_split(graph: Graph, number: int) -> int:
    """A new split of the region, in no list and with a blank test."""
    used = graph.used[0]
    split = graph.splits[used.splits]
    split.region = number
    split.yes = split.no = split.next = NONE
    used.splits += 1
    return int(used.splits - 1)


@inlined
def _list_cut(graph: Graph, number: int, feature: int, cut: Record) -> None:
    """Add a split for the cut to the end of the region's list, unless it is there already."""
    region, name = graph.regions[number], cut.ordering * N_BINS + cut.position
    last, listed = NONE, region.first_split
    while listed != NONE:
        if graph.splits[listed].test.feature == feature and graph.splits[listed].cut == name:
            return
        last, listed = listed, graph.splits[listed].next
    new = draft_split(graph, number)
    graph.splits[new].gain, graph.splits[new].cut = cut.gain, name
    describe_cut(graph, region, feature, cut, graph.splits[new])
    if last == NONE:
        region.first_split = new
    else:
        graph.splits[last].next = new


@inner
def feature_cost(graph: Graph, number: int, feature: int) -> float:
    """What testing the feature here adds to the path's cost: nothing without a cap, or again."""
    cost = graph.table.columns[feature].cost
    if cost == 0 or graph.limits.max_feature_cost == math.inf:
        return 0.0
    while graph.regions[number].made_by != NONE:
        split = graph.splits[graph.regions[number].made_by]
        if split.test.feature == feature:
            return 0.0
        number = split.region
    return float(cost)


@inner
def may_test(graph: Graph, number: int, feature: int) -> bool:
    if graph.table.columns[feature].is_barred:
        return False
    paid = graph.regions[number].paid + feature_cost(graph, number, feature)
    return bool(paid <= graph.limits.max_feature_cost * _COST_ROUNDING)
