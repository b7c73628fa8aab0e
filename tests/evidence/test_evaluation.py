import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from mctree.errors import Invalid
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.comparison import Rival
from mctree.evidence.evaluation import evaluate
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.quality.description import describe_tree
from mctree.model.rows import relative_weights
from mctree.model.schema import Feature
from tests.evidence.loans import OLD, TRAINING, YOUNG, rows_of
from tests.model.trees import LOAN_TREE, LOANS, code, labelled_case
from tests.tables.samples import codes


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", (0, 5, 15))
def test_a_trees_test_rows_give_the_figures_of_its_counts(seed, weighted):
    tree, schema, rows = labelled_case(seed, weighted)
    column = Breakdown(schema.features[0], rows.values[0])
    found = evaluate(tree, schema, rows, by=column, against=Rival(tree, schema, rows))
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    stored = describe_tree(tree, schema)["metrics"]["test"]
    assert found["metrics"]["confusion"] == stored["confusion"]
    for name, interval in stored["intervals"].items():
        assert found["metrics"][name] == pytest.approx(stored[name])
        assert found["metrics"]["intervals"][name] == pytest.approx(interval, abs=1e-6)
        assert found["difference"][name] == (interval and {"value": 0, "low": 0, "high": 0})
    assert sum(group["n"] for group in found["groups"]) == len(rows)


@pytest.mark.parametrize("n_people", [40, 3000])
def test_repeating_each_persons_row_does_not_narrow_grouped_intervals(n_people):
    records = [YOUNG, OLD] * (n_people // 2)
    labels = ["bad", "good", "bad", "good", "good"] * (n_people // 5)
    once = evaluate(LOAN_TREE, LOANS, code(LOANS, records, labels))["metrics"]["intervals"]
    repeated = code(LOANS, records * 9, labels * 9, list(range(n_people)) * 9)
    grouped = evaluate(LOAN_TREE, LOANS, repeated)["metrics"]["intervals"]
    naive = evaluate(LOAN_TREE, LOANS, replace(repeated, groups=None))["metrics"]["intervals"]
    for name in ("f1_macro", "auc", "recall"):
        assert width(grouped[name]) == pytest.approx(width(once[name]), rel=0.15)
        assert width(naive[name]) < width(once[name]) / 2
    assert describe_tree(LOAN_TREE, LOANS, repeated)["metrics"]["test"]["intervals"] == grouped


def test_evaluate_reports_the_shift_of_each_leaf_and_what_is_new():
    records = [YOUNG] * 150 + [{**OLD, "job": "pilot"}] * 49 + [{"job": "clerk"}]
    result = evaluate(LOAN_TREE, LOANS, code(LOANS, records, ["bad"] * 200))
    assert result["leaves"][0] == {
        "leaf_id": 1,
        "value": pytest.approx(0.762, abs=0.001),
        "label": "bad",
        "n": 150,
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
        ("miscalibrated", None),
    ]
    assert np.isfinite(result["psi"])


def test_rows_like_the_training_rows_give_no_warning():
    found = evaluate(LOAN_TREE, LOANS, rows_of(TRAINING))
    assert (found["warnings"], found["psi"]) == ([], 0)
    level = found["calibration"]
    assert (level["expected"], level["observed"]) == pytest.approx((0.3, 0.3), abs=0.001)
    assert level["slope"] == pytest.approx(1, abs=0.03)


def test_psi_is_the_sum_of_the_two_divergences():
    counts = {1: (30, 10), 4: (2, 30), 6: (9, 1), 7: (5, 5), 8: (0, 20)}
    now, before = ([sum(n) for n in side.values()] for side in (counts, TRAINING))
    expected = stats.entropy(now, before) + stats.entropy(before, now)
    assert evaluate(LOAN_TREE, LOANS, rows_of(counts))["psi"] == pytest.approx(expected)


def test_more_events_in_the_same_leaves_are_miscalibration_without_drift():
    worse = {leaf: (bad + good // 4, good - good // 4) for leaf, (bad, good) in TRAINING.items()}
    [warning] = evaluate(LOAN_TREE, LOANS, rows_of(worse))["warnings"]
    assert warning["code"] == "miscalibrated"
    assert "expects bad in 30% of these rows, but it occurs in 47%" in warning["message"]
    assert warning["message"].endswith("too low here.")


def test_a_column_in_another_unit_is_named():
    rows = rows_of(TRAINING)
    rows.values[2] *= 100
    assert evaluate(LOAN_TREE, LOANS, rows)["warnings"][0]["code"] == "out_of_range"


def test_rows_without_outcomes_still_show_drift_and_selection_rates():
    rows = replace(rows_of({1: (150, 0), 8: (0, 50)}), labels=None)
    by, against = Breakdown(LOANS.features[0], rows.values[0]), Rival(LOAN_TREE, LOANS, rows)
    found = evaluate(LOAN_TREE, LOANS, rows, by=by, against=against)
    assert found["metrics"] is found["difference"] is found["calibration"]["observed"] is None
    assert found["calibration"]["expected"] == pytest.approx(0.577, abs=0.001)
    assert codes(found["warnings"]) == ["leaf_shift"]
    groups = [(g["value"], g["n"], g["positive_rate"], g["metrics"]) for g in found["groups"]]
    assert groups == [(20, 150, 1, None), (70, 50, 0, None)]


def test_rows_whose_outcome_is_still_open_count_in_drift_and_selection_rates():
    whole = rows_of(TRAINING)
    is_young = whole.values[0] < 30
    # The risky loans have ended, and only some of the others.
    is_closed = is_young | (np.arange(800) % 10 == 0)
    book = replace(whole, labels=np.where(is_closed, whole.labels, -1))
    by = Breakdown(Feature("branch", "categorical", categories=("main",)), np.zeros(800))
    found = evaluate(LOAN_TREE, LOANS, book, by=by, against=Rival(LOAN_TREE, LOANS, book))
    assert (found["n"], found["psi"], found["warnings"]) == (800, 0, [])
    assert found["groups"][0]["positive_rate"] == pytest.approx(230 / 800)
    closed = evaluate(LOAN_TREE, LOANS, whole.take(is_closed))
    assert closed["psi"] > 1
    assert found["metrics"] == closed["metrics"] == found["groups"][0]["metrics"]
    assert found["calibration"] == closed["calibration"]


def test_evaluate_needs_rows():
    with pytest.raises(Invalid, match="'risk'"):
        evaluate(LOAN_TREE, LOANS, code(LOANS, [], []))


@pytest.mark.parametrize("groups", [None, np.arange(800) // 4])
def test_a_class_and_a_leaf_that_weigh_nothing_leave_every_figure_finite(groups):
    rows = rows_of(TRAINING)
    weights = relative_weights(((rows.labels == 1) & (rows.values[0] > 20)).astype(float))
    rows = replace(rows, weights=weights, groups=groups)
    tree = count_rows(LOAN_TREE, rows, None, rows, Classes(tuple(range(2))))
    by = Breakdown(LOANS.features[0], rows.values[0])
    found = evaluate(tree, LOANS, rows, by=by, against=Rival(LOAN_TREE, LOANS, rows))
    assert found["metrics"]["auc"] is None
    json.dumps([found, describe_tree(tree, LOANS, rows)], allow_nan=False)
    json.dumps(Predictor(tree, LOANS).predict(rows), allow_nan=False)
