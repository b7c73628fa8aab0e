"""What a region's sums mean: its label, its loss as a leaf, and the purity that ranks its tests.

No other kernel knows a loss or an impurity. `sums` is one region's [N_SUMS, class].
"""

import math

import numpy as np

from mctree.learner.kernels.arrays import (
    AMOUNT,
    LOSS_OFFSET,
    MASS,
    REAL_MASS,
    SIZE,
    SQUARED_WEIGHT,
    WEIGHT,
    Criterion,
    Floats,
    Record,
)
from mctree.learner.kernels.compiler import inlined, inner

GINI, ENTROPY = range(2)  # impurities
BLENDED, LOGARITHMIC, PESSIMISTIC = range(3)  # losses
SQUARED, POISSON = range(3, 5)  # of a number and of a count: each is both an impurity and a loss

_TINY = 1e-12
_VALUE_STEPS = 2.0**32  # values are rounded, so that leaves of one value tie whatever their weights


@inlined
def is_quantity(criterion: Criterion) -> bool:
    return criterion.loss >= SQUARED


@inner
def level_of(criterion: Criterion, sums: Floats, inherited: float) -> float:
    """The real rows' rate of the event, or their value as in `Quantity.levels`."""
    if not is_quantity(criterion):
        return rate_of(criterion, sums, criterion.event, 1.0)
    if sums[WEIGHT, 0] == 0:
        return inherited
    size = max(sums[REAL_MASS, SIZE] + criterion.smoothing, _TINY)
    value = (sums[REAL_MASS, AMOUNT] + criterion.smoothing) / size
    return float(np.rint(value * _VALUE_STEPS) / _VALUE_STEPS)


@inner
def is_pure(criterion: Criterion, sums: Floats, region: Record) -> bool:
    """Whether no split of it can gain anything."""
    if is_quantity(criterion):
        return bool(sums[REAL_MASS, AMOUNT] == 0 or region.loss <= _TINY * sums[LOSS_OFFSET, 0])
    n_present = 0
    for c in range(sums.shape[1]):
        n_present += sums[WEIGHT, c] > 0
    return n_present < 2


@inner
def predict_alike(criterion: Criterion, one: Record, other: Record) -> bool:
    """Whether the objective sees no difference between two regions as leaves."""
    if is_quantity(criterion):
        return bool(one.level == other.level)
    return bool(criterion.labels_matter and one.label == other.label)


@inner
def is_large_enough(criterion: Criterion, side: Floats, whole: Floats) -> bool:
    """Whether both sides of a split have the least size."""
    if criterion.least_size == 0:
        return True
    size = side[REAL_MASS, SIZE]
    return bool(min(size, whole[REAL_MASS, SIZE] - size) >= criterion.least_size)


@inner
def label_of(criterion: Criterion, sums: Floats) -> int:
    """The label that costs the real rows least, as in `classes.labels`."""
    weights, label, least = sums[WEIGHT], 0, math.inf
    for predicted in range(len(weights)):
        cost = 0.0
        for actual in range(len(weights)):
            cost += weights[actual] * criterion.costs[actual, predicted]
        is_tied = abs(cost - least) <= _TINY * cost
        if weights[predicted] > weights[label] if is_tied else cost < least:
            label, least = predicted, cost
    return label


@inner
def rate_of(criterion: Criterion, sums: Floats, label: int, smoothing: float) -> float:
    """The class's rate among the real rows. With a smoothing of 1, as in `classes.rates`."""
    rows_per_weight, n_rows = _rows_per_weight(sums), 0.0
    for c in range(sums.shape[1]):
        n_rows += sums[WEIGHT, c] * rows_per_weight
    count = sums[WEIGHT, label] * rows_per_weight + smoothing * criterion.prior[label]
    return float(count / (n_rows + smoothing))


@inner
def leaf_loss(criterion: Criterion, sums: Floats, region: Record) -> float:
    """Of all the mass, though the label, the rates and the value come from real rows alone."""
    if is_quantity(criterion):
        of_size, of_amount = _unit_losses(criterion, region.level)
        loss = sums[LOSS_OFFSET, 0] + of_size * sums[MASS, SIZE] + of_amount * sums[MASS, AMOUNT]
        return float(max(loss, 0.0))
    label = region.label
    errors = total = squares = surprise = weight = 0.0
    for c in range(sums.shape[1]):
        mass = sums[MASS, c]
        errors += mass * criterion.costs[c, label]
        total += mass * criterion.class_weights[c]
        squares += (mass * criterion.class_weights[c]) ** 2
        weight += sums[WEIGHT, c]
        if criterion.loss == LOGARITHMIC and mass > 0:
            surprise -= mass * math.log(rate_of(criterion, sums, c, criterion.smoothing))
    if criterion.loss == LOGARITHMIC or total == 0:
        return surprise
    if criterion.loss == PESSIMISTIC:
        return total * _pessimistic_rate(criterion, weight * _rows_per_weight(sums), errors / total)
    gini = max(total - squares / total, 0.0)
    return (1 - criterion.gini_share) * errors + criterion.gini_share * gini


