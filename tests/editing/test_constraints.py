"""The constraints of a job that a user's tree is said to break."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from mctree.editing import broken_constraints, own_tree
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.outcomes.classes.rates import smoothed_rates
from mctree.model.routing import route
from mctree.model.schema import Feature, Schema
from tests.editing.drafts import GRADES, LOANS_TABLE, below, split
from tests.model.trees import random_tree
from tests.tables.samples import job, problem

TWO_TESTS = below("score", 600, no=split("grade", "in", values=["fair"]))


def broken(given, threshold=None, **options):
    options |= {"positive_class": "bad"}
    built, _ = problem(LOANS_TABLE, **options)
    tree = own_tree(given, built, job(**options), threshold=threshold)
    return [notice["code"] for notice in broken_constraints(tree, built.schema, job(**options))]


@pytest.mark.parametrize(
    ("code", "too_tight", "loose_enough"),
    [
        ("max_leaves", {"max_leaves": 2}, {"max_leaves": 3}),
        ("max_depth", {"max_depth": 1}, {"max_depth": 2}),
        ("min_leaf_rows", {"min_leaf_rows": 90}, {"min_leaf_rows": 50}),
        (
            "max_feature_cost",
            {"max_feature_cost": 2, "features": {"score": {"cost": 2}, "grade": {"cost": 1}}},
            {"max_feature_cost": 3, "features": {"score": {"cost": 2}, "grade": {"cost": 1}}},
        ),
        (
            "levels",
            {"features": {"grade": {"levels": GRADES}}},
            {"features": {"grade": {"levels": ["fair", "poor", "fine"]}}},
        ),
        (
            "monotone",
            {"features": {"score": {"monotone": "increasing"}}},
            {"features": {"score": {"monotone": "decreasing"}}},
        ),
        ("min_recall", {"min_recall": 0.99, "threshold": 0.5}, {"min_recall": 0.99}),
    ],
)
def test_each_broken_constraint_is_named(code, too_tight, loose_enough):
    assert broken(TWO_TESTS, **too_tight) == [f"breaks_{code}"]
    assert broken(TWO_TESTS, **loose_enough) == []


def test_a_gap_that_the_author_clears_against_the_floor_is_named():
    def rule(**gaps):
        test = split("grade", "in", {"label": "good"}, {"label": "bad"}, values=["fine"], **gaps)
        return broken(test, min_recall=0.1)

    assert (rule(missing="yes"), rule(missing="no"), rule()) == (["breaks_min_recall"], [], [])


def test_a_leaf_may_be_exactly_as_small_as_the_floor():
    assert broken(split("grade", "in", values=["fair"]), min_leaf_rows=100) == []
    assert broken(split("grade", "in", values=["fair"]), min_leaf_rows=101) == [
        "breaks_min_leaf_rows"
    ]


def test_a_column_that_a_path_tests_twice_is_paid_for_once():
    twice = below("score", 600, no=below("score", 700))
    assert broken(twice, max_feature_cost=2, features={"score": {"cost": 2}}) == []


@pytest.mark.parametrize(("costs", "cap"), [((0.1, 0.2), 0.3), ((1 / 3, 1 / 3), 2 / 3)])
def test_costs_may_add_up_to_exactly_the_cap(costs, cap):
    features = {"score": {"cost": costs[0]}, "grade": {"cost": costs[1]}}
    assert broken(TWO_TESTS, features=features, max_feature_cost=cap, start_tree=TWO_TESTS) == []
    too_tight = broken(TWO_TESTS, features=features, max_feature_cost=cap - 1e-9)
    assert too_tight == ["breaks_max_feature_cost"]


def test_a_direction_is_reported_exactly_when_some_pair_of_records_breaks_it():
    features = (
        Feature("a", "numeric", low=0.0, high=4.0, monotone="increasing"),
        Feature("b", "categorical", categories=("x", "y", "z")),
        Feature("c", "numeric", low=0.0, high=4.0),
    )
    schema, verdicts = Schema("y", Classes((0, 1), positive_class=1), features), []
    for seed in range(200):
        tree = random_tree(np.random.default_rng(seed), schema, 2 + seed % 5)
        if seed % 2:  # so that the risks alone decide
            tree = replace(tree, nodes=tuple(replace(node, label=0) for node in tree.nodes))
        cuts = [-1, *sorted(node.test.threshold for node in tree.nodes if node.test)]
        grid = np.array(list(product([0, 1, 2, 3, np.nan], [*cuts, np.nan], cuts)))
        leaves = route(tree, grid[:, [2, 0, 1]].T).reshape(-1, len(cuts))
        answers = np.array(
            [[smoothed_rates(tree, i)[1], n.label] for i, n in enumerate(tree.nodes)]
        )
        verdicts.append(bool((np.diff(answers[leaves], axis=1) < 0).any()))
        assert bool(broken_constraints(tree, schema, job())) == verdicts[-1], seed
    assert 30 < sum(verdicts) < 170
