"""The selection rule of the search over regions: which split to try, and with how many leaves."""

import math
from typing import NamedTuple

from mctree.learner.kernels.arrays import NONE, ROOT, Graph, Ints, Record, Records, record
from mctree.learner.kernels.compiler import inner
from mctree.learner.kernels.graph.fronts import best_size, least_loss
from mctree.learner.kernels.primitives import draw
from mctree.learner.kernels.references import by_reference
from mctree.learner.kernels.splits.ranking import rank

MAX_RANKED = 64
_RANKING_STEP = 4  # ranking is paid for again each time that a region needs more splits

# One level of a descent, with the leaves that its subtree and its yes side may have.
STEP = record(split="i8", budget="i8", yes_budget="i8", went_yes="?")


@by_reference
class Policy(NamedTuple):
    """How one search selects. `learner.tuning` explains the numbers."""

    exploration: float
    widening: float
    random_division_chance: float
    refit_chance: float
    least_promise: float
    patience: float
    max_idle: int
    shard: int  # it takes the root's splits whose rank is `shard` modulo `n_shards`
    n_shards: int
    random: Ints
    only_refitted: int = 0  # if not 0, it does nothing but refit the best tree of so many leaves


@inner
def select(
    graph: Graph, policy: Policy, number: int, budget: int, idle: int, path: Records
) -> tuple[int, bool]:
    """Descend from a region. Return the path's length, and whether its last split is untried.

    A split is untried until it has been rolled out with the leaves that the descent brings it.
    """
    temperature = 1 + idle / policy.patience  # the longer nothing new turns up, the wider it looks
    depth = 0
    while number != NONE:
        split_number = _select_split(graph, policy, number, budget, temperature)
        if split_number == NONE:
            break
        split, step = graph.splits[split_number], path[depth]
        split.visits += 1
        step.split, step.budget = split_number, budget
        depth += 1
        if split.rolled_out < budget:
            return depth, True
        step.yes_budget = divide_budget(graph, split, budget)[0]
        if draw(policy.random) * temperature > 1 - policy.random_division_chance:
            fewest = graph.regions[split.yes].min_leaves
            most = budget - graph.regions[split.no].min_leaves
            step.yes_budget = fewest + int(draw(policy.random) * (most - fewest + 1))
        yes = _promise(graph, policy, graph.regions[split.yes], step.yes_budget)
        no = _promise(graph, policy, graph.regions[split.no], budget - step.yes_budget)
        step.went_yes = draw(policy.random) * (yes + no) < yes
        budget = step.yes_budget if step.went_yes else budget - step.yes_budget
        number = NONE if yes + no == 0 else split.yes if step.went_yes else split.no
    return depth, False


@inner
def _select_split(
    graph: Graph, policy: Policy, number: int, budget: int, temperature: float
) -> int:
    """Progressive widening: among more splits the more visits, an untried one, else by UCB."""
    region = graph.regions[number]
    n_shards = policy.n_shards if number == ROOT else 1
    width = n_shards * (1 + int(policy.widening * math.sqrt(region.visits * temperature)))
    region.visits += 1
    n_ranked = 1
    while n_ranked < min(width, MAX_RANKED):
        n_ranked *= _RANKING_STEP
    rank(graph, number, n_ranked)
    least = least_loss(graph.fronts, region, budget)
    scale = max(region.loss - least, policy.least_promise * region.loss, 1e-300)
    log_visits = math.log(region.visits)
    best, best_bound = NONE, -math.inf
    # The split of the best tree comes first: if a refit made it, it is in no list.
    split_number = graph.fronts[region.front_at + best_size(graph.fronts, region, budget) - 1].split
    place = -1
    if split_number == NONE:
        split_number, place = region.first_split, 0
    while split_number != NONE and place < width:
        split = graph.splits[split_number]
        if place < 0 or place % n_shards == policy.shard % n_shards:
            if split.rolled_out < budget:
                return int(split_number)
            if split.yes != NONE:
                value = (least - divide_budget(graph, split, budget)[1]) / scale
                # All budgets share the count of visits. Without some noise, a split that small
                # budgets favour would look too well tried for the larger ones.
                bonus = temperature * math.sqrt(log_visits / (split.visits + 1))
                noise = (temperature - 1) * draw(policy.random)
                bound = value + policy.exploration * (bonus + noise)
                if bound > best_bound:
                    best, best_bound = split_number, bound
        split_number, place = region.first_split if place < 0 else split.next, place + 1
    graph.used[0].work += 2 * place * budget
    return best


@inner
def divide_budget(graph: Graph, split: Record, budget: int) -> tuple[int, float]:
    """The yes side's share of the budget that the fronts suggest, and the loss with it."""
    fronts, yes, no = graph.fronts, graph.regions[split.yes], graph.regions[split.no]
    spare = budget - yes.front_size - no.front_size
    if spare >= 0:
        share = yes.front_size + spare * yes.n_real // max(yes.n_real + no.n_real, 1)
        return share, least_loss(fronts, yes, budget) + least_loss(fronts, no, budget)
    best, least = 1, math.inf
    for share in range(max(1, budget - no.front_size), min(yes.front_size, budget - 1) + 1):
        loss = least_loss(fronts, yes, share) + least_loss(fronts, no, budget - share)
        if loss < least:
            best, least = share, loss
    return best, least


@inner
def _promise(graph: Graph, policy: Policy, region: Record, budget: int) -> float:
    """A descent enters a side in proportion to this."""
    if budget <= region.min_leaves or region.is_terminal:
        return 0.0
    reducible = max(least_loss(graph.fronts, region, budget), policy.least_promise * region.loss)
    return float(budget * reducible)
