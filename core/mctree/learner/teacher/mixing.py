"""Made rows: each is a real row with some of its values taken from neighbours."""

import math

import numpy as np

from mctree.learner.kernels.arrays import Ints
from mctree.learner.teacher.inputs import Examples
from mctree.learner.teacher.random_trees import grow_trees


def mix_neighbours(examples: Examples, n_made_rows: int, rng: np.random.Generator) -> Ints:
    """[feature, made row]: the known row that gives the value. Rows give as much as they weigh.

    Neighbours stand close in the order of a random tree's leaves. So they agree in the features
    that matter, and the others are shuffled, which breaks their chance ties to the target.
    """
    n_trees = min(math.ceil(n_made_rows / len(examples.known)), examples.tuning.max_orderings)
    n_each = math.ceil(n_made_rows / n_trees)
    return np.hstack([_mix_along_a_tree(examples, n_each, rng) for _ in range(n_trees)])


def _mix_along_a_tree(examples: Examples, n_made_rows: int, rng: np.random.Generator) -> Ints:
    free = examples._replace(directions=0 * examples.directions)
    _, order = grow_trees(free, examples.tuning.ordering, np.zeros(examples.targets.n_outputs), rng)
    n_rows, reach = len(order), examples.tuning.neighbour_reach
    line = np.pad(examples.spread_by_weight(order, n_rows, rng), reach, mode="symmetric")
    centres = ((np.arange(n_made_rows) + rng.random()) * n_rows / n_made_rows).astype(np.int64)
    shape = (examples.features[-1] + 1, n_made_rows)
    places = rng.integers(2 * reach + 1, size=shape, dtype=np.uint8)
    swap_chances = rng.uniform(examples.tuning.least_swap_chance, 1, n_made_rows)
    places[rng.random(shape, np.float32) > swap_chances] = reach
    return np.asarray(line[centres + places])
