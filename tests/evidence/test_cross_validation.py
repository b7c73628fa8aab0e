import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.intervals import World, cart, draw, schema_of
from mctree.errors import Invalid
from mctree.evidence.cross_validation import fold_problem, score_fold, summarise_folds
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.schema import Problem
from mctree.model.tree import SplitTest, Tree, TreeNode
from tests.model.trees import LOAN_TREE, LOANS, code


def problem_of(design="plain", n_rows=400):
    world, rng = World(n_rows, (1,), design), np.random.default_rng(0)
    return Problem(schema_of(world), draw(world, n_rows, rng), draw(world, 100, rng))


def grown(fold, *sizes):
    return [cart(fold.train, fold.schema, size, fold.test) for size in sizes]


def test_each_repeat_holds_out_every_row_once_with_its_group():
    problem = problem_of("groups")
    folds = [fold_problem(problem, 4, 7, index) for index in range(8)]
    for repeat in folds[:4], folds[4:]:
        held_out = np.concatenate([fold.test.values[0] for fold in repeat])
        assert sorted(held_out) == sorted(problem.train.values[0])
    for fold in folds:
        assert len(fold.train) + len(fold.test) == 400
        assert not set(fold.train.groups) & set(fold.test.groups)
    assert set(folds[0].test.groups) != set(folds[4].test.groups)
    without_test_rows = fold_problem(replace(problem, test=None), 4, 7, 0)
    assert without_test_rows.test.to_bytes() == folds[0].test.to_bytes()


def test_more_folds_than_groups_are_refused():
    with pytest.raises(Invalid, match="3 training groups, too few for 5 folds"):
        fold_problem(problem_of("groups", n_rows=12), 5, 0, 0)


def test_the_summary_has_the_folds_mean_and_nadeau_and_bengios_interval():
    problem, results, areas, labels = problem_of("weights"), [], [], []
    for index in range(10):
        fold = fold_problem(problem, 5, 0, index)
        small, large = grown(fold, 2, 6)
        results.append(
            json.loads(json.dumps(score_fold(problem, fold, [small, large], large, small)))
        )
        predictor = Predictor(large, fold.schema)
        risks = predictor.probabilities(fold.test)[:, 1]
        areas.append(roc_auc_score(fold.test.labels, risks, sample_weight=fold.test.weights))
        labels.append(predictor.label_indexes(problem.train))
    summary = summarise_folds(results, problem.schema, 5)
    assert [summary["baseline"], summary["recommended"]] == summary["by_leaves"]
    error = np.std(areas, ddof=1) * np.sqrt(1 / 10 + 1 / 4)
    low, high = stats.t.interval(0.95, 9, np.mean(areas), error)
    expected = {"mean": np.mean(areas), "low": low, "high": high}
    assert summary["recommended"]["metrics"]["auc"] == pytest.approx(expected)
    alike = [np.mean(a == b) for place, a in enumerate(labels) for b in labels[:place]]
    assert summary["stability"]["agreement"] == pytest.approx(np.mean(alike))


def test_a_fold_without_a_tree_so_large_gives_its_largest():
    problem = problem_of()
    folds = [fold_problem(problem, 2, 0, index) for index in range(2)]
    frontiers = grown(folds[0], 2, 3, 4), grown(folds[1], 2, 3)
    results = [score_fold(problem, f, t, t[0], None) for f, t in zip(folds, frontiers, strict=True)]
    summary = summarise_folds(results, problem.schema, 2)
    largest = [result["by_leaves"][-1]["metrics"]["auc"] for result in results]
    assert [size["n_leaves"] for size in summary["by_leaves"]] == [2, 3, 4]
    assert summary["by_leaves"][-1]["metrics"]["auc"]["mean"] == pytest.approx(np.mean(largest))
    assert summary["baseline"] is None


