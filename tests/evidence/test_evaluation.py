import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from mctree.errors import Invalid
from mctree.evidence.breakdown import MAX_CATEGORIES, Breakdown
from mctree.evidence.comparison import Rival
from mctree.evidence.evaluation import evaluate
from mctree.evidence.traffic import summarise_traffic
from mctree.model.counting import counted
from mctree.model.evaluate.description import describe_tree
from mctree.model.predictor import Predictor
from mctree.model.schema import Feature, relative_weights
from mctree.model.tree import SplitTest, Tree, TreeNode
from tests.model.trees import LOAN_TREE, LOANS, code, labelled_case, random_tree
from tests.tables.samples import codes

YOUNG, OLD = {"age": 20}, {"age": 70}
OF_LEAF = {
    1: YOUNG,
    4: {"age": 50, "debt": 0.1},
    6: {"age": 50, "debt": 0.9, "job": "clerk"},
    7: {"age": 50, "debt": 0.9, "job": "driver"},
    8: OLD,
}
TRAINING = {leaf: LOAN_TREE.nodes[leaf].counts for leaf in OF_LEAF}


def rows_of(counts):
    """From the number of bad and of good rows in each leaf."""
    pairs = [
        ({"debt": 0.1, "job": "clerk", **OF_LEAF[leaf]}, label)
        for leaf, by_class in counts.items()
        for label, n in zip(LOANS.classes, by_class, strict=True)
        for _ in range(n)
    ]
    return code(LOANS, *zip(*pairs, strict=True))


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
        assert found["difference"][name] == {"value": 0, "low": 0, "high": 0}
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
    assert found["calibration"] == pytest.approx({"expected": 0.3, "observed": 0.3}, abs=0.001)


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


def test_evaluate_needs_rows():
    with pytest.raises(Invalid, match="'risk'"):
        evaluate(LOAN_TREE, LOANS, code(LOANS, [], []))


def groups_by(feature, values, records, unseen=()):
    rows = code(LOANS, records, ["bad"] * len(records))
    by = Breakdown(feature, np.array(values, float), unseen)
    return evaluate(LOAN_TREE, LOANS, rows, by=by)["groups"]


def test_groups_have_their_own_figures_and_ratios_to_the_highest_rate():
    records = [YOUNG] * 20 + [OLD] * 20 + [YOUNG] * 10 + [OLD] * 40 + [YOUNG] * 2
    found = groups_by(LOANS.features[3], [1] * 40 + [2] * 50 + [np.nan] * 2, records, ("Hull",))
    assert [(g["value"], g["n"], g["positive_rate"], g["ratio"]) for g in found] == [
        ("Rye", 40, 0.5, 1),
        ("Hull", 50, 0.2, 0.4),
        (None, 2, 1, 2),  # too few to be the measure of the others
    ]
    assert [g["negative_ratio"] for g in found] == [0.625, 1, 0]
    assert [g["metrics"]["recall"] for g in found] == [0.5, 0.2, 1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            range(40),
            {
                "below 10": 10,
                "at least 10 and below 20": 10,
                "at least 20 and below 30": 10,
                "at least 30": 10,
            },
        ),
        ([0] * 90 + list(range(5, 15)), {"below 5": 90, "at least 5": 10}),
        ([np.nan] * 3, {None: 3}),
    ],
)
def test_numbers_go_in_a_few_ranges(values, expected):
    found = groups_by(Feature("x", "numeric"), values, [YOUNG] * len(values))
    assert {group["value"]: group["n"] for group in found} == expected


def test_the_rarest_of_many_categories_are_one_group():
    feature = Feature("id", "categorical", categories=tuple(range(80)))
    found = groups_by(feature, [*range(80), 79], [YOUNG] * 81)
    assert len(found) == MAX_CATEGORIES
    assert [(g["value"], g["n"]) for g in found[-2:]] == [(79, 2), ("(31 other values)", 31)]


def by_age(bad_first=True):
    """The loan tree's first split, perhaps from a job that orders the classes the other way."""
    step = 1 if bad_first else -1
    young, old = (0, 1)[::step]
    root = TreeNode(old, (240, 560)[::step], test=SplitTest(0, "<", False, 42.5), yes=1, no=2)
    tree = Tree((root, TreeNode(young, (130, 40)[::step]), TreeNode(old, (110, 520)[::step])))
    return tree, replace(LOANS, classes=LOANS.classes[::step])


