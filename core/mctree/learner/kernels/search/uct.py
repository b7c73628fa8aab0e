"""The search of Nunes et al., in which each search node is a whole tree."""

import math
from typing import NamedTuple

import numpy as np

from mctree.learner.kernels.arrays import (
    HELD_OUT_WEIGHT,
    LEAF,
    NONE,
    ROOT,
    WEIGHT,
    Floats,
    FoundTrees,
    Graph,
    Ints,
    Records,
)
from mctree.learner.kernels.compiler import as_int, inlined, inner, kernel
from mctree.learner.kernels.graph.regions import expand, has_room
from mctree.learner.kernels.output.metrics import add_leaf, clear, summarise
from mctree.learner.kernels.output.trees import end_tree, write_node
from mctree.learner.kernels.primitives import EMPTY, KEY, find_slot, mix
from mctree.learner.kernels.references import by_reference
from mctree.learner.kernels.splits.ranking import rank

SEARCH_ROOT = 0
_REMOVED, _SURVIVES, _INTERRUPTED = range(3)
_TIE = 1e-9

SEARCH_NODE = np.dtype(
    [
        ("key", "i8"),  # the sum of its splits' keys, so their order does not matter
        ("reward", "f8"),  # summed over itself and its descendants
        ("visits", "i4"),
        ("parent", "i4"),
        ("split", "i4"),  # the action that made it
        ("n_leaves", "i4"),
        ("first_child", "i4"),
        ("last_child", "i4"),
        ("next_sibling", "i4"),
        ("n_tried", "i4"),  # actions
        ("is_expanded", "?"),  # no action is left to try
        ("is_exhausted", "?"),  # nor is one in any descendant
        ("is_dropped", "?"),  # by move pruning
    ],
    align=True,
)


@by_reference
class Uct(NamedTuple):
    n_nodes: Ints  # one number
    nodes: Records
    tree_index: Ints  # the keys of the trees met
    preorder: Ints  # the regions of the tree being worked on
    losses: Floats  # a stack
    pending: Ints  # regions being completed
    tally: Floats
    metrics: Floats
    reward_metric: int
    exploration: float
    top_k: int
    prune_every: int  # 0 for never
    prune_depth: int


@kernel
def run_uct(graph: Graph, search: Uct, trees: FoundTrees, iterations: int, work: int) -> None:
    """Search until there are `iterations`, `work` is done, or an array may fill up."""
    nodes = search.nodes
    graph.used[0].work = 0
    if search.n_nodes[0] == 0:
        _add_node(graph, search, as_int(NONE), as_int(NONE), trees)
    while (
        search.n_nodes[0] <= iterations
        and not nodes[SEARCH_ROOT].is_exhausted
        and trees.written[0].trees < len(trees.ends)
        and _may_go_on(graph, search, work)
    ):
        number = _select(search)
        if number == NONE:
            continue
        _choose_splits(graph, search, number, True)
        split = _next_action(graph, search, number, work)
        if split != NONE:
            graph.regions[graph.splits[split].region].chosen = split
            _add_node(graph, search, number, split, trees)
            graph.regions[graph.splits[split].region].chosen = NONE
            if search.prune_every > 0 and (search.n_nodes[0] - 1) % search.prune_every == 0:
                _prune_moves(search)
        _choose_splits(graph, search, number, False)
        graph.used[0].work += 200 * nodes[number].n_leaves


@inner
def _may_go_on(graph: Graph, search: Uct, work: int) -> bool:
    n_spare = search.top_k * (graph.limits.max_leaves + graph.limits.max_depth)
    return graph.used[0].work < work and has_room(graph, n_spare, n_spare, n_spare)


@inner
def _select(search: Uct) -> int:
    """Descend by UCT to a node with untried actions; NONE after marking a dead end."""
    nodes, number = search.nodes, SEARCH_ROOT
    while nodes[number].is_expanded:
        log_visits = math.log(nodes[number].visits)
        best, best_bound, child = NONE, -math.inf, nodes[number].first_child
        while child != NONE:
            node = nodes[child]
            if not (node.is_exhausted or node.is_dropped):
                bonus = 2 * search.exploration * math.sqrt(log_visits / node.visits)
                if node.reward / node.visits + bonus > best_bound:
                    best, best_bound = child, node.reward / node.visits + bonus
            child = node.next_sibling
        if best == NONE:
            nodes[number].is_exhausted = True
            return NONE
        number = best
    return number


@inner
def _choose_splits(graph: Graph, search: Uct, number: int, chosen: bool) -> None:
    while number != SEARCH_ROOT:
        split = search.nodes[number].split
        graph.regions[graph.splits[split].region].chosen = split if chosen else NONE
        number = search.nodes[number].parent


@inner
def _list_regions(graph: Graph, search: Uct) -> int:
    """List the chosen tree's regions in preorder, and count them."""
    stack, n_listed = graph.scratch.stack, 0
    stack[0, 0], n_stacked = ROOT, 1
    while n_stacked > 0:
        n_stacked -= 1
        search.preorder[n_listed] = stack[n_stacked, 0]
        chosen = graph.regions[stack[n_stacked, 0]].chosen
        n_listed += 1
        if chosen != NONE:
            stack[n_stacked, 0] = graph.splits[chosen].no
            stack[n_stacked + 1, 0] = graph.splits[chosen].yes
            n_stacked += 2
    return n_listed


