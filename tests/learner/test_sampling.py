"""Large tables are searched on a sample, and their trees settled on all rows."""

from dataclasses import replace

import numpy as np
import pytest

from mctree.editing.constraints import broken_constraints
from mctree.learner import frontier, learn
from mctree.learner.collect import Collector
from mctree.learner.kernels.arrays import MASS, ROOT, WEIGHT
from mctree.learner.sampling import sampled
from mctree.learner.tuning import SAMPLE, SEARCH
from mctree.model.counting import count_rows
from mctree.model.tree import SplitTest, Tree, TreeNode
from mctree.options import JobOptions
from tests.learner.directions import breaks_a_direction, unruly_problem
from tests.learner.problems import (
    aim_of,
    all_trees,
    assert_labelled_by_the_rule,
    constrained,
    idle_splits,
    mixed_problem,
    problem_of,
    retune,
    weighted,
)
from tests.support.outcomes import EXAMPLES


@pytest.fixture
def job(monkeypatch):
    """Runs a job on a sample of about so many rows."""

    def run(problem, n_sampled, threads=None, most_growth=1, **options):
        sizes = {"rows_a_leaf": 1, "least_rows": n_sampled, "least_cells": 1}
        retune(monkeypatch, SAMPLE, most_growth=most_growth, **sizes)
        found = Collector(problem)

        def spy(space):
            found.sample = sampled(space)
            return found.sample

        monkeypatch.setattr(frontier, "sampled", spy)
        given = {**aim_of(problem), "iterations": 80, "max_leaves": 12}
        found.options = JobOptions(target="y", teacher="off", **given | options).resolved()
        learn(problem, found.options, found, threads=threads, alternatives=True)
        assert 0.7 * n_sampled < found.sample.n_real < 1.3 * n_sampled * most_growth
        return found

    return run


@pytest.mark.parametrize("seed", range(2))
def test_counts_and_labels_are_of_all_rows(job, seed):
    problem = constrained(mixed_problem(seed, n_rows=2000), ordered=[(), (2,)][seed])
    trees = all_trees(job(problem, 150))
    assert max(tree.n_leaves for tree in trees) >= 8
    for tree in trees:
        assert tree == count_rows(tree, problem.train, None, problem.test, problem.schema.outcome)
        assert_labelled_by_the_rule(tree, problem.schema, "frontier")
        assert not idle_splits(tree)


@pytest.mark.parametrize("kind", EXAMPLES)
def test_every_outcome_finds_its_true_tree(job, kind):
    example = EXAMPLES[kind](8000)
    found = job(example.problem(), 1200)
    tree = found.tree(found.frontier()[2])
    leaves = (sorted(t.nodes[i].train.n for i in t.leaf_ids) for t in (tree, example.tree()))
    assert tree.tested_features == [0, 1]
    assert next(leaves) == pytest.approx(next(leaves), rel=0.02)


@pytest.mark.parametrize(
    "limits",
    [
        {"min_leaf_rows": 9, "max_depth": 3},
        {"min_leaf_rows": 40, "max_feature_cost": 5},
        {"min_leaf_share": 0.08},
        {"min_leaf_share": 0.02, "min_recall": 0.7, "objective": "specificity"},
    ],
)
@pytest.mark.parametrize("has_weights", [False, True])
def test_every_limit_and_direction_holds_on_all_rows(job, limits, has_weights):
    directions, test = {0: 1, 1: -1, 2: 1}, SplitTest(0, "<", False, 2.5)
    aim = {name: limits[name] for name in ("min_recall", "objective") if name in limits}
    problem = constrained(unruly_problem(1, costs=[1, 2, 2, 3], **aim), directions, ordered=(2,))
    features = tuple(replace(f, had_gaps=f.name != "x0") for f in problem.schema.features)
    problem = replace(problem, schema=replace(problem.schema, features=features))
    if has_weights:
        weights = np.random.default_rng(0).exponential(size=500)
        top = Tree((TreeNode(test=test, yes=1, no=2), TreeNode(), TreeNode()))
        problem = replace(problem, train=weighted(problem.train, weights), start_tree=top)
    found = job(problem, 160, **limits)
    assert found.n_leaves.max() >= (2 if aim else 3)  # a rule keeps only splits that decide
    for tree in all_trees(found):
        assert not broken_constraints(tree, problem.schema, found.options)
        assert not breaks_a_direction(tree, directions)
        assert not has_weights or tree.nodes[0].test == test


def test_a_rare_class_is_sampled_whole_and_the_sums_stand_for_all_rows(job):
    values = np.random.default_rng(0).random((2, 20_000))
    labels = (values[0] > 0.9) & (values[1] < 0.05)
    found = job(problem_of(values, labels), 1000)
    assert found.sample.table.statistics["first"].sum() == labels.sum()
    sums = found.sample.search(1, 0).graph.sums[ROOT]
    for kind in WEIGHT, MASS:
        assert sums[kind] == pytest.approx(np.bincount(labels), rel=0.1)
    tree = found.tree(found.best())
    assert sum(min(tree.nodes[leaf].train.rows) for leaf in tree.leaf_ids) <= 2


@pytest.mark.parametrize(("lead", "n_drawn"), [(0.8, 6000), (0.05, 12_000)])
def test_a_faint_signal_gets_a_larger_sample(job, lead, n_drawn):
    first, second, luck = np.random.default_rng(0).random((3, 30_000))
    labels = luck < 0.5 + lead * ((first > 0.5) - 0.5)
    found = job(problem_of([first, second], labels), 6000, most_growth=2, iterations=10)
    assert found.sample.n_real == pytest.approx(n_drawn, rel=0.05)


def test_threads_change_nothing(job, monkeypatch):
    retune(monkeypatch, SEARCH, two_shard_cells=1, slice_work=100_000)
    one, four = (job(mixed_problem(0, n_rows=2000), 300, threads) for threads in (1, 4))
    assert (one.shapes, one.blocks) == (four.shapes, four.blocks)
