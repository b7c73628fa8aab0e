from dataclasses import replace

import numpy as np
import pytest

from mctree.learner.teacher import teaching
from mctree.learner.tuning import LABELS_SEARCH
from tests.learner import naive
from tests.learner.problems import mixed_problem, paths, predict, problem_of, retune, run


def recommended(collector):
    return collector.tree(collector.best())


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_the_brute_force_optimum_of_every_size(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 4, (3, 30)).astype(float)
    labels = rng.integers(0, 2 + seed % 2, 30)
    collector = run(problem_of(values, labels), objective="accuracy", teacher="off", max_leaves=5)
    found = [
        min(
            int((predict(collector.tree(seq), values) != labels).sum())
            for seq in collector.frontier()
            if collector.n_leaves[seq] <= n
        )
        for n in range(1, 6)
    ]
    assert found == naive.fewest_errors(values, labels, 5)


@pytest.mark.parametrize("teacher", ["auto", "off"])
@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_it_solves_xor_among_noise_columns(kind, teacher):
    rng = np.random.default_rng(0)
    values = (
        rng.integers(0, 2, (20, 600)) * 2 - 1 if kind == "binary" else rng.normal(size=(20, 600))
    )
    labels = (values[7] > 0) ^ (values[15] > 0)
    tree = recommended(run(problem_of(values, labels), teacher=teacher))
    assert tree.n_leaves == 4
    assert (predict(tree, values) == labels).mean() > 0.99


@pytest.mark.parametrize(
    ("n_rows", "teacher"), [(100, "auto"), (500, "auto"), (500, "off"), (8000, "auto")]
)
@pytest.mark.parametrize("rate", [0.5, 0.2])
def test_pure_noise_gives_very_few_leaves(n_rows, teacher, rate):
    rng = np.random.default_rng(1)
    problem = problem_of(rng.normal(size=(8, n_rows)), rng.random(n_rows) < rate)
    assert recommended(run(problem, teacher=teacher, iterations=600)).n_leaves <= 3


@pytest.mark.parametrize("teacher", ["auto", "off"])
@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1)])
def test_a_purer_leaf_with_its_neighbours_label_is_not_worth_a_split(order, teacher):
    labels = [0] * 50 + [0] * 41 + [1] * 9 + [1] * 50
    assert (
        recommended(run(problem_of([np.repeat(order, 50)], labels), teacher=teacher)).n_leaves == 2
    )


def test_it_stores_trees_of_every_size():
    collector = run(mixed_problem(0, n_rows=1500), teacher="off", max_leaves=40, iterations=400)
    assert collector.n_leaves[collector.frontier()].tolist() == list(range(1, 41))
    assert (collector.outcome.stop_reason, collector.outcome.iterations) == ("iterations", 400)


def test_a_table_with_nothing_more_to_try_ends_the_search():
    collector = run(problem_of([[0] * 20 + [1] * 20], [0] * 20 + [1] * 20))
    assert collector.outcome.stop_reason == "exhausted"
    assert recommended(collector).n_leaves == 2


def test_a_taught_search_ends_once_its_frontier_stands_still(monkeypatch):
    retune(monkeypatch, LABELS_SEARCH, least_round=50)
    problem = mixed_problem(0)
    early = run(problem, iterations=600, max_leaves=8)
    retune(monkeypatch, LABELS_SEARCH, least_movement=-1.0)
    whole = run(problem, iterations=600, max_leaves=8)
    assert (early.outcome.stop_reason, whole.outcome.stop_reason) == ("exhausted", "iterations")
    assert early.outcome.iterations < 600
    assert early.score.max() == pytest.approx(whole.score.max(), abs=0.003)


@pytest.mark.parametrize("teacher", ["auto", "off"])
def test_labels_minimise_the_error_costs_of_the_real_rows(teacher):
    costs = ((0.0, 1.0, 1.0), (2.0, 0.0, 0.5), (9.0, 4.0, 0.0))
    problem = mixed_problem(0, objective="cost", error_costs=costs)
    named = [{"actual": 2, "predicted": 0, "cost": 9}]
    collector = run(problem, error_costs=named, teacher=teacher, iterations=150)
    for seq in collector.frontier():
        tree = collector.tree(seq)
        for leaf, _ in paths(tree):
            by_label = np.array(leaf.train.rows) @ costs
            assert by_label[leaf.label] == by_label.min()
        paid = np.array(costs)[problem.test.labels, predict(tree, problem.test.values)]
        assert collector.metrics[seq, 2, 3] == pytest.approx(paid.mean())


def test_the_recommended_tree_costs_about_as_little_as_any():
    costs = ((0.0, 1.0), (5.0, 0.0))
    problem = mixed_problem(0, n_rows=1500, n_classes=2, objective="cost", error_costs=costs)
    named = [{"actual": 1, "predicted": 0, "cost": 5}]
    collector = run(problem, error_costs=named, teacher="off", iterations=150, max_leaves=6)
    paid = collector.metrics[collector.frontier(), 0, 3]
    assert collector.metrics[collector.best(), 0, 3] < paid.min() + 0.2 * np.ptp(paid)


@pytest.mark.parametrize(("objective", "label"), [("accuracy", 0), ("balanced_accuracy", 1)])
def test_the_objective_decides_a_mixed_leaf(objective, label):
    values = [0] * 900 + [1] * 100
    labels = [0] * 890 + [1] * 10 + [0] * 80 + [1] * 20
    tree = recommended(run(problem_of([values], labels), objective=objective, teacher="off"))
    assert predict(tree, np.array([[0.0, 1.0]])).tolist() == [0, label]


def test_the_teacher_gives_a_better_tree_on_a_small_noisy_table():
    def test_accuracy(seed, teacher):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(8, 5200))
        labels = values[:3].sum(axis=0) + rng.normal(size=5200) > 0
        collector = run(problem_of(values[:, :200], labels[:200]), teacher=teacher, iterations=300)
        return (predict(recommended(collector), values[:, 200:]) == labels[200:]).mean()

    assert np.mean([test_accuracy(s, "auto") - test_accuracy(s, "off") for s in range(3)]) > 0.01


def test_a_teacher_that_runs_out_of_time_is_skipped_with_a_warning(monkeypatch):
    monkeypatch.setattr(teaching, "TEACHER", replace(teaching.TEACHER, time_share=0.0))
    collector = run(mixed_problem(0), iterations=50)
    assert [notice["code"] for notice in collector.outcome.warnings] == ["teacher_skipped"]
    assert collector.outcome.stop_reason == "time_limit"
    assert collector.shapes == run(mixed_problem(0), iterations=50, teacher="off").shapes
