"""Every record has a reason where another label was possible, and none defies a direction."""

from dataclasses import replace

import numpy as np
import pytest

from mctree import MCTreeClassifier
from mctree.model.counting import count_rows
from mctree.model.disclosure import disclosed
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from tests.model.trees import LOANS, code, random_case, random_tree, stump, with_features

SCALES = Schema(
    "risk",
    Classes(("bad", "good"), positive_class=0),
    (
        Feature("debt", "numeric", low=0, high=9, monotone="increasing"),
        Feature("income", "numeric", low=0, high=9, monotone="decreasing"),
        Feature("age", "numeric", low=0, high=9),
    ),
)
GRID = np.indices((10, 10, 10), dtype=float).reshape(3, -1)


def monotone_tree(rng, n_leaves):
    """Its labels keep the directions, but its counts are skewed, so a step's rate may not."""
    weights = np.array([1, -1, rng.choice([-1, 1])]) * rng.uniform(0.3, 1, 3)
    labels = (weights @ GRID + rng.normal(0, 3, 1000) < weights.sum() * 4.5).astype(np.int32)
    rows = Rows(GRID, labels).take(rng.choice(1000, 400, p=rng.dirichlet([0.05] * 1000)))
    tests = random_tree(rng, SCALES, n_leaves).nodes
    tree = count_rows(Tree(tests), rows, None, None, Classes(tuple(range(2))))
    leaves = Predictor(tree, SCALES).leaf_ids(Rows(GRID)).reshape(10, 10, 10)
    is_bad = rng.random(len(tests)) < 0.2
    while True:  # whatever is riskier than a bad record is bad
        riskier = np.maximum.accumulate(np.maximum.accumulate(is_bad[leaves])[:, ::-1], 1)[:, ::-1]
        if is_bad[leaves[riskier]].all():
            break
        is_bad[leaves[riskier]] = True
    reached = set(leaves.ravel().tolist())
    if reached != set(tree.leaf_ids) or len(set(is_bad[list(reached)])) < 2:
        return monotone_tree(rng, n_leaves)
    return Tree(tuple(replace(n, label=int(not is_bad[i])) for i, n in enumerate(tree.nodes)))


@pytest.mark.parametrize("seed", range(1, 48))
def test_wherever_a_tree_has_another_label_every_record_has_a_reason(seed):
    tree, schema, records = random_case(seed, n_records=60)
    has_choice = len({tree.nodes[leaf].label for leaf in tree.leaf_ids}) > 1
    for prediction in Predictor(tree, schema).predict(code(schema, records)):
        explanation = prediction["explanation"]
        assert explanation["reasons"] or not has_choice
        on_path = {step["feature"] for step in explanation["path"]}
        for reason in explanation["reasons"]:
            assert reason["feature"] in on_path
            assert reason["contribution"] >= 0
            assert reason["text"] in explanation["text"]


@pytest.mark.parametrize("seed", range(40))
def test_no_reason_runs_against_a_stated_direction(seed):
    rng = np.random.default_rng(seed)
    predictor = Predictor(monotone_tree(rng, 3 + seed % 4), SCALES)
    first_of_leaf = np.unique(predictor.leaf_ids(Rows(GRID)), return_index=True)[1]
    for prediction in predictor.predict(Rows(GRID[:, first_of_leaf])):
        reasons = {r["feature"]: r["text"] for r in prediction["explanation"]["reasons"]}
        assert reasons
        low, high = ("debt", "income") if prediction["label"] == "good" else ("income", "debt")
        assert "at least" not in reasons.get(low, "")
        assert "below" not in reasons.get(high, "")


def test_a_refusal_of_less_than_average_risk_names_the_bound_that_it_missed():
    tests = [SplitTest(0, "<", False, threshold) for threshold in (7.0, 2.0)]
    tree = Tree(
        (
            TreeNode(1, Sums((200, 800)), test=tests[0], yes=1, no=4),
            TreeNode(1, Sums((50, 750)), test=tests[1], yes=2, no=3),
            TreeNode(1, Sums((10, 390))),
            TreeNode(0, Sums((40, 360))),
            TreeNode(0, Sums((150, 50))),
        )
    )
    [answer] = Predictor(tree, SCALES).predict(code(SCALES, [{"debt": 4}]))
    [reason] = answer["explanation"]["reasons"]
    assert reason["text"] == "debt is 4 (at least 2)"
    assert reason["contribution"] == pytest.approx(40 / 400 - 50 / 800)


GRADES = with_features(LOANS, job={"categories": ("A", "B", "G", "Z"), "common": (0, 1, 2)})


def graded(grade, **options):
    root, *leaves = stump((30, 10), (10, 30), SplitTest(1, "in", False, 0, frozenset([1]))).nodes
    tree, schema = disclosed(Tree((replace(root, seen=frozenset([0, 1, 3])), *leaves)), GRADES)
    return Predictor(tree, schema).predict(code(schema, [{"job": grade}]), **options)[0]


def test_a_category_that_never_reached_its_test_is_said_to_be_new_to_the_path():
    answer = graded("G", strict=True)
    assert [(w["code"], w["column"]) for w in answer["warnings"]] == [("new_to_path", "job")]
    said = 'job is "G" (which no training row on this path had, so treated as "A")'
    assert said in answer["explanation"]["text"]
    assert graded("A")["warnings"] == []
    assert 'because job is "A".' in graded("A")["explanation"]["text"]


def test_a_counterfactual_proposes_only_categories_that_reached_its_test():
    [way] = graded("B", counterfactuals=True)["explanation"]["counterfactuals"]
    assert way["text"] == 'If job were "A" instead of "B", the prediction would be good.'


def test_a_rare_category_is_said_to_be_rare_but_is_not_refused():
    answer = graded("Z", strict=True)
    assert answer["warnings"] == []
    assert "few or no training rows had this value" in answer["explanation"]["text"]


def test_a_learned_tree_does_not_credit_a_grade_that_never_reached_its_test():
    cases = [(5, "A", "good")] * 60 + [(5, "B", "bad")] * 30 + [(5, "C", "good")] * 20
    cases += [(25, grade, "bad") for grade in "ACG" for _ in range(70)]
    X, y = [{"rate": rate, "grade": grade} for rate, grade, _ in cases], [c[2] for c in cases]
    model = MCTreeClassifier(method="greedy", group_column=False).fit(X, y)
    [answer] = model.explain([{"rate": 5, "grade": "G"}])
    assert [step["feature"] for step in answer["path"]] == ["rate", "grade"]
    assert "G" not in answer["path"][1]["values"]
    assert [warning["code"] for warning in answer["warnings"]] == ["new_to_path"]
    assert '"G" (which no training row on this path had' in answer["text"]
