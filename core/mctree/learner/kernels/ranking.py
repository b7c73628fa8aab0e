"""A region's most promising splits, as a linked list in rank order."""

import math

from mctree.learner.kernels.compiler import as_int, inlined, inner, kernel
from mctree.learner.kernels.cuts import describe_cut, scan
from mctree.learner.kernels.histograms import histogram_slot
from mctree.learner.kernels.layout import ENTROPY, N_BINS, N_POCKETS, NONE, Graph, Record, Records
from mctree.learner.kernels.losses import purity, weigh_region

_QUARTER_POCKETS = 4
_QUARTER_PRIORITY = 0.6
_OTHER_PRIORITY = 0.2
_NO_GAIN = 1e-9
_COST_ROUNDING = 1 + 1e-14  # lets 0.1 + 0.2 fit under 0.3


@kernel
def rank(graph: Graph, number: int, n_wanted: int) -> None:
    """See that the region's `n_wanted` most promising splits are listed.

    Under information gain these are the best of each feature. Otherwise a feature's lesser cuts
    compete too, at a discount, and so do cuts without gain, which XOR needs.
    """
    region, scratch = graph.regions[number], graph.scratch
    if region.is_final or region.n_asked >= n_wanted:
        return
    histogram_slot(graph, number)
    weigh_region(graph, number)
    unsplit = purity(graph.rules.criterion, scratch.n_log_n, scratch.yes_mass, scratch.total_mass)
    by_entropy = graph.rules.criterion == ENTROPY
    n_pockets = 1 if by_entropy or n_wanted == 1 else N_POCKETS
    for feature in range(len(scratch.cuts)):
        cuts = scratch.cuts[feature][:n_pockets]
        for pocket in range(n_pockets):
            cuts[pocket].gain = -math.inf
        if can_afford(graph, number, feature):
            scan(graph, region, feature, cuts)
        _prioritise(cuts, unsplit, _NO_GAIN if by_entropy else -math.inf)
    for _ in range(n_wanted):
        best, best_feature = scratch.cuts[0, 0], as_int(0)
        for feature in range(len(scratch.cuts)):
            for pocket in range(n_pockets):
                if scratch.cuts[feature, pocket].priority > best.priority:
                    best, best_feature = scratch.cuts[feature, pocket], feature
        if best.priority < 0:
            break
        best.priority = -1.0
        _list_cut(graph, number, best_feature, best)
    region.n_asked = n_wanted
    region.is_final = region.first_split == NONE


@inner
def _prioritise(cuts: Records, unsplit: float, least_gain: float) -> None:
    best = 0
    for pocket in range(len(cuts)):
        cuts[pocket].gain -= unsplit
        if cuts[pocket].gain > cuts[best].gain:
            best = pocket
    for start in range(0, len(cuts), _QUARTER_POCKETS):
        end, leader = min(start + _QUARTER_POCKETS, len(cuts)), start
        for pocket in range(start, end):
            if cuts[pocket].gain > cuts[leader].gain:
                leader = pocket
        for pocket in range(start, end):
            cut = cuts[pocket]
            discount = _QUARTER_PRIORITY if pocket == leader else _OTHER_PRIORITY
            worth = (max(cut.gain, 0.0) + _NO_GAIN) * (1.0 if pocket == best else discount)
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
def price_of_feature(graph: Graph, number: int, feature: int) -> float:
    """What testing the feature here adds to the path's cost: nothing without a cap, or again."""
    cost = graph.table.columns[feature].cost
    if cost == 0 or graph.rules.max_feature_cost == math.inf:
        return 0.0
    while graph.regions[number].made_by != NONE:
        split = graph.splits[graph.regions[number].made_by]
        if split.test.feature == feature:
            return 0.0
        number = split.region
    return float(cost)


@inner
def can_afford(graph: Graph, number: int, feature: int) -> bool:
    paid = graph.regions[number].paid + price_of_feature(graph, number, feature)
    return bool(paid <= graph.rules.max_feature_cost * _COST_ROUNDING)
