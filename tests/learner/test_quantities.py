"""The learner's details for outcomes without classes. tests/outcomes has the contract."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from mctree.learner import branch_targets
from mctree.learner.collect import Collector
from mctree.learner.tuning import COUNTS, NUMBERS, SEARCH, SIZING
from mctree.model.counting import count_rows
from mctree.model.outcomes.numbers.outcome import Number
from mctree.model.outcomes.times.curve import TimeSums
from mctree.model.routing import route
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Problem, Schema
from mctree.model.tree import SplitTest, Tree, TreeNode
from tests.learner.problems import all_trees, paths, retune, run
from tests.support.outcomes import claims, houses, relapses

both = pytest.mark.parametrize("example", [houses, claims])


def search(problem, **options):
    return run(problem, **{"objective": problem.schema.objective, "iterations": 60} | options)


def with_target(problem, target):
    return replace(problem, train=replace(problem.train, target=np.asarray(target, float)))


def with_feature(problem, index, **changes):
    features = list(problem.schema.features)
    features[index] = replace(features[index], **changes)
    return replace(problem, schema=replace(problem.schema, features=tuple(features)))


def smooth(problem):
    """A target without steps, which a teacher knows better than a tree."""
    first, _, other = np.nan_to_num(problem.train.values, nan=30.0)
    means = np.exp(first / 80 + other / 30)
    exposure = 1.0 if problem.train.exposure is None else problem.train.exposure
    return with_target(problem, np.random.default_rng(0).poisson(means * exposure))


def values_of(tree, problem, rows):
    return problem.schema.outcome.levels(tree)[route(tree, rows.values)]


class Phases(Collector):
    has_taught = False

    def progress(self, progress):
        self.has_taught |= progress.phase == "teaching"


@pytest.fixture
def few_made_rows(monkeypatch):
    for tuning in NUMBERS, COUNTS:
        retune(monkeypatch, tuning.teacher, least_made_rows=2000)


@both
@pytest.mark.parametrize("weighted", [False, True])
def test_a_stored_tree_has_the_sums_of_its_rows(example, weighted, monkeypatch, few_made_rows):
    monkeypatch.setattr(branch_targets, "_CHUNK_ROWS", 700)
    monkeypatch.setattr(branch_targets, "_KEPT_ROWS", 2000)
    problem = smooth((example(300).weighted() if weighted else example(300)).problem())
    found = search(with_feature(problem, 1, ordered=weighted), max_leaves=12)
    for tree in [found.baseline_tree(), *all_trees(found)[::4]]:
        counted = count_rows(tree, problem.train, None, problem.test, problem.schema.outcome)
        for ours, right in zip(tree.nodes, counted.nodes, strict=True):
            assert ours.seen == right.seen
            assert ours.train.n >= 5
            for stored, sums in (ours.train, right.train), (ours.test_rows, right.test_rows):
                assert stored[:3] == sums[:3]
                assert stored.target == pytest.approx(sums.target, rel=1e-9, abs=1e-9)
    assert np.isnan(found.error_bound).all()


@both
def test_the_teacher_changes_the_trees_and_threads_do_not(example, monkeypatch, few_made_rows):
    retune(monkeypatch, SEARCH, two_shard_cells=1, slice_work=500_000)
    problem = smooth(example(300).problem())
    one, three = (search(problem, threads=n, max_leaves=8) for n in (1, 3))
    assert (one.shapes, one.blocks) == (three.shapes, three.blocks)
    assert one.score.tolist() == three.score.tolist()
    assert one.blocks != search(problem, teacher="off", max_leaves=8).blocks


@both
def test_a_teacher_adds_no_leaves_to_a_truth_that_is_a_tree(example):
    found = search(example(1500).problem(), observer=Phases(), max_leaves=12)
    assert found.has_taught
    assert found.n_leaves[found.best()] == found.baseline_tree().n_leaves == 3


def test_the_baseline_is_scikit_learns_tree_of_its_size():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 20, (2, 400)).astype(float)
    target = values[0] + values[1] + rng.normal(size=400)
    schema = Schema("y", Number(), (Feature("a", "numeric"), Feature("b", "numeric")))
    problem = Problem(schema, Rows(values, np.zeros(400, np.int32), target=target))
    baseline = search(
        problem, objective="squared_error", max_depth=3, teacher="off"
    ).baseline_tree()
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=5).fit(values.T, target)
    assert values_of(baseline, problem, problem.train) == pytest.approx(theirs.predict(values.T))


@both
@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_unit_of_the_target_changes_no_test(example, unit):
    problem = example().problem()
    found = search(with_target(problem, problem.train.target * unit), teacher="off", max_leaves=6)
    tree = found.tree(found.best())
    assert (tree.n_leaves, tree.tested_features) == (3, [0, 1])
    values = values_of(tree, problem, problem.train)
    assert values.max() > 2.5 * values.min()


@both
@pytest.mark.parametrize("n_nonzero", [1, 600])
def test_a_lone_event_or_a_constant_gives_one_leaf(example, n_nonzero):
    problem = example(800).problem()
    problem = replace(problem, train=replace(problem.train, exposure=None))
    found = search(with_target(problem, np.arange(600) < n_nonzero), max_leaves=6)
    assert found.n_leaves[found.best()] == 1
    assert np.isfinite(found.score).all()


@both
def test_a_start_tree_and_a_cap_on_costs_are_kept(example):
    problem = with_feature(with_feature(example().problem(), 0, cost=2.0), 1, cost=2.0)
    nobody = SplitTest(2, "<", False, -5.0)
    top = Tree((TreeNode(test=nobody, yes=1, no=2), TreeNode(), TreeNode()))
    found = search(
        replace(problem, start_tree=top),
        teacher="off",
        max_leaves=6,
        max_feature_cost=3,
        features={"x": {"cost": 2}},
    )
    assert found.n_leaves[found.best()] > 2
    for tree in all_trees(found):
        assert tree.nodes[0].test == nobody
        assert tree.nodes[1].train.target == ()
        assert not any({0, 1} <= set(tested) for _, tested in paths(tree))


def test_the_best_tree_without_each_column_is_a_candidate():
    found = search(houses().problem(), teacher="off", max_leaves=6)
    for left_out, other in (0, 1), (1, 0):
        assert (found.features[:, other] & ~found.features[:, left_out]).any()


@both
def test_a_direction_that_the_rows_contradict_is_named(example):
    problem = with_feature(example().problem(), 0, monotone="decreasing")
    [warning] = search(problem, teacher="off", iterations=2).outcome.warnings
    assert warning["code"] == "direction_contradicted"
    assert repr(problem.schema.target) in warning["message"]


def test_a_leaf_of_a_time_has_five_expected_events_unless_a_row_may_be_a_leaf():
    problem = relapses().problem()

    def least_expected(**options):
        options |= {"event_column": "status", "event_value": 2, "max_leaves": 32}
        found = search(problem, teacher="off", iterations=10, **options)
        trees = found.tree(found.frontier()[-1]), found.baseline_tree()
        return min(TimeSums.of(node.train).expected for tree in trees for node in tree.nodes)

    assert least_expected(min_leaf_rows=1) < 4 < 4.999 < least_expected()


def test_folds_on_a_sample_do_not_price_out_a_split_that_all_rows_are_sure_of(monkeypatch):
    retune(monkeypatch, SIZING, max_cells=1, min_sample_rows=1500)
    rng, small, n = np.random.default_rng(0), claims().problem(), 150_000
    values = rng.integers(2, size=(3, n)).astype(float)
    counts = rng.poisson(0.5 * np.exp(0.8 * values[0] + 0.07 * values[2])).astype(float)
    rows = Rows(values, np.zeros(n, int), target=counts, exposure=np.ones(n))
    found = search(replace(small, train=rows), teacher="off", iterations=20)
    assert found.tree(found.best()).tested_features == [0, 2]
