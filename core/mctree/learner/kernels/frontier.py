"""Monte Carlo tree search over regions: select, open, roll out, back up."""

import math
from typing import NamedTuple

import numpy as np

from mctree.learner.kernels.compiler import as_int, inlined, inner, kernel
from mctree.learner.kernels.fronts import (
    back_up,
    back_up_grown,
    best_size,
    end_tree,
    floor_at,
    write_best,
    write_node,
    write_subtree,
)
from mctree.learner.kernels.layout import NONE, ROOT, Floats, Graph, Ints, Record, Records, Trees
from mctree.learner.kernels.primitives import draw
from mctree.learner.kernels.ranking import rank
from mctree.learner.kernels.refit import Workbench, refit
from mctree.learner.kernels.regions import grow, has_room

MAX_RANKED = 64
_RANKING_STEP = 4  # ranking is paid for again each time that a region needs more splits
_EXPLORATION = 0.05
_WIDENING = 0.6
_RANDOM_DIVISION_CHANCE = 0.25
_REFIT_CHANCE = 0.3
_LEAST_PROMISE = 0.02  # the share of its loss that any region is thought able to shed
_PATIENCE = 8  # idle descents
IDLE_DESCENTS = 5000  # so many in a row without anything new to try end the search

STEP = np.dtype([("split", "i8"), ("went_yes", "i8"), ("other_budget", "i8")])
TALLY = np.dtype([("iterations", "i8"), ("idle", "i8")])


class Search(NamedTuple):
    tally: Records  # one TALLY
    random: Ints
    path: Records  # [depth] of STEP
    reported: Floats  # [leaves - 1]: the loss of the last best tree written
    lane: int  # this search takes the root's splits whose rank is `lane` modulo `n_lanes`
    n_lanes: int
    bench: Workbench


@kernel
def room_for_iteration(max_leaves: int) -> tuple[int, int, int]:
    """The most regions, splits and front entries that one iteration can add."""
    n_touched = 4 * max_leaves
    return 2 * n_touched, MAX_RANKED * n_touched, n_touched * (max_leaves + 2)


@kernel
def run_frontier(graph: Graph, search: Search, trees: Trees, iterations: int, work: int) -> None:
    """Search until there are `iterations`, `work` is done, or an array may fill up."""
    tally, max_leaves = search.tally[0], graph.rules.max_leaves
    n_regions, n_splits, n_fronts = room_for_iteration(max_leaves)
    graph.used[0].work = 0
    while (
        tally.iterations < iterations
        and tally.idle < IDLE_DESCENTS
        and graph.used[0].work < work
        and has_room(graph, n_regions, n_splits, n_fronts)
        and trees.written[0].trees + max_leaves + 1 < len(trees.ends)
    ):
        budget = max_leaves  # so that the first iteration gives trees of every size
        if tally.iterations > 0:
            budget = int(2 * ((max_leaves + 1) / 2) ** draw(search.random))
        moved = False
        if draw(search.random) < _REFIT_CHANCE:
            n_leaves = best_size(graph.fronts, graph.regions[ROOT], budget)
            moved = refit(graph, search.bench, n_leaves, search.random)
        if not moved and max_leaves > 1:
            moved = _descend(graph, search, budget, trees)
        tally.iterations += moved
        tally.idle = 0 if moved else tally.idle + 1
        _write_improved(graph, search, trees)


@inlined
def _descend(graph: Graph, search: Search, budget: int, trees: Trees) -> bool:
    """Walk down to a split not yet rolled out at its budget, and roll it out."""
    number, depth, found = as_int(ROOT), 0, False
    while number != NONE:
        split_number = _select(graph, search, number, budget)
        if split_number == NONE:
            break
        split = graph.splits[split_number]
        split.visits += 1
        step = search.path[depth]
        step.split = split_number
        depth += 1
        if split.rolled_out < budget:
            _roll_out(graph, split_number, budget)
            found = True
            break
        yes_budget = _divide(graph, split, budget)[0]
        if draw(search.random) * _boldness(search) > 1 - _RANDOM_DIVISION_CHANCE:
            yes_budget = 1 + int(draw(search.random) * (budget - 1))
        yes_pull = _pull(graph, graph.regions[split.yes], yes_budget)
        no_pull = _pull(graph, graph.regions[split.no], budget - yes_budget)
        step.went_yes = draw(search.random) * (yes_pull + no_pull) < yes_pull
        step.other_budget = budget - yes_budget if step.went_yes else yes_budget
        budget -= step.other_budget
        number = NONE if yes_pull + no_pull == 0 else split.yes if step.went_yes else split.no
    # Even if nothing was found: a region on the path may have improved under another parent.
    for level in range(depth - 1 - found, -1, -1):
        back_up(graph, search.path[level].split)
    if found:
        _write_path_tree(graph, search.path[:depth], budget, trees)
    return found


@inlined
def _boldness(search: Search) -> float:
    """The longer nothing new turns up, the further afield the search looks."""
    return float(1 + search.tally[0].idle / _PATIENCE)