def test_a_paired_difference_is_sure_where_the_two_intervals_overlap():
    rows = rows_of({leaf: (bad // 2, good // 2) for leaf, (bad, good) in TRAINING.items()})
    found = evaluate(LOAN_TREE, LOANS, rows, against=Rival(*by_age(), rows))
    other = evaluate(*by_age(), rows, against=Rival(LOAN_TREE, LOANS, rows))
    ours, theirs = found["metrics"], other["metrics"]
    assert ours["intervals"]["accuracy"][0] < theirs["intervals"]["accuracy"][1]
    assert found["difference"]["accuracy"]["low"] > 0
    for name, difference in found["difference"].items():
        assert difference["value"] == pytest.approx(ours[name] - theirs[name])
    assert (found["verdict"]["better"], other["verdict"]["better"]) == ("this", "that")
    assert found["verdict"]["text"].startswith("This tree is better")
    assert other["verdict"]["text"].startswith("The other tree is better")
    assert found["verdict"]["by_metric"]["log_loss"] == "this"
    assert found["verdict"]["by_metric"]["specificity"] == "that"
    reordered = evaluate(LOAN_TREE, LOANS, rows, against=Rival(*by_age(bad_first=False), rows))
    assert reordered["difference"] == found["difference"]


def test_the_verdict_is_on_the_metric_that_the_job_optimised():
    rows, schema = rows_of(TRAINING), replace(LOANS, objective="specificity", positive_class=0)
    verdict = evaluate(LOAN_TREE, schema, rows, against=Rival(*by_age(), rows))["verdict"]
    assert (verdict["metric"], verdict["better"]) == ("specificity", "that")
    assert verdict["text"].endswith("has the worse recall.")


@pytest.mark.parametrize("disputed", [(1, 0), (0, 1), (2, 0), (0, 2), (2, 2)])
def test_a_few_disagreements_settle_no_figure_of_the_labels(disputed):
    rows = rows_of({1: (30, 10), 4: (5, 80), 6: disputed})
    winners = evaluate(LOAN_TREE, LOANS, rows, against=Rival(*by_age(), rows))["verdict"][
        "by_metric"
    ]
    of_labels = (
        "accuracy",
        "f1_macro",
        "balanced_accuracy",
        "recall",
        "specificity",
        "precision",
        "npv",
    )
    assert [name for name in of_labels if winners[name]] == []


def test_a_rival_with_other_classes_is_refused():
    rows, schema = rows_of(TRAINING), replace(LOANS, classes=("bad", "fine"))
    with pytest.raises(Invalid, match="'fine'") as refusal:
        evaluate(LOAN_TREE, LOANS, rows, against=Rival(LOAN_TREE, schema, rows))
    assert refusal.value.errors[0].field == "against"


def test_traffic_is_summed_over_days_and_held_against_training():
    usual = {leaf: sum(counts) for leaf, counts in TRAINING.items()}
    assert summarise_traffic(LOAN_TREE, LOANS, {"2026-01-30": usual})["warnings"] == []
    found = summarise_traffic(LOAN_TREE, LOANS, {"2026-01-31": {1: 200}, "2026-01-30": usual})
    assert found["leaves"][0] == {"leaf_id": 1, "n": 370, "share": 0.37, "train_share": 0.2125}
    assert found["days"][0] == {"day": "2026-01-30", "n": 800, "psi": 0}
    assert found["days"][1]["psi"] > found["psi"] > 0
    assert (found["n"], codes(found["warnings"])) == (1000, ["leaf_shift"])


@pytest.mark.parametrize(("to_leaf", "expected"), [(4, []), (6, ["leaf_shift"])])
def test_a_small_but_certain_shift_is_warned_of_only_if_it_changes_the_risk(to_leaf, expected):
    nodes = [replace(n, counts=tuple(1000 * c for c in n.counts)) for n in LOAN_TREE.nodes]
    served = {leaf: sum(nodes[leaf].counts) for leaf in OF_LEAF}
    served[8] -= 36_000
    served[to_leaf] += 36_000
    found = summarise_traffic(Tree(tuple(nodes)), LOANS, {"2026-01-30": served})
    assert codes(found["warnings"]) == expected


def test_no_traffic_has_no_index():
    found = summarise_traffic(LOAN_TREE, LOANS, {})
    assert (found["n"], found["psi"], found["days"], found["warnings"]) == (0, None, [], [])


def test_a_breakdown_too_large_to_resample_keeps_the_intervals_of_rates():
    rng = np.random.default_rng(0)
    _, schema, rows = labelled_case(12, weighted=False)
    tree = counted(random_tree(rng, schema, 200), rows, None, None, len(schema.classes))
    feature = Feature("id", "categorical", categories=tuple(range(len(rows))))
    by = Breakdown(feature, np.arange(len(rows), dtype=float))
    intervals = evaluate(tree, schema, rows, by=by)["groups"][0]["metrics"]["intervals"]
    assert list(intervals) == ["recall", "specificity", "precision", "npv"]


@pytest.mark.parametrize("groups", [None, np.arange(800) // 4])
def test_a_class_and_a_leaf_that_weigh_nothing_leave_every_figure_finite(groups):
    rows = rows_of(TRAINING)
    weights = relative_weights(((rows.labels == 1) & (rows.values[0] > 20)).astype(float))
    rows = replace(rows, weights=weights, groups=groups)
    tree = counted(LOAN_TREE, rows, None, rows, 2)
    by = Breakdown(LOANS.features[0], rows.values[0])
    found = evaluate(tree, LOANS, rows, by=by, against=Rival(LOAN_TREE, LOANS, rows))
    assert found["metrics"]["auc"] is None
    json.dumps([found, describe_tree(tree, LOANS, rows)], allow_nan=False)
    json.dumps(Predictor(tree, LOANS).predict(rows), allow_nan=False)
