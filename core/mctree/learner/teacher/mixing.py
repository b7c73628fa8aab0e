"""Made rows: each is a real row with some of its values taken from near neighbours."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.teacher.ensemble import Matrix
from mctree.learner.tuning import TEACHER


def mix_neighbours(inputs: list[Matrix], importance: Floats, rng: np.random.Generator) -> Ints:
    """[feature, made row]: the real row that gives the value, its base or a neighbour of that.

    Neighbours are near in the features that matter, so the others are shuffled freely, which
    breaks their chance ties to the class.
    """
    widths = [columns.shape[1] for columns in inputs]
    by_feature = np.add.reduceat(importance, np.cumsum(widths) - widths)
    places = np.hstack(inputs) * np.repeat(by_feature, widths)
    finder = NearestNeighbors(n_neighbors=TEACHER.n_neighbours, algorithm="brute").fit(places)
    neighbours = finder.kneighbors(return_distance=False)
    base = np.resize(rng.permutation(len(places)), TEACHER.n_made_rows)
    shape = (len(inputs), TEACHER.n_made_rows)
    swapped = neighbours[base, rng.integers(TEACHER.n_neighbours, size=shape)]
    return np.where(rng.random(shape) < TEACHER.swap_chance, swapped, base)
