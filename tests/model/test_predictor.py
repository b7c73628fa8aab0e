from dataclasses import replace

import pytest

from mctree.errors import Invalid, UnsupportedFormat
from mctree.model.predictor import Predictor
from mctree.model.schema import Feature, Schema
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from mctree.model.tree import SplitTest, Tree, TreeNode
from tests.model.trees import DAY, LOAN_TREE, LOANS, code, with_features

CLERK = {"age": 50, "job": "clerk", "debt": 0.6}


def predict(record, tree=LOAN_TREE, schema=LOANS, **options):
    return Predictor(tree, schema).predict(code(schema, [record]), **options)[0]


def stump(yes_counts, no_counts, test=LOAN_TREE.nodes[0].test):
    counts = tuple(map(sum, zip(yes_counts, no_counts, strict=True)))
    root = TreeNode(1, counts, test=test, yes=1, no=2)
    return Tree((root, TreeNode(0, yes_counts), TreeNode(1, no_counts)))


def test_a_tree_stored_in_format_1_keeps_its_label_probabilities_and_path():
    """Never edit these figures: users replay old predictions with later releases."""
    test = {"feature": 0, "op": "<", "missing_goes_yes": False, "threshold": "42.5"}
    nodes = [
        {"label": 1, "counts": [240, 560], "test": {**test, "categories": []}, "yes": 1, "no": 2},
        {"label": 0, "counts": [130, 40], "test_counts": [3, 1]},
        {"label": 1, "counts": [110, 520]},
    ]
    prediction = predict({"age": 31}, tree_from_stored({"format": 1, "nodes": nodes}))
    assert (prediction["label"], prediction["leaf_id"]) == ("bad", 1)
    assert prediction["probabilities"] == {"bad": 0.7619912207784633, "good": 0.2380087792215368}
    assert prediction["probabilities"]["bad"] == (130 + 241 / 802) / 171
    [step] = prediction["explanation"]["path"]
    del step["text"]
    assert step == {"feature": "age", "value": 31, "op": "<", "threshold": 42.5}


def test_a_tree_from_a_later_release_is_refused():
    with pytest.raises(UnsupportedFormat, match="Upgrade"):
        tree_from_stored({**tree_to_stored(LOAN_TREE), "format": 99})


def test_the_simplest_explanation():
    explanation = predict({"age": 31})["explanation"]
    assert explanation["text"] == (
        "Predicted bad because age is 31 (below 42.5). "
        "130 of the 170 training rows like this one were bad."
    )
    assert explanation["path"][0]["text"] == "age is 31, below 42.5"
    assert explanation["rule"] == "age < 42.5"


def test_text_merges_ranges_and_uses_labels_and_units():
    schema = with_features(LOANS, age={"label": "your age", "unit": "years"}, debt={"unit": "$"})
    explanation = predict(CLERK, schema=schema)["explanation"]
    assert explanation["text"].startswith(
        'Predicted bad because job is "clerk" and debt is $0.6 (at least $0.45), although '
        "your age is 50 years (at least 42.5 years and below 60.5 years)."
    )
    assert explanation["rule"] == '42.5 <= age < 60.5 and debt >= 0.45 and job = "clerk"'
    assert [step["op"] for step in explanation["path"]] == [">=", "<", ">=", "in"]


def test_reasons_are_ranked_coded_and_positive():
    schema = with_features(LOANS, job={"reason_code": "R07"})
    reasons = predict(CLERK, schema=schema)["explanation"]["reasons"]
    assert [(reason["code"], reason["text"]) for reason in reasons] == [
        ("R07", 'job is "clerk"'),
        ("debt", "debt is 0.6 (at least 0.45)"),
    ]
    contributions = [reason["contribution"] for reason in reasons]
    assert contributions == pytest.approx([50 / 60 - 90 / 180, 90 / 180 - 108 / 530])


def test_a_feature_tested_twice_is_one_reason():
    [reason] = predict({"age": 70})["explanation"]["reasons"]
    assert reason["contribution"] == pytest.approx(98 / 100 - 560 / 800)


