"""The search under monotone directions, which bind leaves of different subtrees.

Fronts treat subtrees as independent, so here they only propose. The best monotone tree of each
size is kept whole. An iteration replaces one subtree of such a tree, prunes what is then out of
order, and grows it again by splits that keep the order.
"""

import math
from typing import NamedTuple

from mctree.learner.kernels.arrays import LEAF, NONE, ROOT, Floats, FoundTrees, Graph, Ints, Records
from mctree.learner.kernels.compiler import as_int, inner, kernel
from mctree.learner.kernels.graph.fronts import BETTER, best_size, is_pointless
from mctree.learner.kernels.graph.regions import expand, has_room
from mctree.learner.kernels.output.trees import end_tree, write_node, write_within
from mctree.learner.kernels.primitives import draw
from mctree.learner.kernels.references import by_reference
from mctree.learner.kernels.search.directions import find_violation, lay_out
from mctree.learner.kernels.search.frontier import (
    Search,
    draw_budget,
    has_room_for_iteration,
    simulate,
)
from mctree.learner.kernels.search.refit import refit
from mctree.learner.kernels.search.selection import MAX_RANKED
from mctree.learner.kernels.splits.ranking import rank

_UNRANKED = -2


@by_reference
class Incumbents(NamedTuple):
    splits: Ints  # [leaves - 1, node]: the best monotone tree of that size, in preorder
    losses: Floats  # [leaves - 1]; infinite until there is one
    draft: FoundTrees  # the nodes of the tree being worked on
    nodes: Records  # the same, laid out
    next_try: Ints  # [node]: the first of a leaf's ranked splits that growth has not refused
    pairs: Ints  # a stack
    # `learner.tuning` explains these.
    root_chance: float
    simulation_chance: float
    front_chance: float
    repeat_chance: float
    n_ranked: int


@kernel
def run_monotone(
    graph: Graph, search: Search, best: Incumbents, trees: FoundTrees, iterations: int, work: int
) -> None:
    """Search until there are `iterations`, `work` is done, or an array may fill up."""
    progress, random = search.progress[0], search.policy.random
    graph.used[0].work = 0
    while (
        progress.iterations < iterations
        and graph.used[0].work < work
        and has_room_for_iteration(graph, trees)
    ):
        budget = draw_budget(graph, search)
        if progress.iterations == 0:
            write_within(graph, as_int(ROOT), graph.regions[ROOT].min_leaves, best.draft)
            _lay_out_draft(graph, best)
            _keep(best, trees)
        else:
            _start_from_best(graph, best, budget)
            _propose(graph, search, best, budget)
        if _prune_disorder(graph, best):
            _regrow(graph, best, budget, trees)
        progress.iterations += 1
        if draw(random) < search.policy.refit_chance and has_room_for_iteration(graph, trees):
            n_leaves = best_size(graph.fronts, graph.regions[ROOT], budget)
            refit(graph, search.refit_scratch, n_leaves, random)


@kernel
def adopt_draft(graph: Graph, best: Incumbents, trees: FoundTrees) -> None:
    """Prune a tree from elsewhere until it obeys, and write it."""
    _lay_out_draft(graph, best)
    if _prune_disorder(graph, best) and not _keep(best, trees):
        _write_draft(best, trees)


@inner
def _start_from_best(graph: Graph, best: Incumbents, n_leaves: int) -> None:
    while best.losses[n_leaves - 1] == math.inf:
        n_leaves -= 1
    best.draft.written[0].nodes = 0
    for split in best.splits[n_leaves - 1, : 2 * n_leaves - 1]:
        write_node(best.draft, split)
    _lay_out_draft(graph, best)


@inner
def _propose(graph: Graph, search: Search, best: Incumbents, budget: int) -> None:
    """Put another subtree at a node: a new one, one from the node's front, or a single split."""
    random, nodes, draft = search.policy.random, best.nodes, best.draft
    n_nodes, kind = 2 * nodes[0].n_leaves - 1, draw(random)
    place = 0 if draw(random) < best.root_chance else int(draw(random) * n_nodes)
    while True:
        number, n_leaves = nodes[place].region, nodes[place].n_leaves
        region, n_outside = graph.regions[number], nodes[0].n_leaves - n_leaves
        wanted = budget if place == 0 else n_leaves + int(draw(random) * 5) - 2
        wanted = min(max(wanted, region.min_leaves), graph.limits.max_leaves - n_outside)
        may_split = region.min_leaves == 1 and n_outside + 2 <= graph.limits.max_leaves
        draft.written[0].nodes = 0
        if kind < best.simulation_chance:
            simulate(graph, search, number, wanted, draft)
        elif kind > best.simulation_chance + best.front_chance and may_split:
            _write_random_split(graph, number, random, draft)
        if draft.written[0].nodes == 0:
            write_within(graph, number, wanted, draft)
        _graft(graph, best, place)
        # Some monotone trees are reached only through others that are not.
        if draw(random) >= best.repeat_chance or not has_room(graph, 2, MAX_RANKED, 2):
            return
        place, kind = int(draw(random) * (2 * nodes[0].n_leaves - 1)), 1.0