@inlined
def _select(graph: Graph, search: Search, number: int, budget: int) -> int:
    """Among more splits the more visits: one to roll out, else the best by UCB."""
    region = graph.regions[number]
    boldness = _boldness(search)
    width = 1 + int(_WIDENING * math.sqrt(region.visits * boldness))
    region.visits += 1
    n_lanes = search.n_lanes if number == ROOT else 1
    n_ranked = 1
    while n_ranked < min(width * n_lanes, MAX_RANKED):
        n_ranked *= _RANKING_STEP
    rank(graph, number, n_ranked)
    floor = floor_at(graph.fronts, region, budget)
    scale = max(region.loss - floor, _LEAST_PROMISE * region.loss, 1e-300)
    log_visits = math.log(region.visits)
    best, best_bound = NONE, -math.inf
    # The split of the best tree comes first: if a refit made it, it is in no list.
    split_number = graph.fronts[region.front_at + best_size(graph.fronts, region, budget) - 1].split
    place = -1
    if split_number == NONE:
        split_number, place = region.first_split, 0
    while split_number != NONE and place < width * n_lanes:
        split = graph.splits[split_number]
        if place < 0 or place % n_lanes == search.lane % n_lanes:
            if split.rolled_out < budget:
                return int(split_number)
            if split.yes != NONE:
                merit = (floor - _divide(graph, split, budget)[1]) / scale
                # All budgets share the count of visits. Without some chance, a split that small
                # budgets favour would look too well tried for the larger ones.
                bonus = boldness * math.sqrt(log_visits / (split.visits + 1))
                bound = merit + _EXPLORATION * (bonus + (boldness - 1) * draw(search.random))
                if bound > best_bound:
                    best, best_bound = split_number, bound
        split_number, place = region.first_split if place < 0 else split.next, place + 1
    graph.used[0].work += 2 * place * budget
    return best


@inner
def _divide(graph: Graph, split: Record, budget: int) -> tuple[int, float]:
    """The yes side's share of the budget that the fronts suggest, and the loss with it."""
    yes, no = graph.regions[split.yes], graph.regions[split.no]
    spare = budget - yes.front_size - no.front_size
    if spare >= 0:
        share = yes.front_size + spare * yes.n_real // (yes.n_real + no.n_real)
        return share, floor_at(graph.fronts, yes, budget) + floor_at(graph.fronts, no, budget)
    best, least = 1, math.inf
    for share in range(max(1, budget - no.front_size), min(yes.front_size, budget - 1) + 1):
        loss = floor_at(graph.fronts, yes, share) + floor_at(graph.fronts, no, budget - share)
        if loss < least:
            best, least = share, loss
    return best, least


@inner
def _pull(graph: Graph, region: Record, budget: int) -> float:
    if budget < 2 or region.is_final:
        return 0.0
    return budget * max(floor_at(graph.fronts, region, budget), _LEAST_PROMISE * float(region.loss))


@inlined
def _roll_out(graph: Graph, split_number: int, budget: int) -> None:
    n_leaves = budget + budget // 2
    n_grown = grow(graph, split_number, n_leaves)
    back_up_grown(graph, n_grown)
    is_complete = n_grown + 1 < n_leaves  # then no larger budget would add anything
    for place in range(n_grown - 1, -1, -1):
        split = graph.splits[graph.scratch.grown[place]]
        below = 0
        for child in (split.yes, split.no):
            greedy = graph.regions[child].first_split
            below += 1 if greedy == NONE else max(graph.splits[greedy].rolled_out, 1)
        below = graph.rules.max_leaves if is_complete else min(below, n_leaves)
        split.rolled_out = max(split.rolled_out, below)
    top = graph.splits[split_number]
    top.rolled_out = max(top.rolled_out, graph.rules.max_leaves if is_complete else n_leaves)


@inlined
def _write_path_tree(graph: Graph, path: Records, budget: int, trees: Trees) -> None:
    """The whole tree along the path, with the best subtrees that fit beside it."""
    last, final = path[len(path) - 1], graph.splits[path[len(path) - 1].split]
    if final.yes == NONE:
        return
    yes_budget = _divide(graph, final, budget)[0]
    last.went_yes, last.other_budget = True, budget - yes_budget
    for step in path:
        write_node(trees, step.split)
        if not step.went_yes:
            _write_within(graph, graph.splits[step.split].yes, step.other_budget, trees)
    _write_within(graph, final.yes, yes_budget, trees)
    for level in range(len(path) - 1, -1, -1):
        step = path[level]
        if step.went_yes:
            _write_within(graph, graph.splits[step.split].no, step.other_budget, trees)
    end_tree(trees)


@inner
def _write_within(graph: Graph, number: int, budget: int, trees: Trees) -> None:
    write_subtree(graph, number, best_size(graph.fronts, graph.regions[number], budget), trees)


@inlined
def _write_improved(graph: Graph, search: Search, trees: Trees) -> None:
    root = graph.regions[ROOT]
    for k in range(root.front_size):
        loss = graph.fronts[root.front_at + k].loss
        if loss < search.reported[k]:
            search.reported[k] = loss
            write_best(graph, k + 1, trees)
