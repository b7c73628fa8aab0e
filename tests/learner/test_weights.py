from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.outcomes.classes.rates import node_rates, smoothed_rates
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from mctree.model.tree import Sums, Tree, TreeNode
from tests.learner.problems import (
    METHODS,
    assert_labelled_by_the_rule,
    mixed_problem,
    predict,
    problem_of,
    quick,
    run,
    some,
    weighted,
)


def with_random_weights(problem, seed, scale=1.0):
    rng = np.random.default_rng(seed)
    train, test = (
        weighted(rows, scale * rng.exponential(size=len(rows)) * (rng.random(len(rows)) > 0.1))
        for rows in (problem.train, problem.test)
    )
    return replace(problem, train=train, test=test)


@pytest.mark.parametrize("objective", ["f1_macro", "log_loss"])
@pytest.mark.parametrize("teacher", ["auto", "off"])
def test_sums_labels_and_figures_are_those_of_the_weighted_rows(objective, teacher):
    problem = with_random_weights(mixed_problem(0, objective=objective), 0)
    collector = run(problem, **quick("frontier", objective=objective, teacher=teacher))
    for tree in [collector.baseline_tree(), *map(collector.tree, some(collector, 10))]:
        assert tree == count_rows(tree, problem.train, None, problem.test, Classes(tuple(range(3))))
        assert tree == tree_from_stored(tree_to_stored(tree))
        assert_labelled_by_the_rule(tree, problem.schema, "frontier")
    best = collector.best()
    for place, rows in (0, problem.train), (2, problem.test):
        predicted = predict(collector.tree(best), rows.values)
        expected = f1_score(rows.labels, predicted, average="macro", sample_weight=rows.weights)
        assert collector.metrics[best, place, 1] == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_without_weights_every_method_labels_by_the_same_rule_as_the_model(method):
    objective = "log_loss" if method == "greedy" else "balanced_accuracy"
    problem = mixed_problem(1, objective=objective)
    collector = run(problem, **quick(method, objective=objective))
    for seq in some(collector, 10):
        assert_labelled_by_the_rule(collector.tree(seq), problem.schema, method)


def test_the_unit_of_weight_changes_nothing():
    one, other = (with_random_weights(mixed_problem(2), 0, scale) for scale in (1.0, 7.3e9))
    assert run(one, iterations=60).blocks == run(other, iterations=60).blocks


def test_weights_decide_the_split():
    a, b = np.tile([0, 1], 200), np.tile([0, 0, 1, 1], 100)
    problem = problem_of([a, b], np.where(np.arange(400) < 300, a, b))
    heavy = replace(problem, train=weighted(problem.train, np.where(np.arange(400) < 300, 1, 9)))
    stumps = [run(p, **quick("frontier", max_leaves=2)) for p in (problem, heavy)]
    assert [c.tree(c.best()).nodes[0].test.feature for c in stumps] == [0, 1]
    assert [c.baseline_tree().nodes[0].test.feature for c in stumps] == [0, 1]


def test_few_effective_rows_buy_few_leaves():
    problem = mixed_problem(3, n_rows=1500)
    few = replace(problem, train=weighted(problem.train, np.where(np.arange(1500) < 60, 1e4, 1)))
    many, few = (run(p, **quick("frontier")) for p in (problem, few))
    assert 2 * few.n_leaves[few.best()] < many.n_leaves[many.best()]


def test_a_rate_is_smoothed_by_one_effective_row():
    root = TreeNode(0, Sums((1, 1), (3.0, 1.0), (9.0, 1.0)))
    effective = 16 / 10
    prior = (effective / 4 + 1) / (effective + 2)
    rates = smoothed_rates(Tree((root,)), 0)
    assert rates[1] == pytest.approx((effective / 4 + prior) / (effective + 1))
    assert node_rates(Tree((root,))).tolist() == [rates]