@inlined
def _next_action(graph: Graph, search: Uct, number: int, work: int) -> int:
    """The next split, leaf by leaf and by rank, that gives a new tree and survives pruning."""
    node, place = search.nodes[number], 0
    n_listed = _list_regions(graph, search) if node.n_leaves < graph.limits.max_leaves else 0
    for leaf in search.preorder[:n_listed]:
        if graph.regions[leaf].chosen != NONE:
            continue
        if graph.regions[leaf].n_ranked == 0:
            rank(graph, leaf, search.top_k)
        split = graph.regions[leaf].first_split
        while split != NONE:
            place += 1
            if place > node.n_tried:
                verdict = _REMOVED
                if (
                    search.tree_index[find_slot(search.tree_index, node.key + mix(split)), KEY]
                    == EMPTY
                ):
                    verdict = _judge(graph, search, split, n_listed, work)
                if verdict == _INTERRUPTED:
                    return NONE
                node.n_tried = place
                if verdict == _SURVIVES:
                    return int(split)
            split = graph.splits[split].next
    node.is_expanded = True
    return NONE


@inlined
def _judge(graph: Graph, search: Uct, split_number: int, n_listed: int, work: int) -> int:
    """Statistical pruning: complete the tree greedily, prune it, and see if the split remains."""
    regions, split, losses = graph.regions, graph.splits[split_number], search.losses
    if split.yes == NONE and not expand(graph, split_number):
        return _REMOVED
    search.preorder[n_listed], search.preorder[n_listed + 1] = split.yes, split.no
    for leaf in search.preorder[: n_listed + 2]:
        is_leaf = regions[leaf].chosen == NONE and leaf != split.region
        is_unknown = is_leaf and regions[leaf].completed_loss < 0
        if is_unknown and not _complete(graph, search, leaf, work):
            return _INTERRUPTED
    with_split = regions[split.yes].completed_loss + regions[split.no].completed_loss
    if with_split >= regions[split.region].loss - _TIE:
        return _REMOVED
    # Bottom up. `holder` is the place on the stack of the subtree that holds the split.
    n_stacked, holder = 0, NONE
    for place in range(n_listed - 1, -1, -1):
        number = search.preorder[place]
        region = regions[number]
        if number == split.region:
            losses[n_stacked], holder = with_split, n_stacked
        elif region.chosen == NONE:
            losses[n_stacked] = region.completed_loss
        else:
            n_stacked -= 2
            subtree = losses[n_stacked] + losses[n_stacked + 1]
            if holder >= n_stacked:
                if subtree >= region.loss - _TIE:
                    return _REMOVED
                holder = n_stacked
            losses[n_stacked] = min(subtree, region.loss)
        n_stacked += 1
    return _SURVIVES


@inlined
def _complete(graph: Graph, search: Uct, number: int, work: int) -> bool:
    """Find the loss of the region's pruned greedy tree. False if it must be taken up again."""
    regions, pending = graph.regions, search.pending
    pending[0], n_pending = number, 1
    while n_pending > 0:
        if not _may_go_on(graph, search, work):
            return False
        region = regions[pending[n_pending - 1]]
        rank(graph, pending[n_pending - 1], search.top_k)
        loss = region.loss
        if region.first_split != NONE and expand(graph, region.first_split):
            split = graph.splits[region.first_split]
            unknown = split.yes if regions[split.yes].completed_loss < 0 else split.no
            if regions[unknown].completed_loss < 0:
                pending[n_pending] = unknown
                n_pending += 1
                continue
            loss = min(loss, regions[split.yes].completed_loss + regions[split.no].completed_loss)
        region.completed_loss = loss
        n_pending -= 1
    return True


@inner
def _add_node(graph: Graph, search: Uct, parent: int, split: int, trees: FoundTrees) -> None:
    """Make a search node of the chosen tree, write the tree, and back up its reward."""
    nodes, number = search.nodes, search.n_nodes[0]
    search.n_nodes[0] += 1
    node = nodes[number]
    node.parent, node.split, node.n_leaves = parent, split, 1
    node.first_child = node.next_sibling = NONE
    if parent != NONE:
        above = nodes[parent]
        node.key, node.n_leaves = above.key + mix(split), above.n_leaves + 1
        search.tree_index[find_slot(search.tree_index, node.key), KEY] = node.key
        if above.first_child == NONE:
            above.first_child = number
        else:
            nodes[above.last_child].next_sibling = number
        above.last_child = number
    clear(search.tally)
    costs = graph.criterion.costs
    for listed in search.preorder[: _list_regions(graph, search)]:
        region = graph.regions[listed]
        write_node(trees, LEAF if region.chosen == NONE else region.chosen)
        if region.chosen == NONE:
            judged = HELD_OUT_WEIGHT if _has_validation(graph) else WEIGHT
            add_leaf(search.tally, graph.sums[listed, judged], region.label, costs)
    end_tree(trees)
    summarise(search.tally, search.metrics)
    while number != NONE:
        nodes[number].visits += 1
        nodes[number].reward += search.metrics[search.reward_metric]
        number = nodes[number].parent


@inner
def _has_validation(graph: Graph) -> bool:
    """A table of a few rows may leave none; rewards then come from the induction rows."""
    return bool(graph.regions[ROOT].n_rows > graph.regions[ROOT].n_real)


@inner
def _prune_moves(search: Uct) -> None:
    """Commit to the path of best mean reward, except for its last `prune_depth - 1` moves."""
    nodes, path, length = search.nodes, search.preorder, 0
    number = SEARCH_ROOT
    while number != NONE:
        path[length] = number
        length += 1
        child, number, best_mean = nodes[number].first_child, NONE, -math.inf
        while child != NONE:
            node = nodes[child]
            if not (node.is_exhausted or node.is_dropped) and node.reward / node.visits > best_mean:
                number, best_mean = child, node.reward / node.visits
            child = node.next_sibling
    for level in range(length - search.prune_depth):
        nodes[path[level]].is_expanded = True
        child = nodes[path[level]].first_child
        while child != NONE:
            nodes[child].is_dropped = child != path[level + 1]
            child = nodes[child].next_sibling
