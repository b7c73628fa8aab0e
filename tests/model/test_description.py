import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve
from sklearn.tree import DecisionTreeClassifier

from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.quality.description import describe_tree
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from tests.model.trees import LOAN_TREE, LOANS, labelled_case, stump, with_features

GRADED = with_features(LOANS, job={"categories": ("low", "mid", "high", "top"), "ordered": True})


def warning_codes(tree, schema=LOANS):
    return [warning["code"] for warning in describe_tree(tree, schema)["warnings"]]


def asking(*categories, gaps_yes=False):
    return SplitTest(1, "in", gaps_yes, categories=frozenset(categories))


def claims(tree, schema):
    return [branch["claim"] for branch in describe_tree(tree, schema)["branches"].values()]


def test_the_event_is_the_schemas_and_without_one_there_is_no_risk_table():
    assert describe_tree(LOAN_TREE, LOANS)["positive_class"] == "bad"
    assert (
        describe_tree(LOAN_TREE, with_classes(LOANS, positive_class=1))["positive_class"] == "good"
    )
    three = describe_tree(
        Tree((TreeNode(0, Sums((3, 2, 1))),)),
        with_classes(LOANS, labels=(1, 2, 3), positive_class=None),
    )
    assert three["positive_class"] is three["risk_table"] is three["curves"] is None


def test_the_risk_table_runs_from_the_riskiest_leaf():
    table = describe_tree(LOAN_TREE, LOANS)["risk_table"]
    assert [row["leaf_id"] for row in table] == [6, 1, 7, 4, 8]
    low, high = stats.binomtest(30, 42).proportion_ci(method="wilson")
    expected = {"n": 42, "events": 30, "rate": 30 / 42, "low": low, "high": high}
    expected |= {"share_below": 142 / 200, "rate_below": 16 / 142}
    assert table[1]["test"] == pytest.approx(expected | {"recall": 44 / 60, "specificity": 0.9})
    assert (table[-1]["test"]["share_below"], table[-1]["test"]["rate_below"]) == (0, None)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(6, 31, 6))
def test_cut_offs_and_curves_are_those_of_the_served_risks(seed, weighted):
    tree, schema, rows = labelled_case(seed, weighted)
    predictor, described = Predictor(tree, schema), describe_tree(tree, schema)
    risks = predictor.probabilities(rows)[:, schema.outcome.positive_class]
    is_event, leaves = rows.labels == schema.outcome.positive_class, predictor.leaf_ids(rows)

    def mean(values, among):
        return np.average(values[among], weights=rows.weights[among] if weighted else None)

    for row in described["risk_table"]:
        if (figures := row["test"]) is None:
            assert row["leaf_id"] not in leaves
            continue
        flagged = risks >= row["probability"]
        assert figures["rate"] == pytest.approx(mean(is_event, leaves == row["leaf_id"]))
        assert figures["recall"] == pytest.approx(mean(flagged, is_event))
        assert figures["specificity"] == pytest.approx(mean(~flagged, ~is_event))

    curves = described["curves"]["test"]
    alarms, found, _ = roc_curve(
        is_event, risks, sample_weight=rows.weights, drop_intermediate=False
    )
    ours = [(1 - point["specificity"], point["recall"]) for point in curves["roc"]]
    assert np.unique(np.round(ours, 9), axis=0) == pytest.approx(np.c_[alarms, found], abs=1e-8)
    points = curves["calibration"]
    assert len(points) <= 10 and sum(point["n"] for point in points) == len(rows)
    if not weighted:
        assert sum(p["n"] * p["expected"] for p in points) == pytest.approx(risks.sum())
        assert sum(p["n"] * p["observed"] for p in points) == pytest.approx(is_event.sum())
        for point in points:
            events = round(point["n"] * point["observed"])
            wilson = stats.binomtest(events, point["n"]).proportion_ci(method="wilson")
            assert (point["low"], point["high"]) == pytest.approx(wilson, abs=1e-9)


def test_calibration_pools_leaves_of_like_risk_however_few_the_risky_rows():
    by_leaf = [(n_events, 400) for n_events in range(4, 18)] + [(20, 20), (45, 5)]
    places = np.repeat(np.arange(len(by_leaf)), np.sum(by_leaf, axis=1))
    labels = np.repeat([0, 1] * len(by_leaf), np.ravel(by_leaf)).astype(np.int32)
    chain = []
    for place in range(len(by_leaf) - 1):
        test = SplitTest(0, "<", False, place + 0.5)
        chain += [TreeNode(test=test, yes=2 * place + 1, no=2 * place + 2), TreeNode()]
    rows = Rows(places[None].astype(float), labels)
    tree = count_rows(Tree((*chain, TreeNode())), rows, None, None, Classes(tuple(range(2))))
    points = describe_tree(tree, LOANS)["curves"]["train"]["calibration"]
    assert len(points) == 10 and sum(point["n"] for point in points) == len(rows)
    assert [(point["n"], point["observed"]) for point in points[-2:]] == [(40, 0.5), (50, 0.9)]


