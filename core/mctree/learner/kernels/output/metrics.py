"""The metrics of a tree, from what its leaves predict."""

import math

from mctree.learner.kernels.arrays import Floats
from mctree.learner.kernels.compiler import inner

RIGHT, ACTUAL, PREDICTED, COST = range(4)  # the rows of a tally, which has a column for each class
N_TALLIES = 4
ACCURACY, F1_MACRO, BALANCED_ACCURACY, ERROR_COST = range(4)


@inner
def clear(tally: Floats) -> None:
    for row in range(N_TALLIES):
        for c in range(tally.shape[1]):
            tally[row, c] = 0.0


@inner
def add_leaf(tally: Floats, weights: Floats, label: int, costs: Floats) -> None:
    tally[RIGHT, label] += weights[label]
    for c in range(len(weights)):
        tally[ACTUAL, c] += weights[c]
        tally[PREDICTED, label] += weights[c]
        tally[COST, c] += weights[c] * costs[c, label]


@inner
def summarise(tally: Floats, metrics: Floats) -> None:
    """Fill in the four metrics; all are NaN for no rows."""
    n_rows = right = cost = f1 = recall = 0.0
    n_occurring = n_present = 0
    for c in range(tally.shape[1]):
        n_rows += tally[ACTUAL, c]
        right += tally[RIGHT, c]
        cost += tally[COST, c]
        if tally[ACTUAL, c] + tally[PREDICTED, c] > 0:
            f1 += 2 * tally[RIGHT, c] / (tally[ACTUAL, c] + tally[PREDICTED, c])
            n_occurring += 1
        if tally[ACTUAL, c] > 0:
            recall += tally[RIGHT, c] / tally[ACTUAL, c]
            n_present += 1
    is_empty = n_rows == 0
    metrics[ACCURACY] = math.nan if is_empty else right / n_rows
    metrics[F1_MACRO] = math.nan if is_empty else f1 / n_occurring
    metrics[BALANCED_ACCURACY] = math.nan if is_empty else recall / n_present
    metrics[ERROR_COST] = math.nan if is_empty else cost / n_rows
