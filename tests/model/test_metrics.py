from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sklearn_metrics

from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.quality.description import describe_tree
from mctree.model.quality.figures import describe_metrics, score_sets
from mctree.model.quality.metrics import EVENT_RATES, FAMILIES, OBJECTIVES, catalogue
from mctree.model.quality.sample import defined
from mctree.model.rows import Rows, label_key, relative_weights
from mctree.model.schema import Objective
from mctree.model.tree import Sums, Tree, TreeNode
from tests.model.trees import LOAN_TREE, LOANS, code, labelled_case, random_tree

METRICS = FAMILIES["class"].metrics


def scikit_learns(actual, predicted, rates, weights, schema):
    labels, positive, weighed = range(schema.outcome.n_labels), schema.outcome.positive_class, {}
    weighed["sample_weight"] = weights
    ranked = [c for c in labels if positive in (None, c) and 0 < (actual == c).mean() < 1]
    areas = [sklearn_metrics.roc_auc_score(actual == c, rates[:, c], **weighed) for c in ranked]
    expected = dict.fromkeys(METRICS) | {
        "accuracy": sklearn_metrics.accuracy_score(actual, predicted, **weighed),
        "f1_macro": sklearn_metrics.f1_score(actual, predicted, average="macro", **weighed),
        "balanced_accuracy": sklearn_metrics.balanced_accuracy_score(actual, predicted, **weighed),
        "error_cost": np.average(
            np.array(schema.outcome.error_costs)[actual, predicted], weights=weights
        ),
        "log_loss": sklearn_metrics.log_loss(actual, rates, labels=labels, **weighed),
        "brier": sklearn_metrics.brier_score_loss(actual, rates, labels=labels, **weighed),
        "auc": np.mean(areas) if areas else None,
    }
    if positive is None:
        return expected
    is_event = actual == positive
    (expected["npv"], expected["precision"]), (expected["specificity"], expected["recall"]), *_ = (
        sklearn_metrics.precision_recall_fscore_support(
            is_event, predicted == positive, labels=[False, True], zero_division=np.nan, **weighed
        )
    )
    expected |= {name: defined(expected[name]) for name in EVENT_RATES}
    if ranked:
        ratios = sklearn_metrics.class_likelihood_ratios(is_event, predicted == positive, **weighed)
        expected["lr_positive"], expected["lr_negative"] = map(defined, ratios)
    risks = rates[:, positive]
    if ranked and weights is None:
        expected["ks"] = stats.ks_2samp(risks[is_event], risks[~is_event]).statistic
    elif ranked:
        alarms, found, _ = sklearn_metrics.roc_curve(is_event, risks, **weighed)
        expected["ks"] = np.abs(found - alarms).max()
    return expected


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_figures_equal_scikit_learns_on_the_predictions(seed, weighted):
    tree, schema, rows = labelled_case(seed, weighted)
    served = Predictor(tree, schema).predict(rows, explain=False)
    predicted = np.array([schema.outcome.labels.index(answer["label"]) for answer in served])
    rates = np.array([list(answer["probabilities"].values()) for answer in served])
    figures = describe_tree(tree, schema)["metrics"]["test"]

    expected = scikit_learns(rows.labels, predicted, rates, rows.weights, schema)
    assert {name: figures[name] for name in METRICS} == pytest.approx(expected)
    assert score_sets([tree], schema)[0]["test"] == pytest.approx(expected)
    intervals = {name: ends for name, ends in figures["intervals"].items() if ends}
    assert set(intervals) == {name for name in METRICS if expected[name] is not None}
    for name, (low, high) in intervals.items():
        assert 0 <= low <= figures[name] <= high

    labels = range(schema.outcome.n_labels)
    confusion = sklearn_metrics.confusion_matrix(rows.labels, predicted, labels=labels)
    assert [list(row.values()) for row in figures["confusion"].values()] == confusion.tolist()
    precision, recall, *_ = sklearn_metrics.precision_recall_fscore_support(
        rows.labels, predicted, labels=labels, zero_division=np.nan, sample_weight=rows.weights
    )
    for index, label in enumerate(schema.outcome.labels):
        of_class = figures["per_class"][label_key(label)]
        assert of_class["n"] == confusion[index].sum()
        for name, rate in ("precision", precision[index]), ("recall", recall[index]):
            if np.isnan(rate):
                assert of_class[name] is of_class["intervals"][name] is None
                continue
            low, high = of_class["intervals"][name]
            assert low <= of_class[name] == pytest.approx(rate) and of_class[name] <= high


