"""Kernels against their naive twins."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mctree.learner.classes import c45
from mctree.learner.kernels.splits.thresholds import threshold_between
from tests.learner import naive
from tests.learner.problems import paths, predict, problem_of, rows_by_node, run

DAY = 86_400.0
finite = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (42, 43, 42.5),
        (10, 90, 50),
        (0.002, 0.004, 0.003),
        (-3, 2, 0),
        (91, 117, 100),
        (16777216, 16777217, 16777216.5),
        (0.1, math.nextafter(0.1, 1), math.nextafter(0.1, 1)),
    ],
)
def test_known_thresholds(low, high, expected):
    assert repr(threshold_between(float(low), float(high), False)) == repr(float(expected))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(finite, finite, st.booleans())
@example(-1.7e308, 1.7e308, False)
@example(0.0, 5e-324, False)
def test_a_threshold_always_parts_its_neighbours(a, b, is_date):
    if a != b:
        assert min(a, b) < threshold_between(min(a, b), max(a, b), is_date) <= max(a, b)


def test_a_threshold_is_the_shortest_decimal_in_the_middle_half():
    rng = np.random.default_rng(0)
    for _ in range(500):
        scale = 10.0 ** rng.integers(-12, 12)
        low = rng.normal() * scale
        high = low + rng.exponential() * scale * 10.0 ** rng.integers(-4, 1)
        middle, reach = (Fraction(low) + Fraction(high)) / 2, (Fraction(high) - Fraction(low)) / 4
        roundings = (round(middle, digits) for digits in itertools.count(-15))
        expected = next(rounded for rounded in roundings if abs(rounded - middle) <= reach)
        assert threshold_between(low, high, False) == float(expected)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (100 * DAY, 110 * DAY, 105 * DAY),
        (100 * DAY, 101 * DAY, 101 * DAY),
        (-4 * DAY, -2 * DAY, -3 * DAY),
        (100 * DAY + 1000, 100 * DAY + 7000, 100 * DAY + 3600),
        (100 * DAY + 7, 100 * DAY + 8, 100 * DAY + 8),
        (0.25, 0.35, 0.3),
        (100 * DAY, 2_932_896.5 * DAY, 2_932_896 * DAY),  # 9999-12-31, for "no end"
        (-719_162 * DAY, 100 * DAY, -719_161 * DAY),  # 0001-01-01, for "no start"
    ],
)
def test_dates_are_parted_at_the_roundest_time(low, high, expected):
    assert threshold_between(low, high, True) == expected


def every_partition(column, is_categorical):
    gaps, known = np.isnan(column), np.unique(column[~np.isnan(column)])
    if is_categorical:
        subsets = (s for n in range(len(known)) for s in itertools.combinations(known, n))
        sides = [np.isin(column, subset) for subset in subsets]
    else:
        sides = [column < value for value in known]
    return [yes for side in sides for yes in (side, side | gaps)]


@pytest.mark.parametrize(
    ("method", "impurity"), [("greedy", naive.log_loss), ("frontier", naive.gini)]
)
@pytest.mark.parametrize("seed", range(8))
def test_each_greedy_split_is_the_purest_of_all(seed, method, impurity):
    rng = np.random.default_rng(seed)
    columns = rng.integers(0, [[40], [6], [5], [2]], (4, 400)).astype(float)
    columns[:3][rng.random((3, 400)) < 0.15] = np.nan
    rates = [rng.normal(size=41)[np.nan_to_num(c, nan=40).astype(int)] for c in columns]
    labels = (sum(rates) + np.nan_to_num(columns[0] - 20) / 10 > 0).astype(int)
    one_rollout = {"iterations": 1, "teacher": "off"} if method == "frontier" else {}
    problem = problem_of(columns, labels, categorical=(1, 3))
    collector = run(problem, method=method, objective="log_loss", min_leaf_rows=1, **one_rollout)
    tree = collector.tree(int(np.argmin(np.abs(collector.n_leaves - 10))))
    reached = rows_by_node(tree, columns)
    assert tree.n_leaves > 2

    def after(here, yes):
        return impurity(labels[here][yes]) + impurity(labels[here][~yes])

    for number, node in enumerate(tree.nodes):
        if node.test is not None:
            here = reached[number]
            options = [y for f in range(4) for y in every_partition(columns[f, here], f in (1, 3))]
            least = min(after(here, yes) for yes in options if 0 < yes.sum() < len(yes))
            assert after(here, reached[node.yes][here]) == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_c45_equals_recursive_growth_and_pruning(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 15, (3, 200)).astype(float)
    labels = np.digitize(values[0] - values[1] + rng.normal(0, 3, 200), [-3, 4])

    def pruned(rows):
        as_leaf = naive.pessimistic_errors(labels[rows], 0.25), 1
        if not (tests := naive.ranked_tests(values, labels, rows, min_rows=2)):
            return as_leaf
        yes, no = map(pruned, naive.sides(values, rows, tests[0]))
        return min(as_leaf, (yes[0] + no[0], yes[1] + no[1]))

    monkeypatch.setattr(c45, "tune", lambda *_: c45.Tuning(0.25, 0))
    collector = run(problem_of(values, labels), method="c45")
    estimate, n_leaves = pruned(np.arange(200))
    assert collector.n_leaves[collector.best()] == n_leaves
    assert collector.score[collector.best()] == pytest.approx(1 - estimate / 200)
    assert collector.baseline_tree() == collector.tree(collector.best())


def test_greedy_always_splits_the_leaf_that_gains_most():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 15, (3, 400)).astype(float)
    labels = np.digitize(values[0] - values[1] + rng.normal(0, 2, 400), [-3, 4])
    collector = run(problem_of(values, labels), method="greedy")
    leaves = [np.arange(400)]
    assert len(collector) > 5
    for seq in range(len(collector)):
        found = sorted(leaf.train.rows for leaf, _ in paths(collector.tree(seq)))
        assert found == sorted(tuple(np.bincount(labels[rows], None, 3)) for rows in leaves)
        _, place, test = max(
            (naive.gain(values, labels, rows, test), place, test)
            for place, rows in enumerate(leaves)
            for test in naive.ranked_tests(values, labels, rows)[:1]
        )
        leaves += naive.sides(values, leaves.pop(place), test)
    assert collector.best() == len(collector) - 1


@pytest.mark.parametrize("method", ["c45", "greedy", "frontier"])
def test_binning_loses_no_clean_split(method):
    """Neither one inside a bin in a long tail, nor one that shows only below another split."""
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(2, 8000))
    labels = ((values[0] > 0.77) & (values[1] > 1.23)) | (values[0] > np.sort(values[0])[-30])
    options = {"iterations": 50} if method == "frontier" else {}
    collector = run(problem_of(values, labels), method=method, **options)
    tree = collector.tree(collector.best())
    assert tree.n_leaves == 4
    assert (predict(tree, values) == labels).all()


def test_categories_beyond_the_bins_stay_together():
    categories = np.concatenate([np.repeat(np.arange(253), 8), np.arange(253, 700)])
    labels = (categories >= 253) | (categories < 10)
    collector = run(problem_of([categories], labels, categorical=(0,)), method="c45")
    test = collector.tree(collector.best()).nodes[0].test
    assert test.categories == set(categories[~labels])  # so a new one goes with the rare
