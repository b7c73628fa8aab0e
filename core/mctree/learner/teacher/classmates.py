"""Made rows for classes: each is a real row, blended with others of its class."""

import math

import numpy as np

from mctree.learner.kernels.arrays import Flags, Floats, Ints
from mctree.learner.teacher.inputs import Examples

_N_MATES = 3  # whose sum is nearly normal
_MAX_SWAPPED_VALUES = 4  # a number with no more distinct values is treated as a category


def mix_classmates(examples: Examples, n_made_rows: int, rng: np.random.Generator) -> Ints:
    """[feature, made row]: the known row that gives the value. Rows give as much as they weigh.

    A category is the row's own or a classmate's. All of a row's numbers move together, by the same
    mates' departures from their class's mean, which keeps how the numbers vary with each other.
    Swapping them one by one would make rows unlike any real one, and spend leaves on those.
    """
    labels, tuning = examples.targets.labels, examples.tuning
    order = examples.known[np.argsort(labels[examples.known], kind="stable")]
    bases = examples.spread_by_weight(order, n_made_rows, rng)
    classes = labels[bases]
    sizes = np.bincount(classes)
    first, size = (np.cumsum(sizes) - sizes)[classes], sizes[classes]

    def draw_mates() -> Ints:
        return np.asarray(bases[first + (rng.random(n_made_rows) * size).astype(np.int64)])

    blended = np.array([bases, *(draw_mates() for _ in range(_N_MATES))])
    shares = np.asarray(rng.normal(0, math.sqrt(tuning.mates_variance / _N_MATES), blended.shape))
    shares[0] = math.sqrt(1 - tuning.mates_variance)
    sources = np.empty((examples.features[-1] + 1, n_made_rows), np.int64)
    for feature, givers in enumerate(sources):
        givers[:] = np.where(rng.random(n_made_rows) < tuning.mate_chance, draw_mates(), bases)
        values, *gaps = examples.inputs[examples.features == feature]
        if len(np.unique(values)) > _MAX_SWAPPED_VALUES:
            has_value = gaps[0] == 0 if gaps else np.ones(len(values), np.bool_)
            means = _class_means(examples, values, has_value)
            wanted = means[bases] + (shares * ((values - means) * has_value)[blended]).sum(axis=0)
            wanted += rng.normal(scale=tuning.jitter, size=n_made_rows)
            rows = np.flatnonzero(has_value[givers])
            # Dealing real values out by rank keeps a column's shape, such as a heap of zeros.
            givers[rows[np.argsort(wanted[rows])]] = _by_value(givers[rows], values)
    return sources


def _class_means(examples: Examples, values: Floats, has_value: Flags) -> Floats:
    """For each real row, the mean of its class."""
    labels, weights = examples.targets.labels, examples.targets.weights * has_value
    totals = np.bincount(labels, weights)
    return np.asarray(np.bincount(labels, weights * values) / np.where(totals, totals, 1))[labels]


def _by_value(rows: Ints, values: Floats) -> Ints:
    """The rows sorted by their values. There are few different ones, so they are counted."""
    order = np.argsort(values, kind="stable")
    return np.repeat(order, np.bincount(rows, minlength=len(values))[order])