def test_trees_scored_together_get_the_figures_that_they_get_alone():
    _, schema, rows = labelled_case(6, weighted=True)
    rng = np.random.default_rng(0)
    shapes = [random_tree(rng, schema, n_leaves) for n_leaves in (3, 1, 5, 3, 5, 3)]
    trees = [count_rows(shape, rows, None, None, schema.outcome) for shape in shapes]
    for tree, sets in zip(trees, score_sets(trees, schema), strict=True):
        alone = describe_metrics(tree, schema)["train"]
        assert sets["train"] == pytest.approx({name: alone[name] for name in METRICS})
        assert sets["validation"] is sets["test"] is None


def test_a_tree_is_described_from_its_counts():
    described = describe_tree(LOAN_TREE, LOANS)
    train, validation, test = described["metrics"].values()
    assert train["confusion"] == {"bad": {"bad": 180, "good": 60}, "good": {"bad": 50, "good": 510}}
    assert (validation, train["error_cost"], test["accuracy"]) == (None, None, 170 / 200)
    assert "intervals" not in train
    assert described["rules"][0]["test_counts"] == {"bad": 30, "good": 12}
    assert [column["name"] for column in described["columns"]] == ["age", "job", "debt"]
    assert described == describe_tree(LOAN_TREE, LOANS)


def test_every_objective_names_a_metric_of_the_catalogue():
    assert set(OBJECTIVES) == set(Objective.__args__)
    listed = catalogue()
    assert {aim["metric"] for aim in listed["objectives"]} < {m["name"] for m in listed["metrics"]}


def on_test_rows(young_and_old):
    """The test figures of a tree that calls the young bad, for [leaf][class] test rows."""
    young, old = young_and_old
    root = replace(LOAN_TREE.nodes[0], test_rows=Sums(tuple(np.add(young, old).tolist())))
    leaves = (
        TreeNode(0, Sums((130, 40)), None, Sums(young)),
        TreeNode(1, Sums((110, 520)), None, Sums(old)),
    )
    return describe_tree(Tree((root, *leaves)), LOANS)["metrics"]["test"]


def test_ten_right_out_of_ten_is_not_certainty():
    intervals = on_test_rows([(5, 0), (0, 5)])["intervals"]
    assert intervals["accuracy"] == pytest.approx([0.783, 1], abs=0.02)  # the Jeffreys interval
    assert max(intervals[name][0] for name in ("f1_macro", "auc", "ks", "recall", "npv")) < 0.85


def test_two_rows_of_a_rare_class_leave_its_recall_in_doubt():
    intervals = on_test_rows([(2, 0), (0, 500)])["intervals"]
    assert intervals["accuracy"][0] > 0.99
    assert intervals["balanced_accuracy"][0] < 0.8


def test_a_rate_of_no_rows_is_null():
    figures = on_test_rows([(0, 0), (0, 50)])
    for name in "recall", "precision", "auc":
        assert figures[name] is figures["intervals"][name] is None
    assert figures["per_class"]["bad"]["recall"] is None
    assert (figures["specificity"], figures["npv"]) == (1, 1)


def test_rates_have_wilsons_interval():
    figures = on_test_rows([(30, 12), (17, 128)])
    expected = {"recall": (30, 47), "specificity": (128, 140), "precision": (30, 42)}
    for name, (right, n) in (expected | {"npv": (128, 145)}).items():
        wilson = stats.binomtest(right, n).proportion_ci(method="wilson")
        assert figures["intervals"][name] == pytest.approx(list(wilson))
    assert (
        figures["per_class"]["good"]["intervals"]["recall"] == figures["intervals"]["specificity"]
    )


def test_the_intervals_that_release_0_1_0_gave_are_unchanged():
    intervals = describe_tree(LOAN_TREE, LOANS)["metrics"]["test"]["intervals"]
    assert intervals["f1_macro"] == pytest.approx(
        [0.7557626930170588, 0.8737532015150826], rel=1e-12
    )


def test_rows_of_next_to_no_weight_do_not_narrow_the_intervals():
    rows = code(LOANS, [{"age": 20}, {"age": 70}] * 50, ["bad", "good", "bad", "good", "good"] * 20)
    padded = Rows(
        np.tile(rows.values, 10),
        np.tile(rows.labels, 10),
        weights=relative_weights(np.repeat([1, 1e-9], [100, 900])),
    )
    plain, weighed = (
        describe_tree(count_rows(LOAN_TREE, rows, None, test, Classes(tuple(range(2)))), LOANS)[
            "metrics"
        ]["test"]
        for test in (rows, padded)
    )
    assert weighed["n"] == 1000
    for name, interval in plain["intervals"].items():
        assert weighed["intervals"][name] == pytest.approx(interval, abs=0.01)