@inner
def _write_random_split(graph: Graph, number: int, random: Ints, draft: FoundTrees) -> None:
    rank(graph, number, as_int(MAX_RANKED))
    split = graph.regions[number].first_split
    for _ in range(int((MAX_RANKED + 1) ** draw(random)) - 1):
        if split != NONE:
            following = graph.splits[split].next
            split = graph.regions[number].first_split if following == NONE else following
    if split != NONE and expand(graph, split):
        _write_stump(split, draft)


@inner
def _prune_disorder(graph: Graph, best: Incumbents) -> bool:
    """Prune until the draft obeys and has no pointless split. False if fixed tests prevent it."""
    nodes = best.nodes
    while True:
        one, other = find_violation(graph, nodes, best.pairs)
        for place in range(2 * nodes[0].n_leaves - 1):
            if nodes[place].n_leaves == 2 and is_pointless(graph, graph.splits[nodes[place].split]):
                one = other = as_int(place + 1)
        if one == NONE:
            return True
        cheapest, least = NONE, math.inf
        for place in (nodes[one].parent, nodes[other].parent):
            region = graph.regions[nodes[place].region]
            if region.min_leaves == 1 and region.loss - nodes[place].loss < least:
                cheapest, least = place, region.loss - nodes[place].loss
        if cheapest == NONE:
            return False
        _replace(graph, best, cheapest, as_int(LEAF))


@inner
def _regrow(graph: Graph, best: Incumbents, n_leaves: int, trees: FoundTrees) -> None:
    """Grow best first to `n_leaves`, and on while that improves, by splits that keep the order."""
    nodes, next_try = best.nodes, best.next_try
    for place in range(2 * nodes[0].n_leaves - 1):
        next_try[place] = _UNRANKED
    is_better = _keep(best, trees)
    while nodes[0].n_leaves < (graph.limits.max_leaves if is_better else n_leaves):
        place = _most_gainful_leaf(graph, best)
        if place == NONE or not has_room(graph, 2, 0, 2):
            break
        split = next_try[place]
        next_try[place] = graph.splits[split].next
        if expand(graph, split) and not is_pointless(graph, graph.splits[split]):
            _replace(graph, best, place, split)
            if find_violation(graph, nodes, best.pairs)[0] == NONE:
                for later in range(2 * nodes[0].n_leaves - 2, place, -1):
                    next_try[later] = next_try[later - 2] if later > place + 2 else _UNRANKED
                is_better = _keep(best, trees)
            else:
                _replace(graph, best, place, as_int(LEAF))
    if not is_better:
        _write_draft(best, trees)


@inner
def _most_gainful_leaf(graph: Graph, best: Incumbents) -> int:
    found, most = NONE, -math.inf
    for place in range(2 * best.nodes[0].n_leaves - 1):
        node = best.nodes[place]
        if node.split != LEAF:
            continue
        if best.next_try[place] == _UNRANKED:
            if has_room(graph, 0, best.n_ranked, 0):
                rank(graph, node.region, best.n_ranked)
            best.next_try[place] = graph.regions[node.region].first_split
        if best.next_try[place] != NONE and graph.splits[best.next_try[place]].gain > most:
            found, most = place, graph.splits[best.next_try[place]].gain
    return found


@inner
def _replace(graph: Graph, best: Incumbents, place: int, split: int) -> None:
    """Put a leaf, or a split with two leaves, in place of a subtree."""
    best.draft.written[0].nodes = 0
    _write_stump(split, best.draft)
    _graft(graph, best, place)


@inner
def _write_stump(split: int, draft: FoundTrees) -> None:
    write_node(draft, split)
    for _ in range(0 if split == LEAF else 2):
        write_node(draft, as_int(LEAF))


@inner
def _graft(graph: Graph, best: Incumbents, place: int) -> None:
    """The draft holds a subtree. Make it the whole laid-out tree, with that subtree at `place`."""
    nodes, splits, written = best.nodes, best.draft.nodes, best.draft.written[0]
    for at in range(written.nodes - 1, -1, -1):
        splits[place + at] = splits[at]
    for at in range(place):
        splits[at] = nodes[at].split
    written.nodes += place
    for node in nodes[place + 2 * nodes[place].n_leaves - 1 : 2 * nodes[0].n_leaves - 1]:
        write_node(best.draft, node.split)
    _lay_out_draft(graph, best)


@inner
def _lay_out_draft(graph: Graph, best: Incumbents) -> None:
    lay_out(graph, best.draft.nodes[: best.draft.written[0].nodes], best.nodes)


@inner
def _keep(best: Incumbents, trees: FoundTrees) -> bool:
    """Keep and write the draft, if it is the best of its size."""
    root = best.nodes[0]
    if root.loss >= best.losses[root.n_leaves - 1] * BETTER:
        return False
    best.losses[root.n_leaves - 1] = root.loss
    for place in range(2 * root.n_leaves - 1):
        best.splits[root.n_leaves - 1, place] = best.nodes[place].split
    _write_draft(best, trees)
    return True


@inner
def _write_draft(best: Incumbents, trees: FoundTrees) -> None:
    for split in best.draft.nodes[: best.draft.written[0].nodes]:
        write_node(trees, split)
    end_tree(trees)
