from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics

from mctree.errors import Invalid
from mctree.model.evaluate import metrics
from mctree.model.evaluate.description import describe_tree, evaluate
from mctree.model.predictor import Predictor
from mctree.model.schema import label_key
from tests.model.trees import LOAN_TREE, LOANS, code, random_case

YOUNG, OLD = {"age": 20}, {"age": 70}


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(30))
def test_figures_equal_scikit_learns_on_the_predictions(seed):
    tree, schema, records = random_case(seed, n_records=1 + 3 * seed)
    rng, n_classes = np.random.default_rng(seed), len(schema.classes)
    costs = rng.integers(1, 9, (n_classes, n_classes)) * (1 - np.eye(n_classes))
    schema = replace(schema, error_costs=tuple(map(tuple, costs.tolist())))
    actual = rng.integers(0, n_classes - seed % 2, len(records))
    rows = code(schema, records, [schema.classes[i] for i in actual])
    predicted = Predictor(tree, schema).label_indexes(rows)

    figures = evaluate(tree, schema, rows)["metrics"]
    expected = {
        "accuracy": sklearn_metrics.accuracy_score(actual, predicted),
        "f1_macro": sklearn_metrics.f1_score(actual, predicted, average="macro"),
        "balanced_accuracy": sklearn_metrics.balanced_accuracy_score(actual, predicted),
        "error_cost": costs[actual, predicted].mean(),
    }
    for name, value in expected.items():
        assert figures[name] == pytest.approx(value)
        assert figures["intervals"][name][0] <= figures[name] <= figures["intervals"][name][1]
    labels = range(n_classes)
    confusion = sklearn_metrics.confusion_matrix(actual, predicted, labels=labels)
    assert [list(row.values()) for row in figures["confusion"].values()] == confusion.tolist()
    precision, recall, _, n = sklearn_metrics.precision_recall_fscore_support(
        actual, predicted, labels=labels, zero_division=0
    )
    assert figures["per_class"] == {
        label_key(label): pytest.approx({"precision": precision[i], "recall": recall[i], "n": n[i]})
        for i, label in enumerate(schema.classes)
    }


def test_a_tree_is_described_from_its_counts():
    described = describe_tree(LOAN_TREE, LOANS)
    train, validation, test = described["metrics"].values()
    assert train["confusion"] == {"bad": {"bad": 180, "good": 60}, "good": {"bad": 50, "good": 510}}
    assert (validation, train["error_cost"], test["accuracy"]) == (None, None, 170 / 200)
    assert "intervals" not in train
    assert described["rules"][0]["test_counts"] == {"bad": 30, "good": 12}
    assert [column["name"] for column in described["columns"]] == ["age", "job", "debt"]
    assert described == describe_tree(LOAN_TREE, LOANS)


def test_ten_right_out_of_ten_is_not_certainty():
    intervals = metrics.row_intervals(np.array([[5, 0], [0, 5]]), LOANS)
    assert intervals["accuracy"] == pytest.approx([0.783, 1], abs=0.02)  # the Jeffreys interval
    assert intervals["f1_macro"][0] < 0.8


def test_two_rows_of_a_rare_class_leave_its_recall_in_doubt():
    intervals = metrics.row_intervals(np.array([[2, 0], [0, 500]]), LOANS)
    assert intervals["accuracy"][0] > 0.99
    assert intervals["balanced_accuracy"][0] < 0.8


def test_intervals_cover_the_truth_about_95_times_in_100():
    truth = np.array([[12, 8], [6, 74]])
    true_figures, rng = metrics.describe_confusion(truth, LOANS), np.random.default_rng(0)
    samples = rng.multinomial(120, truth.ravel() / 100, size=400).reshape(-1, 2, 2)
    intervals = [metrics.row_intervals(sample, LOANS) for sample in samples]
    for name in ("accuracy", "f1_macro", "balanced_accuracy"):
        covered = np.mean([i[name][0] <= true_figures[name] <= i[name][1] for i in intervals])
        assert 0.92 <= covered <= 0.98


@pytest.mark.parametrize("n_people", [40, 3000])
def test_repeating_each_persons_row_does_not_narrow_grouped_intervals(n_people):
    records = [YOUNG, OLD] * (n_people // 2)
    labels = ["bad", "good", "bad", "good", "good"] * (n_people // 5)
    once = evaluate(LOAN_TREE, LOANS, code(LOANS, records, labels))["metrics"]["intervals"]
    repeated = code(LOANS, records * 9, labels * 9, list(range(n_people)) * 9)
    grouped = evaluate(LOAN_TREE, LOANS, repeated)["metrics"]["intervals"]
    naive = evaluate(LOAN_TREE, LOANS, replace(repeated, groups=None))["metrics"]["intervals"]
    assert width(grouped["f1_macro"]) == pytest.approx(width(once["f1_macro"]), rel=0.15)
    assert width(naive["f1_macro"]) < width(once["f1_macro"]) / 2
    assert describe_tree(LOAN_TREE, LOANS, repeated)["metrics"]["test"]["intervals"] == grouped


def test_evaluate_reports_the_shift_of_each_leaf_and_what_is_new():
    records = [YOUNG] * 150 + [{**OLD, "job": "pilot"}] * 49 + [{"job": "clerk"}]
    result = evaluate(LOAN_TREE, LOANS, code(LOANS, records, ["bad"] * 200))
    assert result["leaves"][0] == {
        "leaf_id": 1,
        "label": "bad",
        "counts": {"bad": 150, "good": 0},
        "share": 0.75,
        "train_share": 170 / 800,
        "shift": 0.75 - 170 / 800,
    }
    assert [(warning["code"], warning.get("column")) for warning in result["warnings"]] == [
        ("missing_value", "age"),
        ("unseen_category", "job"),
        ("missing_value", "job"),
        ("leaf_shift", None),
    ]


def test_rows_like_the_training_rows_give_no_warning():
    mix = {(20, 0.1, "clerk"): 19, (50, 0.1, "clerk"): 33, (50, 0.9, "clerk"): 5}
    mix |= {(50, 0.9, "driver"): 14, (70, 0.1, "clerk"): 9}
    records = [{"age": a, "debt": d, "job": j} for (a, d, j), n in mix.items() for _ in range(n)]
    assert evaluate(LOAN_TREE, LOANS, code(LOANS, records, ["bad"] * 80))["warnings"] == []


def test_evaluate_needs_labelled_rows():
    with pytest.raises(Invalid, match="'risk'"):
        evaluate(LOAN_TREE, LOANS, code(LOANS, [], []))