def test_a_fold_that_skips_a_size_gives_a_smaller_tree_though_a_larger_is_nearer():
    problem = problem_of()
    folds = [fold_problem(problem, 2, 0, index) for index in range(2)]
    frontiers = grown(folds[0], 5), grown(folds[1], 2, 6)
    results = [score_fold(problem, f, t, t[0], None) for f, t in zip(folds, frontiers, strict=True)]
    _, of_five, _ = summarise_folds(results, problem.schema, 2)["by_leaves"]
    smallest = [result["by_leaves"][0]["metrics"]["auc"] for result in results]
    assert of_five["metrics"]["auc"]["mean"] == pytest.approx(np.mean(smallest))


def summary_of(trees, held_out, common=(0, 1, 2)):
    rows = code(LOANS, [{"age": 20}, {"age": 70}] * 5, ["bad"] * 3 + ["good"] * 7)
    features = [replace(f, common=common) if f.name == "job" else f for f in LOANS.features]
    problem = Problem(
        with_classes(replace(LOANS, features=tuple(features)), positive_class=0), rows
    )
    counts = [
        count_rows(t, rows, None, rows.take(h), Classes(tuple(range(2))))
        for t, h in zip(trees, held_out, strict=True)
    ]
    results = [score_fold(problem, problem, [t], t, None) for t in counts]
    return summarise_folds(results, problem.schema, 3)


def test_stability_says_which_features_and_cuts_recur():
    others = SplitTest(1, "in", False, categories=frozenset([0, 2]))
    by_job = Tree((TreeNode(test=others, yes=1, no=2), TreeNode(), TreeNode(1)))
    trees = [LOAN_TREE, LOAN_TREE, by_job, Tree((TreeNode(1),))]
    job, age, debt = summary_of(trees, [np.arange(10)] * 4)["stability"]["features"]
    assert job == {
        "feature": "job",
        "share": 0.75,
        "root_share": 0.25,
        "thresholds": [],
        "cuts": [{"text": 'either "manager" or "driver"', "share": 0.75}],
    }
    assert (age["root_share"], age["thresholds"]) == (0.5, [42.5, 42.5, 60.5, 60.5])
    assert (debt["share"], debt["cuts"]) == (0.5, [{"text": "below 0.45", "share": 0.5}])


def test_a_fold_without_events_does_not_count_as_a_recall_of_zero():
    held_out = [np.array([0, 3]), np.array([2, 5]), np.array([7, 9])]
    metrics = summary_of([LOAN_TREE] * 3, held_out)["recommended"]["metrics"]
    assert metrics["recall"]["mean"] == metrics["auc"]["mean"] == 1


def test_a_cut_names_no_rare_category():
    trees, held_out = [LOAN_TREE] * 3, [np.arange(10)] * 3
    found = summary_of(trees, held_out, common=(0, 1))["stability"]["features"]
    [cut] = next(feature["cuts"] for feature in found if feature["feature"] == "job")
    assert cut["text"] == f'"{LOANS.features[1].categories[0]}"'


def test_two_events_that_every_fold_catches_leave_the_recall_in_doubt():
    held_out = [np.array([0, 3]), np.array([2, 5]), np.array([7, 9])]
    metrics = summary_of([LOAN_TREE] * 3, held_out)["recommended"]["metrics"]
    low, _ = stats.binomtest(2, 2).proportion_ci(method="wilson")
    assert metrics["recall"] == pytest.approx({"mean": 1, "low": low, "high": 1})
    assert metrics["auc"]["low"] < 0.7


def test_folds_that_agree_leave_a_loss_the_chance_of_its_rows():
    metrics = summary_of([LOAN_TREE] * 3, [np.arange(10)] * 3)["recommended"]["metrics"]
    # The young have 2 events in 5 rows and the old 1, smoothed by one row, a third an event.
    losses = (np.repeat([11, 7, 14, 4], [2, 3, 1, 4]) / 18) ** 2
    factor = np.exp(stats.norm.isf(0.025) * losses.std() / np.sqrt(30) / losses.mean())
    expected = losses.mean() * np.array([1, 1 / factor, factor])
    assert list(metrics["brier"].values()) == pytest.approx(expected)


def test_folds_that_flag_nobody_have_no_precision():
    metrics = summary_of([Tree((TreeNode(1),))] * 3, [np.arange(10)] * 3)["recommended"]
    assert metrics["metrics"]["precision"] is None
