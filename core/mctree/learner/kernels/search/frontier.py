"""Monte Carlo tree search over regions: select, expand, roll out, back up."""

from typing import NamedTuple

from mctree.learner.kernels.arrays import NONE, ROOT, Floats, FoundTrees, Graph, Records, record
from mctree.learner.kernels.compiler import as_int, inlined, inner, kernel
from mctree.learner.kernels.graph.fronts import back_up, back_up_grown, best_size
from mctree.learner.kernels.graph.regions import expand, grow, has_room
from mctree.learner.kernels.output.trees import end_tree, write_best, write_node, write_within
from mctree.learner.kernels.primitives import draw
from mctree.learner.kernels.references import by_reference
from mctree.learner.kernels.search.refit import RefitScratch, refit
from mctree.learner.kernels.search.selection import MAX_RANKED, Policy, divide_budget, select

PROGRESS = record(iterations="i8", idle="i8")  # idle: descents in a row that found nothing to try


@by_reference
class Search(NamedTuple):
    policy: Policy
    progress: Records  # one PROGRESS
    path: Records  # [depth] of STEP
    reported: Floats  # [leaves - 1]: the loss of the last best tree written
    refit_scratch: RefitScratch


@kernel
def run_frontier(
    graph: Graph, search: Search, trees: FoundTrees, iterations: int, work: int
) -> None:
    """Search until there are `iterations`, `work` is done, or an array may fill up."""
    policy, progress = search.policy, search.progress[0]
    graph.used[0].work = 0
    while (
        progress.iterations < iterations
        and progress.idle < policy.max_idle
        and graph.used[0].work < work
        and has_room_for_iteration(graph, trees)
    ):
        budget = policy.only_refitted or draw_budget(graph, search)
        moved = False
        if policy.only_refitted or draw(policy.random) < policy.refit_chance:
            n_leaves = best_size(graph.fronts, graph.regions[ROOT], budget)
            moved = refit(graph, search.refit_scratch, n_leaves, policy.random)
        if not moved and not policy.only_refitted:
            moved = simulate(graph, search, as_int(ROOT), budget, trees)
            end_tree(trees)
        progress.iterations += moved
        progress.idle = 0 if moved else progress.idle + 1
        _write_improved(graph, search, trees)


@inner
def simulate(graph: Graph, search: Search, number: int, budget: int, trees: FoundTrees) -> bool:
    """Try a new split at or below the region, and append the subtree. False if none is left."""
    if budget <= graph.regions[number].min_leaves:
        return False
    depth, is_untried = select(
        graph, search.policy, number, budget, search.progress[0].idle, search.path
    )
    path = search.path[:depth]
    is_expanded = is_untried and expand(graph, path[-1].split)
    if is_expanded:
        _roll_out(graph, path[-1].split, path[-1].budget)
    elif is_untried:
        graph.splits[path[-1].split].rolled_out = graph.limits.max_leaves
    # Even if nothing was found: a region on the path may have improved under another parent.
    for level in range(depth - 1 - is_untried, -1, -1):
        back_up(graph, path[level].split)
    if is_expanded:
        _write_path_tree(graph, path, trees)
    return is_untried


@inner
def draw_budget(graph: Graph, search: Search) -> int:
    """Evenly on a log scale, but first the largest, which gives trees of every size."""
    fewest, most = graph.regions[ROOT].min_leaves + 1, graph.limits.max_leaves
    if search.progress[0].iterations == 0:
        return most
    return min(int(fewest * ((most + 1) / fewest) ** draw(search.policy.random)), most)


@inlined
def _roll_out(graph: Graph, split_number: int, budget: int) -> None:
    """Complete the split greedily, some way past the budget, and back up to its region."""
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
        below = graph.limits.max_leaves if is_complete else min(below, n_leaves)
        split.rolled_out = max(split.rolled_out, below)
    top = graph.splits[split_number]
    top.rolled_out = max(top.rolled_out, graph.limits.max_leaves if is_complete else n_leaves)


@inlined
def _write_path_tree(graph: Graph, path: Records, trees: FoundTrees) -> None:
    """The subtree along the path, with the best subtrees that fit beside it."""
    last = path[-1]
    last.went_yes = False
    last.yes_budget = divide_budget(graph, graph.splits[last.split], last.budget)[0]
    for step in path:
        write_node(trees, step.split)
        if not step.went_yes:
            write_within(graph, graph.splits[step.split].yes, step.yes_budget, trees)
    for level in range(len(path) - 1, -1, -1):
        step = path[level]
        if step.went_yes or level == len(path) - 1:
            write_within(graph, graph.splits[step.split].no, step.budget - step.yes_budget, trees)


@inlined
def _write_improved(graph: Graph, search: Search, trees: FoundTrees) -> None:
    root = graph.regions[ROOT]
    for k in range(root.front_size):
        loss = graph.fronts[root.front_at + k].loss
        if loss < search.reported[k]:
            search.reported[k] = loss
            write_best(graph, k + 1, trees)


@kernel
def room_for_iteration(max_leaves: int) -> tuple[int, int, int]:
    """The most regions, splits and front entries that one iteration can add."""
    n_touched = 4 * max_leaves
    return 2 * n_touched, MAX_RANKED * n_touched, n_touched * (max_leaves + 2)


@inner
def has_room_for_iteration(graph: Graph, trees: FoundTrees) -> bool:
    max_leaves = graph.limits.max_leaves
    n_regions, n_splits, n_fronts = room_for_iteration(max_leaves)
    n_free_trees = len(trees.ends) - trees.written[0].trees
    return bool(has_room(graph, n_regions, n_splits, n_fronts) and n_free_trees > max_leaves + 1)