def test_a_rule_names_every_category_that_it_admits():
    schema = with_features(LOANS, job={"categories": tuple("abcdefghijklmnop")})
    tree = Tree(
        (
            TreeNode(0, Sums((6, 6)), test=asking(*range(7)), yes=1, no=2),
            *[TreeNode(0, Sums((3, 3)))] * 2,
        )
    )
    [condition] = describe_tree(tree, schema)["rules"][0]["conditions"]
    assert condition["text"].endswith('one of "a", "b", "c", "d", "e", "f" or "g"')


def test_importances_are_scikit_learns_under_entropy():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 2, (3, 400)).astype(float)
    labels = (values[0] + values[1] / 2 + rng.normal(size=400) > 1).astype(np.int32)
    rows = Rows(values, labels, weights=relative_weights(rng.lognormal(size=400)))
    model = DecisionTreeClassifier(criterion="entropy", random_state=0)
    grown = model.fit(values.T, labels, rows.weights).tree_
    nodes = [
        TreeNode(test=SplitTest(int(f), "<", False, 0.5) if f >= 0 else None, yes=yes, no=no)
        for f, yes, no in zip(grown.feature, grown.children_left, grown.children_right, strict=True)
    ]
    schema = Schema("y", Classes((0, 1)), tuple(Feature(name, "numeric") for name in "abc"))
    described = describe_tree(
        count_rows(Tree(tuple(nodes)), rows, None, None, Classes(tuple(range(2)))), schema
    )
    expected = dict(zip("abc", model.feature_importances_, strict=True))
    assert described["importances"] == pytest.approx(expected)
    assert next(iter(described["importances"])) == "a"
    root = described["tree"]["root"]
    assert (root["counts"]["1"], root["weighted_counts"]["1"]) == pytest.approx(
        (labels.sum(), labels @ rows.weights)
    )


def test_a_tree_warns_of_one_label_thin_leaves_and_a_missed_floor():
    assert warning_codes(LOAN_TREE) == []
    assert warning_codes(Tree((TreeNode(1, Sums((30, 70))),))) == ["one_label"]
    assert warning_codes(stump((0, 0), (4, 5))) == ["empty_leaf", "small_leaf"]
    floors = (with_classes(LOANS, positive_class=0, min_recall=floor) for floor in (0.8, 0.9))
    assert [warning_codes(LOAN_TREE, schema) for schema in floors] == [[], ["recall_below_floor"]]
    few = Tree((TreeNode(1, Sums((30, 70)), None, Sums((9, 40))),))
    assert warning_codes(few) == ["one_label", "few_test_events"]


def test_the_positive_class_has_the_warm_colour():
    by_positive = [describe_tree(LOAN_TREE, with_classes(LOANS, positive_class=p)) for p in (0, 1)]
    assert by_positive[0]["colours"]["bad"] == by_positive[1]["colours"]["good"] == "#e69f00"
    many = with_classes(LOANS, labels=tuple(range(9)))
    assert describe_tree(Tree((TreeNode(0, Sums((1,) * 9)),)), many)["colours"] is None


def test_branches_mention_gaps_only_where_training_had_them():
    described = describe_tree(LOAN_TREE, with_features(LOANS, age={"unit": "years"}))
    assert [described["branches"][node]["text"] for node in "124567"] == [
        "age at most 42 years",
        "age at least 43 years",
        "debt below 0.45 or missing",
        "debt at least 0.45",
        'job is "clerk"',
        'job is not "clerk"',
    ]
    assert "default branch" in described["gaps_note"]
    with_gaps = with_features(LOANS, age={"had_gaps": True}, job={"had_gaps": True})
    assert describe_tree(LOAN_TREE, with_gaps)["gaps_note"] is None


@pytest.mark.parametrize(
    ("test", "claim"),
    [
        (asking(0, 1), 'is missing, or is neither "manager" nor "clerk"'),
        (asking(0, 1, 2), "is missing"),
    ],
)
def test_a_gap_never_follows_a_negation(test, claim):
    tree, schema = stump((3, 1), (1, 3), test), with_features(LOANS, job={"had_gaps": True})
    assert claims(tree, schema)[1] == claim
    [condition] = describe_tree(tree, schema)["rules"][1]["conditions"]
    assert condition["text"] == f"job {claim}"


def test_levels_are_worded_by_their_order():
    upper = stump((3, 1), (1, 3), asking(2, 3))
    assert claims(upper, GRADED) == ['is at least "high"', 'is at most "mid"']
    root = TreeNode(1, Sums((9, 9)), test=asking(0), yes=1, no=2)
    below = TreeNode(1, Sums((4, 4)), test=asking(3), yes=3, no=4)
    nested = Tree((root, TreeNode(0, Sums((5, 5))), below, *upper.nodes[1:]))
    assert claims(nested, GRADED) == [
        'is "low"',
        'is at least "mid"',
        'is "top"',
        'is from "mid" to "high"',
    ]
    assert claims(stump((3, 1), (1, 3), asking(0, 2)), GRADED)[0] == 'is either "low" or "high"'


def test_columns_that_gain_nothing_share_the_importance_evenly():
    by_job = TreeNode(0, Sums((4, 4)), test=asking(0), yes=3, no=4)
    root, pair = stump((2, 2), (4, 4)).nodes[0], TreeNode(0, Sums((2, 2)))
    tree = Tree((root, pair, by_job, pair, pair))
    assert describe_tree(tree, LOANS)["importances"] == pytest.approx({"age": 0.5, "job": 0.5})