@inner
def marginal_losses(criterion: Criterion, sums: Floats, region: Record, losses: Floats) -> None:
    """What one more unit of mass in each class or slot would add to the leaf's loss."""
    if is_quantity(criterion):
        losses[SIZE], losses[AMOUNT] = _unit_losses(criterion, region.level)
        return
    weights, total, squares = criterion.class_weights, _TINY, 0.0
    for c in range(len(losses)):
        total += sums[MASS, c] * weights[c]
        squares += (sums[MASS, c] * weights[c]) ** 2
    for c in range(len(losses)):
        if criterion.loss == LOGARITHMIC:
            losses[c] = -math.log(rate_of(criterion, sums, c, 1.0))
        else:
            gini = weights[c] * (1 - 2 * (sums[MASS, c] * weights[c]) / total + squares / total**2)
            error = criterion.costs[c, region.label]
            losses[c] = (1 - criterion.gini_share) * error + criterion.gini_share * gini


@inner
def loss_if_merged(criterion: Criterion, one: Floats, other: Floats) -> float:
    """What the blended loss would gain if two leaves with one label were a single leaf."""
    total_a = total_b = _TINY
    squares_a = squares_b = squares_both = 0.0
    for c in range(one.shape[1]):
        a = one[MASS, c] * criterion.class_weights[c]
        b = other[MASS, c] * criterion.class_weights[c]
        total_a, total_b = total_a + a, total_b + b
        squares_a, squares_b = squares_a + a * a, squares_b + b * b
        squares_both += (a + b) ** 2
    apart = squares_a / total_a + squares_b / total_b
    return criterion.gini_share * (apart - squares_both / (total_a + total_b))


@inner
def purity(criterion: Criterion, yes: Floats, total: Floats) -> float:
    """Higher for purer sides. A test's gain is this less the purity with no row answering yes.

    Both arrays hold each class's mass times its split weight.
    """
    if criterion.impurity >= SQUARED:
        return _quantity_purity(criterion, yes, total)
    yes_sum = no_sum = yes_terms = no_terms = 0.0
    if criterion.impurity == ENTROPY:
        for c in range(len(total)):
            yes_sum += yes[c]
            no_sum += total[c] - yes[c]
            yes_terms += _n_log_n(criterion, yes[c]) + _n_log_n(criterion, total[c] - yes[c])
        return yes_terms - _n_log_n(criterion, yes_sum) - _n_log_n(criterion, no_sum)
    for c in range(len(total)):
        no = total[c] - yes[c]
        yes_sum += yes[c]
        no_sum += no
        yes_terms += yes[c] * yes[c]
        no_terms += no * no
    return yes_terms / max(yes_sum, _TINY) + no_terms / max(no_sum, _TINY)


@inner
def _quantity_purity(criterion: Criterion, yes: Floats, total: Floats) -> float:
    yes_size, no_size = yes[SIZE], total[SIZE] - yes[SIZE]
    if yes_size > 0 and min(yes_size, no_size) + _TINY < criterion.least_size:
        return -math.inf
    yes_amount, no_amount = yes[AMOUNT], total[AMOUNT] - yes[AMOUNT]
    yes_value, no_value = yes_amount / max(yes_size, _TINY), no_amount / max(no_size, _TINY)
    if criterion.impurity == POISSON:
        yes_value, no_value = math.log(max(yes_value, _TINY)), math.log(max(no_value, _TINY))
    return float(yes_amount * yes_value + no_amount * no_value)


@inner
def _unit_losses(criterion: Criterion, value: float) -> tuple[float, float]:
    """Of a unit of SIZE and one of AMOUNT, in squared error or in half the Poisson deviance."""
    if criterion.loss == SQUARED:
        return value * value, -2 * value
    return value, -math.log(max(value, _TINY))


@inner
def _n_log_n(criterion: Criterion, mass: float) -> float:
    if len(criterion.n_log_n):
        return float(criterion.n_log_n[int(mass)])
    return mass * math.log(max(mass, _TINY))


@inner
def _rows_per_weight(sums: Floats) -> float:
    """The effective number of real rows, for each unit of their weight."""
    weight = squares = 0.0
    for c in range(sums.shape[1]):
        weight += sums[WEIGHT, c]
        squares += sums[SQUARED_WEIGHT, c]
    return weight / squares if squares > 0 else 0.0


@inner
def _pessimistic_rate(criterion: Criterion, n_rows: float, error_rate: float) -> float:
    """C4.5's upper confidence limit: exact for no errors, else normal with a half-row margin."""
    errors = error_rate * n_rows
    flawless = 1 - criterion.confidence ** (1 / n_rows)
    if errors == 0:
        return float(flawless)
    z, rate = criterion.deviations, (max(errors, 1.0) + 0.5) / n_rows
    limit = 1.0
    if rate < 1:
        spread = math.sqrt(rate * (1 - rate) / n_rows + z * z / (4 * n_rows * n_rows))
        limit = (rate + z * z / (2 * n_rows) + z * spread) / (1 + z * z / n_rows)
    return float(limit if errors >= 1 else flawless + errors * (limit - flawless))
