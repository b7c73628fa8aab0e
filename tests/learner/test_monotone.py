"""Monotone directions and ordered levels, judged by what trees answer on a grid of records."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from mctree.learner.tuning import SEARCH
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.routing import route
from tests.learner import naive
from tests.learner.directions import breaks_a_direction, unruly_problem
from tests.learner.problems import (
    all_trees,
    constrained,
    mixed_problem,
    problem_of,
    retune,
    run,
    weighted,
)

AIMS = {
    "f1": ({}, {}),
    "log_loss": ({"objective": "log_loss"}, {"objective": "log_loss", "min_leaf_rows": 3}),
    "recall": ({"objective": "specificity", "min_recall": 0.8}, {"min_recall": 0.8}),
}


@pytest.mark.parametrize("aim", AIMS)
@pytest.mark.parametrize("seed", range(4))
def test_no_candidate_breaks_a_direction(seed, aim):
    schema, options = AIMS[aim]
    directions = [{0: 1, 1: -1, 2: 1}, {0: -1, 2: -1}, {1: -1}, {0: 1, 2: 1}][seed]
    problem = unruly_problem(seed, **schema)
    if seed % 2:
        weights = np.random.default_rng(seed).exponential(size=500)
        problem = replace(problem, train=weighted(problem.train, weights))
    options = {**options, "iterations": 120, "max_leaves": 14, "teacher": ["auto", "off"][seed > 0]}
    free = run(constrained(problem, ordered=(2,)), **options)
    assert any(breaks_a_direction(tree, directions) for tree in all_trees(free))
    trees = all_trees(run(constrained(problem, directions, ordered=(2,)), **options))
    assert max(tree.n_leaves for tree in trees) >= 6
    assert not any(breaks_a_direction(tree, directions) for tree in trees)


@pytest.mark.parametrize("seed", range(6))
def test_each_size_gets_the_best_tree_that_obeys(seed):
    rng = np.random.default_rng(seed)
    values, labels = rng.integers(0, 3, (3, 150)).astype(float), rng.integers(0, 2, 150)
    grid = np.array(list(itertools.product(range(3), repeat=3)), float).T
    prior = (labels.sum() + 1) / (150 + 2)

    def loss_if_monotone(tree):
        leaves, risks = naive.leaves(tree, values, np.arange(150)), np.empty(27)
        for rows, cells in zip(leaves, naive.leaves(tree, grid, np.arange(27)), strict=True):
            risks[cells] = (labels[rows].sum() + prior) / (len(rows) + 1)
        rises, falls = (np.diff(risks.reshape(3, 3, 3), axis=axis) for axis in (0, 1))
        obeys = (rises >= 0).all() and (falls <= 0).all()
        return sum(naive.log_loss(labels[rows]) for rows in leaves) if obeys else np.inf

    problem = constrained(problem_of(values, labels), {0: 1, 1: -1})
    collector = run(problem, objective="log_loss", teacher="off", max_leaves=4, min_leaf_rows=1)
    found = np.full(4, np.inf)
    for tree in map(collector.tree, collector.frontier()):
        leaves = route(tree, values)
        found[tree.n_leaves - 1] = sum(naive.log_loss(labels[leaves == n]) for n in set(leaves))
    every = (naive.every_tree(values, np.arange(150), n) for n in range(1, 5))
    assert found == pytest.approx([min(map(loss_if_monotone, trees)) for trees in every])


def test_labels_keep_the_order_where_smoothing_alone_puts_probabilities_in_it():
    values = np.repeat([0, 1, 2], [100, 10, 400])
    labels = np.repeat([1, 0, 1, 0, 1], [51, 49, 5, 5, 400])
    problem = constrained(problem_of([values], labels), {0: 1})
    collector = run(problem, objective="log_loss", min_leaf_rows=1, teacher="off", iterations=50)
    assert collector.n_leaves.max() == 2  # the third leaf would be a tie, labelled 0


def test_threads_change_no_monotone_tree(monkeypatch):
    retune(monkeypatch, SEARCH, two_shard_cells=1, slice_work=300_000)
    problem = constrained(unruly_problem(0), {0: 1, 1: -1})
    one, three = (run(problem, threads=n, iterations=100, teacher="off") for n in (1, 3))
    assert (one.shapes, one.blocks) == (three.shapes, three.blocks)


@pytest.mark.parametrize("seed", range(3))
def test_a_test_cuts_the_order_of_levels_once_and_lists_the_smaller_side(seed):
    problem = mixed_problem(seed)
    values = problem.train.values
    values[2] = np.where(values[2] == 3, 4, values[2])  # a level without rows
    problem = constrained(problem, ordered=(2,))
    collector = run(problem, iterations=200, teacher="off")
    n_tests = 0
    for tree in [collector.baseline_tree(), *all_trees(collector)[::5]]:
        assert tree == count_rows(tree, problem.train, None, problem.test, Classes(tuple(range(3))))
        for node in tree.nodes:
            if node.test and node.test.feature == 2 and node.test.op != "missing":
                n_tests += 1
                listed = [level in node.test.categories for level in range(7)]
                assert node.test.op == "in" and np.count_nonzero(np.diff(listed)) == 1
                assert tree.nodes[node.yes].train.n <= tree.nodes[node.no].train.n
    assert n_tests > 10
