"""A table that tempts trees to break a direction, and a grid of records that shows if they do."""

import numpy as np

from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.routing import route
from tests.learner.problems import (
    problem_of,
)

SIZES = (7, 5, 4, 4)  # a number, a number with gaps, levels, and categories


def unruly_problem(seed, **schema):
    """Its rates rise and fall at random, so that most trees break any direction."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(0, np.array(SIZES)[:, None], (4, 500))
    odds = rng.normal(size=SIZES)[tuple(cells)] + (cells[0] - cells[1] + cells[2] - 2) / 3
    values = cells.astype(float)
    values[1:][rng.random((3, 500)) < 0.1] = np.nan
    return problem_of(values, rng.logistic(size=500) < odds, categorical=(2, 3), **schema)


def breaks_a_direction(tree, directions):
    """Each axis of the grid ends with two values outside the order: an unseen one, and a gap."""
    axes = [[*np.arange(0, size, 1 if i > 1 else 0.5), 99, np.nan] for i, size in enumerate(SIZES)]
    grid = np.array(np.meshgrid(*axes, indexing="ij"))
    leaves = route(tree, grid.reshape(4, -1)).reshape(grid.shape[1:])
    answers = node_rates(tree)[:, 1], np.array([node.label for node in tree.nodes])
    return any(
        (sign * np.diff(np.moveaxis(answer[leaves], feature, 0)[:-2], axis=0) < 0).any()
        for feature, sign in directions.items()
        for answer in answers
    )
