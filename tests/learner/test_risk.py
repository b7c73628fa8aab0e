"""The objectives whose probabilities get quoted: log loss, and specificity at a floor on recall."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mctree.model.baseline import baseline_warnings
from mctree.model.outcomes.classes.labels import leaf_labels
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.routing import route
from tests.learner.problems import (
    METHODS,
    all_trees,
    constrained,
    idle_splits,
    mixed_problem,
    paths,
    predict,
    problem_of,
    quick,
    run,
)


def rare_events(seed, n_rows):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(6, n_rows))
    return values, rng.logistic(size=n_rows) < values[0] + values[1] + values[2] / 2 - 3


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("floor", [0.5, 0.9, 1.0])
def test_every_candidate_is_labelled_by_a_cutoff_that_meets_the_floor(floor, n_classes):
    schema = {"objective": "specificity", "min_recall": floor, "positive_class": 1}
    problem = mixed_problem(0, n_rows=600, n_classes=n_classes, **schema)
    collector = run(problem, min_recall=floor, iterations=60, teacher="off")
    assert (collector.recall[:, 1] >= floor).all()
    for tree in [collector.baseline_tree(), *all_trees(collector)]:
        risks, flagged = (
            node_rates(tree)[:, 1],
            {i for i in tree.leaf_ids if tree.nodes[i].label == 1},
        )
        assert flagged == {i for i in tree.leaf_ids if risks[i] >= risks[list(flagged)].min()}
        by_counts = leaf_labels(tree, problem.schema, "frontier")
        assert flagged >= {leaf for leaf, label in by_counts.items() if label == 1}
        assert not idle_splits(tree)


@pytest.mark.slow
@pytest.mark.parametrize(("teacher", "slack"), [("auto", 0.015), ("off", 0.03)])
def test_the_floor_holds_on_new_rows_with_specificity_to_show(teacher, slack):
    values, events = rare_events(99, 20_000)
    schema = {"objective": "specificity", "min_recall": 0.9, "positive_class": 1}
    flagged = []
    for seed in range(5):
        problem = problem_of(*rare_events(seed, 1500), **schema)
        collector = run(problem, min_recall=0.9, iterations=300, teacher=teacher)
        flagged.append(predict(collector.tree(collector.best()), values))
    assert np.mean(flagged, axis=0)[events].mean() > 0.9 - slack
    assert np.mean(flagged, axis=0)[~events].mean() < 0.65


@pytest.mark.parametrize("floor", [0.9, 1.0])
def test_the_margin_flags_no_leaf_of_a_clean_rule_with_few_events(floor):
    a, b = np.tile([0, 0, 1, 1], 12), np.tile([0, 1, 0, 1], 12)
    schema = {"objective": "specificity", "min_recall": floor, "positive_class": 1}
    problem = problem_of([a, b], a & b, **schema)
    collector = run(problem, min_recall=floor, iterations=50)
    assert (predict(collector.tree(collector.best()), problem.train.values) == a & b).all()


@pytest.mark.parametrize(
    ("n_rows", "given", "floor"), [(2000, None, 20), (160, None, 10), (2000, 3, 3)]
)
def test_leaves_are_large_enough_to_quote_unless_the_user_says(n_rows, given, floor):
    problem = problem_of(*rare_events(0, n_rows))
    collector = run(
        problem, objective="log_loss", min_leaf_rows=given, iterations=50, teacher="off"
    )
    assert min(leaf.train.n for t in all_trees(collector) for leaf, _ in paths(t)) == floor


def test_a_teacher_that_a_tree_outdoes_in_log_loss_is_left_out():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8, 900))
    odds = np.where(values[0] > 0.3, np.where(values[1] > 0, -3, 3), np.where(values[2] > 1, 2, -3))
    problem = problem_of(values, rng.logistic(size=900) < odds)
    auto, off = (
        run(problem, objective="log_loss", iterations=400, teacher=t) for t in ("auto", "off")
    )
    assert auto.shapes == off.shapes
    assert auto.n_leaves[auto.best()] <= 7


def test_the_baseline_ranks_risk_where_no_split_changes_a_label():
    problem = problem_of(*rare_events(0, 3000))
    baseline = run(problem, objective="log_loss", iterations=1, teacher="off").baseline_tree()
    values, events = rare_events(99, 20_000)
    assert roc_auc_score(events, node_rates(baseline)[route(baseline, values), 1]) > 0.75


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("has_signal", [False, True])
def test_a_recommended_tree_with_one_label_is_warned_of(has_signal, method):
    events = np.arange(200) % 5 == 0
    outcome = run(problem_of([events * has_signal], events), **quick(method)).outcome
    assert [notice["code"] for notice in outcome.warnings] == ["one_label"] * (not has_signal)


def test_the_baseline_names_the_constraints_that_it_ignores():
    problem = mixed_problem(0, n_classes=2)
    assert baseline_warnings(constrained(problem, ordered=(2,)).schema, False) == []
    (notice,) = baseline_warnings(constrained(problem, {0: 1}).schema, True)
    assert "monotone directions and start_tree" in notice["message"]
