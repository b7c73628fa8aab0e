"""`min_leaf_share`: a floor on each leaf's share of the training rows, by weight and exposure."""

from dataclasses import replace

import numpy as np
import pytest

from mctree.model.routing import route
from tests.learner.problems import (
    METHODS,
    aim_of,
    all_trees,
    mixed_problem,
    problem_of,
    quick,
    run,
    weighted,
)
from tests.support.outcomes import EXAMPLES


def least_share(tree, rows):
    sizes = np.ones(len(rows))
    for factor in rows.weights, rows.exposure:
        sizes = sizes if factor is None else sizes * factor
    by_node = np.bincount(route(tree, rows.values), sizes, len(tree.nodes))
    return by_node[tree.leaf_ids].min() / sizes.sum()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_its_baseline_keep_the_floor(method):
    found = run(mixed_problem(0), **quick(method, min_leaf_share=0.3))
    shares = [
        min(tree.nodes[leaf].train.n for leaf in tree.leaf_ids) / tree.nodes[0].train.n
        for tree in [found.baseline_tree(), *all_trees(found)]
    ]
    assert 0.3 <= min(shares) < 0.4


@pytest.mark.parametrize("kind", EXAMPLES)
def test_every_outcome_keeps_the_floor_by_weight_and_exposure(kind):
    problem = EXAMPLES[kind]().problem()
    weights = np.random.default_rng(0).lognormal(size=len(problem.train))
    problem = replace(problem, train=weighted(problem.train, weights))
    options = {**aim_of(problem), "min_leaf_share": 0.1}
    found = run(
        problem, **quick("frontier", teacher="auto" if kind == "class" else "off", **options)
    )
    trees = [found.baseline_tree(), *all_trees(found)]
    assert 0.1 - 1e-9 <= min(least_share(tree, problem.train) for tree in trees) < 0.13


@pytest.mark.parametrize("weights", [np.ones(1000), np.arange(1000) % 7 + 1])
def test_a_cut_moves_to_the_first_place_that_meets_the_floor(weights):
    problem = problem_of([np.arange(1000)], np.arange(1000) < 50)
    problem = replace(problem, train=weighted(problem.train, weights))
    found = run(problem, **quick("frontier", min_leaf_share=0.07, max_leaves=2))
    n_needed = np.searchsorted(np.cumsum(weights) * 100, 7 * weights.sum()) + 1
    assert found.tree(found.best()).nodes[1].train.n == n_needed


def test_one_heavy_row_may_be_a_leaf():
    problem = problem_of([np.arange(100)], np.arange(100) == 0, categorical=(0,))
    problem = replace(problem, train=weighted(problem.train, [50] + [1] * 99))
    found = run(problem, **quick("frontier", min_leaf_share=0.3))
    assert sorted(node.train.n for node in found.tree(found.best()).nodes) == [1, 99, 100]
