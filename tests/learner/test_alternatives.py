"""The further searches: without a column, and within a budget."""

from dataclasses import replace

import numpy as np
import pytest

from mctree.editing.constraints import broken_constraints
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.learner.tuning import ALTERNATIVES
from mctree.model.candidates import FurtherSearch
from mctree.model.counting import count_rows
from mctree.model.feature_costs import path_costs
from mctree.model.quality.importances import importances
from mctree.model.tree import SplitTest, Tree, TreeNode
from mctree.options import JobOptions
from tests.learner.problems import aim_of, all_trees, constrained, mixed_problem, problem_of, retune
from tests.support.outcomes import EXAMPLES


class Watcher(Collector):
    """It cancels once so many further searches have published."""

    def __init__(self, n_allowed=None):
        super().__init__()
        self.n_allowed, self.n_main, self.n_further, self.fractions = n_allowed, None, 0, []

    def progress(self, progress):
        if progress.phase != "compiling":  # which has a scale of its own
            self.fractions.append(progress.fraction)
        if progress.phase == "alternatives" and self.n_main is None:
            self.n_main = len(self)

    def candidates(self, batch):
        super().candidates(batch)
        self.n_further += self.n_main is not None

    def cancelled(self):
        return self.n_main is not None and self.n_further == self.n_allowed


def job(problem, *, alternatives=True, threads=None, n_allowed=None, **options):
    given = {**aim_of(problem), "iterations": 100, "teacher": "off"} | options
    found = Watcher(n_allowed)
    found.options = JobOptions(target="y", **given)
    found.ending = learn(problem, found.options, found, threads=threads, alternatives=alternatives)
    return found


def with_stand_in(problem, cost):
    """The first column costs 10, and gains a noisy copy."""

    def widened(rows):
        noise = np.random.default_rng(0).normal(0, 12, len(rows))
        return replace(rows, values=np.vstack([rows.values, rows.values[0] + noise]))

    first, *others = problem.schema.features
    features = (replace(first, cost=10.0), *others, replace(first, name="copy", cost=cost))
    schema = replace(problem.schema, features=features)
    return replace(problem, schema=schema, train=widened(problem.train), test=widened(problem.test))


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_filter_finds_what_a_job_for_it_would(kind):
    problem = with_stand_in(EXAMPLES[kind](1200).problem(), cost=2.0)
    found = job(problem, max_leaves=6)
    assert FurtherSearch(without=0) in found.ending.further
    assert len([s for s in found.ending.further if s.max_feature_cost]) == 3
    for allowed in ~found.features[:, 0], found.max_feature_cost <= 2.5:
        seqs = np.flatnonzero(allowed)
        best = seqs[found.score[seqs].argmax()]
        assert {1, 3} <= set(found.tree(best).tested_features)
    assert all(np.diff(found.fractions) >= 0)


def test_the_main_search_and_its_recommendation_are_as_without_them():
    # One greedy descent takes the decoy. Without it, a search finds the exclusive or.
    a, b, luck = np.random.default_rng(0).random((3, 400)) < [[0.5], [0.5], [0.7]]
    problem, options = (
        problem_of([(a ^ b) == luck, a, b], a ^ b),
        {"max_leaves": 4, "iterations": 1},
    )
    plain, found = job(problem, alternatives=False, **options), job(problem, **options)
    assert not plain.ending.further and len(found) > len(plain) == found.n_main
    assert found.shapes[: len(plain)] == plain.shapes
    assert found.best() == plain.best()
    assert found.ending.warnings == plain.ending.warnings
    # One would have beaten it.
    assert found.score[len(plain) :].max() == pytest.approx(plain.score.max(), abs=1e-15)


def test_they_are_of_the_most_important_columns_and_of_shares_of_the_cost(monkeypatch):
    retune(monkeypatch, ALTERNATIVES, n_columns=2)
    problem = mixed_problem(0, costs=[1, 2, 3, 4, 5])
    found = job(problem)
    tree = found.tree(found.best())
    columns = [int(name[1]) for name in importances(tree, problem.schema)]
    cost = max(path_costs(tree, problem.schema))
    assert len(columns) > 2
    assert found.ending.further == [
        *(FurtherSearch(without=column) for column in columns[:2]),
        *(FurtherSearch(max_feature_cost=share * cost) for share in (0.25, 0.5, 0.75)),
    ]


def test_their_trees_are_counted_rightly_whatever_the_threads():
    problem = mixed_problem(0, costs=[1, 2, 3, 4, 5])
    one, four = (job(problem, threads=threads, teacher="auto") for threads in (1, 4))
    assert (one.shapes, one.blocks) == (four.shapes, four.blocks)
    for tree in all_trees(one)[one.n_main :: 5]:
        assert tree == count_rows(tree, problem.train, None, problem.test, problem.schema.outcome)


def test_they_obey_the_jobs_constraints():
    test = SplitTest(1, "<", False, 2.5)
    top = Tree((TreeNode(test=test, yes=1, no=2), TreeNode(), TreeNode()))
    problem = mixed_problem(0, n_rows=1500, n_classes=2, costs=[2, 4, 1, 2, 3])
    problem = replace(constrained(problem, {0: 1, 3: -1}), start_tree=top)
    limits = {"max_leaves": 9, "max_depth": 4, "min_leaf_rows": 40, "max_feature_cost": 9}
    found = job(problem, **limits)
    assert FurtherSearch(without=1) not in found.ending.further
    assert min(s.max_feature_cost for s in found.ending.further if s.without is None) >= 4
    assert len(found) > found.n_main
    for tree in all_trees(found)[found.n_main :]:
        assert tree.nodes[0].test == test
        assert not broken_constraints(tree, problem.schema, found.options)


@pytest.mark.parametrize("n_allowed", [0, 2])
def test_a_cancelled_job_reports_only_the_searches_that_it_completed(n_allowed):
    whole, cut = job(mixed_problem(0)), job(mixed_problem(0), n_allowed=n_allowed)
    assert cut.ending.stop_reason == "cancelled"
    assert cut.ending.further == whole.ending.further[:n_allowed] != whole.ending.further
    assert cut.shapes == whole.shapes[: len(cut)]


def test_none_starts_after_the_time_limit():
    ending = job(mixed_problem(0), time_limit_s=1e-6).ending
    assert (ending.stop_reason, ending.further) == ("time_limit", [])


def test_without_the_only_column_a_single_leaf_is_left():
    found = job(problem_of([np.arange(80) % 2], np.arange(80) % 2))
    assert found.ending.further == [FurtherSearch(without=0)]
    assert found.n_leaves[~found.features[:, 0]].tolist() == [1]
