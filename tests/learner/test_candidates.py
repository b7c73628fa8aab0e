"""What holds of every candidate, whatever the method."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, recall_score

from mctree.learner import graph
from mctree.learner.tuning import SEARCH
from mctree.model.candidates import NO_PARENT
from mctree.model.rows import Rows
from tests.learner.problems import (
    METHODS,
    mixed_problem,
    paths,
    predict,
    problem_of,
    quick,
    retune,
    rows_by_node,
    run,
    says_yes,
    some,
)

VARIANTS = [quick(method) for method in METHODS] + [
    quick("frontier", teacher="auto"),
    quick("frontier", objective="log_loss"),
]
every_variant = pytest.mark.parametrize(
    "options", VARIANTS, ids=lambda o: "-".join(map(str, o.values()))
)


def trees_of(collector):
    return [collector.baseline_tree(), *map(collector.tree, some(collector))]


def assert_counts_are_real(collector, problem):
    n_classes = problem.schema.outcome.n_labels
    for tree in trees_of(collector):
        train, test = (rows_by_node(tree, rows.values) for rows in (problem.train, problem.test))
        for number, node in enumerate(tree.nodes):
            seen = np.add(node.train.rows, node.validation.rows if node.validation else 0).tolist()
            assert (
                seen == np.bincount(problem.train.labels[train[number]], None, n_classes).tolist()
            )
            tested = np.bincount(problem.test.labels[test[number]], None, n_classes)
            assert node.test_rows.rows == tuple(tested)


@every_variant
def test_counts_are_those_of_the_rows_that_the_printed_tests_route(options):
    problem = mixed_problem(0)
    assert_counts_are_real(run(problem, **options), problem)


@pytest.mark.parametrize("method", METHODS)
def test_stored_figures_equal_those_of_the_trees_predictions(method):
    problem = mixed_problem(1, costs=[1.0, 2.0, 0.0, 4.0, 8.0])
    collector = run(problem, **quick(method))
    for seq in some(collector, 10):
        tree, truth = collector.tree(seq), problem.test.labels
        predicted = predict(tree, problem.test.values)
        expected = [
            accuracy_score(truth, predicted),
            f1_score(truth, predicted, average="macro"),
            recall_score(truth, predicted, average="macro"),
        ]
        assert collector.metrics[seq, 2, :3] == pytest.approx(expected)
        leaves = paths(tree)
        assert collector.n_leaves[seq] == len(leaves)
        assert collector.depth[seq] == max(len(path) for _, path in leaves)
        assert set(np.flatnonzero(collector.features[seq])) == {f for _, p in leaves for f in p}
        paid = [sum(problem.schema.features[f].cost for f in set(path)) for _, path in leaves]
        assert collector.max_feature_cost[seq] == max(paid)
        sizes = [leaf.train.n for leaf, _ in leaves]
        assert collector.mean_feature_cost[seq] == pytest.approx(np.average(paid, weights=sizes))
        counts = np.array([(leaf.validation or leaf.train).rows for leaf, _ in leaves])
        right = counts * np.eye(3)[[leaf.label for leaf, _ in leaves]]
        assert collector.recall[seq] == pytest.approx(right.sum(axis=0) / counts.sum(axis=0))
    assert np.isnan(collector.metrics[:, :, 3]).all()
    assert np.isnan(collector.metrics[:, 1, :3]).all() == (method != "uct")
    assert (collector.parent_seq == NO_PARENT).all() == (method != "uct")


@pytest.mark.parametrize("seed", range(6))
@every_variant
def test_no_tree_breaks_a_limit(options, seed):
    rng = np.random.default_rng(seed)
    costs = rng.choice([0.0, 0.1, 0.2, 0.5, 1.0], 5).tolist()
    limits = {
        "max_leaves": int(rng.integers(1, 14)),
        "max_depth": int(rng.integers(1, 6)),
        "min_leaf_rows": int(rng.integers(1, 20)),
        "max_feature_cost": float(rng.choice([0.0, 0.3, 0.7, 1.2])),
    }
    problem = mixed_problem(seed, n_rows=150, costs=costs)
    collector = run(problem, **options, **limits, features={"x0": {"cost": 1}})
    for tree in [collector.baseline_tree(), *map(collector.tree, range(len(collector)))]:
        assert tree.n_leaves <= limits["max_leaves"]
        for leaf, path in paths(tree):
            assert len(path) <= limits["max_depth"]
            assert leaf.train.n >= limits["min_leaf_rows"]
            assert round(sum(costs[f] for f in set(path)), 9) <= limits["max_feature_cost"]


def test_costs_that_add_up_to_the_cap_fit_under_it():
    a, b = np.tile([0, 0, 1, 1], 20), np.tile([0, 1, 0, 1], 20)
    problem = problem_of([a, b], a & b, costs=[0.1, 0.2])
    collector = run(
        problem, **quick("frontier"), max_feature_cost=0.3, features={"x0": {"cost": 1}}
    )
    assert collector.n_leaves[collector.best()] == 3
    assert collector.max_feature_cost[collector.best()] == 0.3


@pytest.mark.parametrize("options", [o for o in VARIANTS if o["method"] != "uct"])
def test_tests_are_written_as_promised(options):
    problem = mixed_problem(2)
    values = problem.train.values
    for tree in trees_of(run(problem, **options)):
        for number, reached in rows_by_node(tree, values).items():
            if (test := tree.nodes[number].test) is None:
                continue
            here, yes = values[test.feature, reached], says_yes(test, values)[reached]
            if test.op == "in":
                assert test.categories and 2 * yes.sum() <= len(here)
            if test.op == "<":
                low, high = here[here < test.threshold].max(), here[here >= test.threshold].min()
                assert abs(test.threshold - (low + high) / 2) <= (high - low) / 3.999
            if not np.isnan(here).any():
                assert test.missing_goes_yes == (2 * yes.sum() > len(here))


@pytest.mark.parametrize(
    "options", [quick("c45"), quick("frontier"), quick("frontier", teacher="auto")]
)
def test_trees_are_distinct_and_no_split_is_pointless(options):
    collector = run(mixed_problem(3), **options)
    trees = [collector.tree(seq) for seq in range(len(collector))]
    assert len(set(trees)) == len(trees)
    for tree in trees:
        for node in tree.nodes:
            if node.test is not None:
                yes, no = tree.nodes[node.yes], tree.nodes[node.no]
                assert yes.test or no.test or yes.label != no.label


def learned(collector):
    """All that a run learned, without what it only counted."""
    trees = [[replace(n, test_rows=None) for n in tree.nodes] for tree in trees_of(collector)]
    return collector.score.tolist(), trees


@every_variant
def test_test_rows_change_no_score_and_no_tree(options):
    problem = mixed_problem(4)
    other = mixed_problem(5, n_rows=90).test
    expected = learned(run(problem, **options))
    for test in (Rows(other.values * [[100], [1], [1], [-1], [1]], other.labels), None):
        assert learned(run(replace(problem, test=test), **options)) == expected


@every_variant
def test_the_seed_decides_the_candidates_and_the_threads_do_not(options, monkeypatch):
    retune(monkeypatch, SEARCH, two_shard_cells=1, slice_work=500_000)
    problem = mixed_problem(6)
    one, three = (run(problem, **options, seed=7, threads=threads) for threads in (1, 3))
    assert (one.shapes, one.blocks, learned(one)) == (three.shapes, three.blocks, learned(three))
    assert_counts_are_real(three, problem)
    if options["method"] in ("frontier", "uct"):
        assert learned(run(problem, **options, seed=8)) != learned(one)


@pytest.mark.parametrize("method", ["frontier", "uct"])
def test_forgetting_row_lists_and_histograms_changes_nothing(method, monkeypatch):
    problem = mixed_problem(7)
    expected = learned(run(problem, **quick(method)))
    roomy = graph._new_scratch

    def cramped(table, limits, n_classes, n_rows):
        scratch = roomy(table, limits, n_classes, n_rows)
        return scratch._replace(
            arena=scratch.arena[: 3 * n_rows], histogram_owner=scratch.histogram_owner[:3]
        )

    monkeypatch.setattr(graph, "_new_scratch", cramped)
    assert learned(run(problem, **quick(method))) == expected


@pytest.mark.parametrize(("n_classes", "leaf_bits"), [(2, 3), (5, 5)])
def test_size_and_error_bound_follow_the_occam_formula(n_classes, leaf_bits):
    rng = np.random.default_rng(0)
    number, gappy, category = (rng.integers(0, n, 4000) for n in (10, 3, 4))
    columns = [number, np.where(rng.random(4000) < 0.1, np.nan, gappy), category]
    collector = run(problem_of(columns, number % n_classes, categorical=(2,)), method="greedy")
    n_tests, n = 9 + (2 * 2 + 1) + (2**3 - 1), collector.n_leaves
    bits = leaf_bits * n + (n - 1) * math.log2(n_tests)
    slack = np.sqrt((math.log(2) * bits + math.log(20)) / 8000)
    assert n.max() > 5
    assert collector.size_bits == pytest.approx(bits)
    assert collector.error_bound == pytest.approx(1 - collector.metrics[:, 0, 0] + slack)
