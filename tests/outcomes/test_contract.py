"""What holds for every outcome, from the table to the answer. test_routes.py has the API's part."""

import pickle
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from mctree.model.outcomes.base import OutcomeKind
from tests.learner.naive import every_test, sides
from tests.outcomes.kinds import KINDS, estimator, split_target
from tests.support.outcomes import EXAMPLES

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.parametrize("kind", get_args(OutcomeKind)),
]

QUICK = {"iterations": 60, "teacher": "off", "max_leaves": 8}


def example_of(kind, weighted=False, seed=0):
    example = EXAMPLES[kind](seed=seed)
    return example.weighted() if weighted else example


@cache
def fitted(kind, weighted=False):
    example = example_of(kind, weighted)
    return estimator(kind, example, **QUICK).fit(*split_target(example))


def every_size(model):
    return [model.with_leaves(tree["n_leaves"], largest=True) for tree in model.frontier_]


def test_the_true_tree_is_found(kind):
    example, model = example_of(kind), fitted(kind)
    assert model.options_["outcome"] == kind
    assert model.n_leaves_ <= 5
    first, region, noise = model.feature_importances_[:3]
    assert min(first, region) > 0.1 > noise
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert example.features[0] in model.explain(split_target(example)[0][:1])[0]["text"]


@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_equal_independent_ones(kind, weighted):
    model = fitted(kind, weighted).with_leaves(8, largest=True)
    for seed in (0, 1):
        X, y = split_target(example_of(kind, weighted, seed))
        right = KINDS[kind].metrics(model, X, y, X["weight"].to_numpy() if weighted else None)
        ours = model.evaluate(X, y)["metrics"] if seed else model.describe()["metrics"]["train"]
        assert {name: ours[name] for name in right} == pytest.approx(right, rel=1e-6)


def least_losses(values, loss, max_leaves):
    """By brute force, for at most 1, 2, ... leaves."""

    @cache
    def least(members, n_leaves):
        rows = np.array(members)
        best = loss(rows)
        for test in every_test(values, rows) if n_leaves > 1 else ():
            yes, no = map(tuple, sides(values, rows, test))
            best = min(best, *(least(yes, k) + least(no, n_leaves - k) for k in range(1, n_leaves)))
        return best

    return [least(tuple(range(values.shape[1])), n) for n in range(1, max_leaves + 1)]


@pytest.mark.parametrize("draw", ["draw", "draw_long_tailed"])
@pytest.mark.parametrize("seed", range(2))
def test_a_tiny_table_gives_the_trees_of_brute_force(kind, draw, seed):
    rng, n_rows, max_leaves = np.random.default_rng(seed), 24, 4
    values = rng.integers(0, 3, (3, n_rows)).astype(float)
    y, years = getattr(KINDS[kind], draw)(rng, n_rows), rng.uniform(0.5, 2, n_rows)
    example = example_of(kind)
    X = pd.DataFrame(values.T, columns=list("abc"))
    X = X.assign(years=years) if "years" in example.frame else X
    options = {"teacher": "off", "min_leaf_rows": 1, "max_leaves": max_leaves}
    model = estimator(kind, example, **KINDS[kind].exact, **options).fit(X, y)

    def loss(rows):
        return KINDS[kind].loss(y, years, rows)

    found = []
    for n in range(1, max_leaves + 1):
        leaves = model.with_leaves(n, largest=True).apply(X)
        found.append(sum(loss(leaves == leaf) for leaf in np.unique(leaves)))
    assert found == pytest.approx(least_losses(values, loss, max_leaves), rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_no_candidate_breaks_a_direction(kind, direction):
    example = example_of(kind, weighted=True)
    # The level rises with the first number and is flat in the other, so noise tempts a search.
    first, _, other = example.features
    features = {first: {"monotone": "increasing"}, other: {"monotone": direction}}
    X, y = split_target(example)
    model = estimator(
        kind, example, features=features, min_leaf_rows=3, **QUICK | {"max_leaves": 14}
    )
    sizes = every_size(model.fit(X, y))
    assert any(other in tree["features"] for tree in model.frontier_)
    for name, sign in [(first, 1), (other, 1 if direction == "increasing" else -1)]:
        steps = np.unique(X[name].dropna())
        grid = X[:40].drop(columns=name).merge(pd.Series(steps, name=name), how="cross")[X.columns]
        for tree in sizes:
            levels = KINDS[kind].level(tree, grid).reshape(-1, len(steps))
            assert (sign * np.diff(levels) >= 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_noise_gives_one_or_two_leaves(kind, seed):
    example = EXAMPLES[kind](300, seed)
    X, y = split_target(example)
    X[example.features] = X[example.features].sample(frac=1, random_state=seed).set_index(X.index)
    # The default for classes would split to find each of them.
    objective = {"objective": "log_loss"} if kind == "class" else {}
    model = estimator(kind, example, iterations=100, **objective).fit(X, y)
    assert model.n_leaves_ <= 2


def test_the_scale_of_weights_changes_nothing(kind):
    example = example_of(kind, weighted=True)
    scaled = replace(example, frame=example.frame.assign(weight=example.frame["weight"] * 0.37))
    X, y = split_target(scaled)
    level, again = KINDS[kind].level, estimator(kind, scaled, **QUICK).fit(X, y)
    assert level(again, X) == pytest.approx(level(fitted(kind, True), X))


def test_a_pickle_answers_as_before(kind):
    model, X = fitted(kind), split_target(example_of(kind, seed=1))[0][:30]
    opened = pickle.loads(pickle.dumps(model))
    assert opened.explain(X, counterfactuals=True) == model.explain(X, counterfactuals=True)
    assert opened.describe()["metrics"] == model.describe()["metrics"]
