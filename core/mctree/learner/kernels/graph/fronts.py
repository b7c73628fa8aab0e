"""Each region's least loss for every number of leaves."""

import math

from mctree.learner.kernels.arrays import Graph, Record, Records
from mctree.learner.kernels.compiler import inner, kernel
from mctree.learner.kernels.criterion import predict_alike

BETTER = 1 - 1e-12  # a sum in another order is no improvement


@kernel
def is_pointless(graph: Graph, split: Record) -> bool:
    """Whether the split, as two leaves, changes nothing that the objective sees."""
    are_alike = predict_alike(graph.criterion, graph.regions[split.yes], graph.regions[split.no])
    is_free = graph.regions[split.region].min_leaves == 1
    return bool(are_alike and is_free)


@inner
def back_up(graph: Graph, split_number: int) -> None:
    """Offer the split's region the min-plus convolution of its two children's fronts."""
    split, fronts = graph.splits[split_number], graph.fronts
    region, yes, no = graph.regions[split.region], graph.regions[split.yes], graph.regions[split.no]
    size = min(yes.front_size + no.front_size, graph.limits.max_leaves - region.depth)
    if size > region.front_size:
        _lengthen(graph, region, size)
    front, yes_front = fronts[region.front_at :], fronts[yes.front_at :]
    no_front, pointless = fronts[no.front_at :], is_pointless(graph, split)
    for a in range(min(yes.front_size, size - 1)):
        yes_loss = yes_front[a].loss
        for b in range(1 if pointless and a == 0 else 0, min(no.front_size, size - 1 - a)):
            loss, entry = yes_loss + no_front[b].loss, front[a + b + 1]
            if loss < entry.loss * BETTER:
                entry.loss, entry.split, entry.yes_leaves = loss, split_number, a + 1
                entry.is_refitted = False
    while front[region.front_size - 1].loss == math.inf:
        region.front_size -= 1
    for k in range(1, region.front_size):
        front[k].least_loss = min(front[k - 1].least_loss, front[k].loss)
    graph.used[0].work += yes.front_size * no.front_size


@inner
def _lengthen(graph: Graph, region: Record, size: int) -> None:
    used, fronts = graph.used[0], graph.fronts
    if size > region.front_room:
        for k in range(region.front_size):
            fronts[used.fronts + k] = fronts[region.front_at + k]
        region.front_at = used.fronts
        region.front_room = min(max(size, 2 * region.front_room), graph.limits.max_leaves)
        used.fronts += region.front_room
    for k in range(region.front_size, size):
        fronts[region.front_at + k].loss = math.inf
    region.front_size = size


@kernel
def back_up_grown(graph: Graph, n_grown: int) -> None:
    for place in range(n_grown - 1, -1, -1):
        back_up(graph, graph.scratch.grown[place])


@inner
def least_loss(fronts: Records, region: Record, budget: int) -> float:
    return float(fronts[region.front_at + min(budget, region.front_size) - 1].least_loss)


@inner
def best_size(fronts: Records, region: Record, budget: int) -> int:
    """The fewest leaves that reach the region's least loss within the budget."""
    size = min(budget, region.front_size)
    least = fronts[region.front_at + size - 1].least_loss
    while size > 1 and fronts[region.front_at + size - 2].least_loss == least:
        size -= 1
    return int(size)
