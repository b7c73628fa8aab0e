"""A region's label, its loss as a leaf, and the purity by which tests are ranked."""

import math

from mctree.learner.kernels.compiler import inner, kernel
from mctree.learner.kernels.layout import (
    BLENDED,
    ENTROPY,
    LOGARITHMIC,
    NONE,
    Floats,
    Graph,
    Rules,
)

_TIE = 1e-12
_SMOOTHING_ROWS = 1.0


@inner
def purity(criterion: int, n_log_n: Floats, yes: Floats, total: Floats) -> float:
    """Higher for purer sides. A test's gain is this less the purity with no row answering yes."""
    yes_sum = no_sum = yes_terms = no_terms = 0.0
    if criterion == ENTROPY:
        for c in range(len(total)):
            yes_sum += yes[c]
            no_sum += total[c] - yes[c]
            yes_terms += n_log_n[int(yes[c])] + n_log_n[int(total[c] - yes[c])]
        return float(yes_terms - n_log_n[int(yes_sum)] - n_log_n[int(no_sum)])
    for c in range(len(total)):
        no = total[c] - yes[c]
        yes_sum += yes[c]
        no_sum += no
        yes_terms += yes[c] * yes[c]
        no_terms += no * no
    return yes_terms / max(yes_sum, _TIE) + no_terms / max(no_sum, _TIE)


@inner
def ranking_weight(rules: Rules, label: int) -> float:
    """Information gain is of plain counts, as in C4.5."""
    return 1.0 if rules.criterion == ENTROPY else float(rules.class_weights[label])


@inner
def weigh_region(graph: Graph, number: int) -> None:
    """Set the total mass that cuts divide, with none of it on the yes side."""
    rules, sums = graph.rules, graph.sums[number]
    n_classes = len(rules.costs)
    for c in range(n_classes):
        mass = rules.real_mass * sums[c] + rules.taught_mass * sums[n_classes + c]
        graph.scratch.total_mass[c] = mass * ranking_weight(rules, c)
        graph.scratch.yes_mass[c] = 0.0


@inner
def price(graph: Graph, number: int) -> None:
    """Label the region by its real rows alone, and charge it for all that it learns from."""
    rules, region, sums = graph.rules, graph.regions[number], graph.sums[number]
    n_classes = len(rules.costs)
    label, least = 0, math.inf
    for predicted in range(n_classes):
        cost = 0.0
        for actual in range(n_classes):
            cost += sums[actual] * rules.costs[actual, predicted]
        is_tied = abs(cost - least) <= _TIE * cost
        if sums[predicted] > sums[label] if is_tied else cost < least:
            label, least = predicted, cost
    errors = weighted = squares = surprise = 0.0
    for c in range(n_classes):
        mass = rules.real_mass * sums[c] + rules.taught_mass * sums[n_classes + c]
        errors += mass * rules.costs[c, label]
        weighted += mass * rules.class_weights[c]
        squares += (mass * rules.class_weights[c]) ** 2
        if rules.charge == LOGARITHMIC and mass > 0:
            smoothing = _SMOOTHING_ROWS if rules.is_taught else 0.0
            surprise += mass * _surprise(sums[c], region.n_real, n_classes, smoothing)
    weighted = max(weighted, _TIE)
    if rules.charge == BLENDED:
        gini = max(weighted - squares / weighted, 0.0)
        region.loss = (1 - rules.gini_share) * errors + rules.gini_share * gini
    elif rules.charge == LOGARITHMIC:
        region.loss = surprise
    else:
        rate = pessimistic_rate(rules, region.n_real, errors / weighted)
        region.loss = weighted * rate
    region.label = label
    region.completed_loss = -1.0
    region.front_size = 1
    leaf = graph.fronts[region.front_at]
    leaf.loss = leaf.floor = region.loss
    leaf.split = NONE


@inner
def _surprise(n_of_class: int, n_rows: int, n_classes: int, smoothing: float) -> float:
    return -math.log((n_of_class + smoothing / n_classes) / (n_rows + smoothing))


@inner
def row_losses(graph: Graph, number: int, losses: Floats) -> None:
    """What one more unit of each class would add to the leaf's loss."""
    rules, region, sums = graph.rules, graph.regions[number], graph.sums[number]
    weigh_region(graph, number)
    mass, total, squares = graph.scratch.total_mass, _TIE, 0.0
    for c in range(len(losses)):
        total += mass[c]
        squares += mass[c] ** 2
    for c in range(len(losses)):
        if rules.charge == LOGARITHMIC:
            losses[c] = _surprise(sums[c], region.n_real, len(losses), _SMOOTHING_ROWS)
        else:
            gini = rules.class_weights[c] * (1 - 2 * mass[c] / total + squares / total**2)
            error = rules.costs[c, region.label]
            losses[c] = (1 - rules.gini_share) * error + rules.gini_share * gini


@kernel
def price_all(graph: Graph) -> None:
    """Charge every region anew, after a change of rules. Fronts start again from leaves."""
    for number in range(graph.used[0].regions):
        price(graph, number)


@inner
def pessimistic_rate(rules: Rules, n_rows: int, error_rate: float) -> float:
    """C4.5's upper confidence limit: exact for no errors, else normal with a half-row margin."""
    errors = error_rate * n_rows
    flawless = 1 - rules.confidence ** (1 / n_rows)
    if errors == 0:
        return float(flawless)
    z, rate = rules.deviations, (max(errors, 1.0) + 0.5) / n_rows
    limit = 1.0
    if rate < 1:
        spread = math.sqrt(rate * (1 - rate) / n_rows + z * z / (4 * n_rows * n_rows))
        limit = (rate + z * z / (2 * n_rows) + z * spread) / (1 + z * z / n_rows)
    return float(limit if errors >= 1 else flawless + errors * (limit - flawless))