def test_a_gap_on_the_path_is_stated_and_warned_of():
    prediction = predict({"age": 50})
    explanation = prediction["explanation"]
    assert explanation["rule"] == "42.5 <= age < 60.5 and (debt < 0.45 or missing)"
    assert "debt is missing (treated as below 0.45)" in explanation["text"]
    assert [(w["code"], w["column"]) for w in prediction["warnings"]] == [("missing_value", "debt")]


def test_strict_refuses_only_gaps_that_training_never_had():
    assert predict({"age": 50}, strict=True)["label"] == "good"
    assert predict({"age": 20}, strict=True)["warnings"] == []
    with pytest.raises(Invalid, match="Record 3001: 'age' is missing") as refusal:
        Predictor(LOAN_TREE, LOANS).predict(code(LOANS, [CLERK] * 3000 + [{}]), strict=True)
    assert refusal.value.errors[0].field == "records.3000.age"


def test_an_unseen_category_is_warned_of_and_refused_when_strict():
    record = {**CLERK, "job": "clerc", "town": "Hull"}
    prediction = predict(record, explain=False)
    assert "explanation" not in prediction
    job, town = prediction["warnings"]
    assert (job["code"], job["column"]) == ("unseen_category", "job")
    assert "Did you mean 'clerk'?" in job["message"]
    assert "does not depend" in town["message"]
    assert 'job is "clerc" (not "clerk")' in predict(record)["explanation"]["text"]
    with pytest.raises(Invalid, match="clerc"):
        predict(record, strict=True)


def test_text_says_why_a_rarer_class_wins():
    text = predict({"age": 31}, stump((40, 60), (10, 890)))["explanation"]["text"]
    assert "More (60) were good, but bad is rarer overall (5% of all training rows)" in text


def test_text_says_why_a_cheaper_class_wins():
    schema = replace(LOANS, objective="cost", error_costs=((0, 5), (1, 0)))
    text = predict({"age": 31}, stump((40, 60), (10, 890)), schema)["explanation"]["text"]
    assert "the expected cost is 0.6 for predicting bad and 2 for predicting good." in text


@pytest.mark.parametrize(
    ("counts", "classes", "ending"),
    [
        ((1, 0), ("bad", "good"), "The only training row like this one was bad."),
        ((2, 0), ("bad", "good"), "Both training rows like this one were bad."),
        ((1200, 0), ("no", "yes"), "All 1,200 training rows like this one had risk = no."),
        ((3, 1), (0, 1), "3 of the 4 training rows like this one had risk = 0."),
    ],
)
def test_evidence_is_grammatical(counts, classes, ending):
    prediction = predict({"age": 31}, stump(counts, (5, 5)), replace(LOANS, classes=classes))
    assert prediction["explanation"]["text"].endswith(ending)


def test_dates_are_shown_as_dates():
    schema = Schema("risk", ("bad", "good"), (Feature("joined", "date"),))
    tree = stump((3, 1), (1, 3), SplitTest(0, "<", False, 19_783.0 * DAY))
    explanation = predict({"joined": "2024-03-05T09:30:00"}, tree, schema)["explanation"]
    assert "joined is 2024-03-05T09:30:00 (on or after 2024-03-01)" in explanation["text"]
    assert explanation["path"][0]["threshold"] == "2024-03-01"


@pytest.mark.parametrize(
    ("town", "clause"), [("Rye", 'town is "Rye".'), ("Hull", 'town is "Hull" (not "Ely").')]
)
def test_the_only_other_known_category_needs_no_remark(town, clause):
    tree = stump((3, 1), (1, 3), SplitTest(3, "in", False, categories=frozenset([0])))
    assert f"because {clause}" in predict({"town": town}, tree)["explanation"]["text"]


def test_a_single_leaf_explains_itself():
    explanation = predict({}, Tree((TreeNode(1, (3, 7)),)), counterfactuals=True)["explanation"]
    assert explanation["text"].startswith("Predicted good for every record")
    assert (explanation["rule"], explanation["path"]) == ("always", [])


def test_changing_a_prediction_does_not_change_the_next():
    predictor, rows = Predictor(LOAN_TREE, LOANS), code(LOANS, [CLERK])
    [first] = predictor.predict(rows)
    explanation = first["explanation"]
    first["warnings"].append("mine")
    for part in (explanation["path"][-1]["values"], explanation["counts"], first["probabilities"]):
        part.clear()
    assert predictor.predict(rows) == [predict(CLERK)]
