import gc
from dataclasses import replace

import numpy as np
import pytest

from mctree.errors import Invalid, UnsupportedFormat
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.rows import relative_weights
from mctree.model.schema import Feature, Schema
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from tests.model.trees import CLERK, DAY, LOAN_TREE, LOANS, code, stump, with_features


def predict(record, tree=LOAN_TREE, schema=LOANS, **options):
    return Predictor(tree, schema).predict(code(schema, [record]), **options)[0]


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
        "Predicted bad because age is 31 (at most 42). "
        "130 of the 170 training rows like this one were bad."
    )
    assert explanation["path"][0]["text"] == "age is 31, below 42.5"
    assert explanation["rule"] == "age < 42.5"


def test_text_merges_ranges_and_uses_labels_and_units():
    schema = with_features(LOANS, age={"label": "your age", "unit": "years"}, debt={"unit": "$"})
    explanation = predict(CLERK, schema=schema)["explanation"]
    assert explanation["text"].startswith(
        'Predicted bad because job is "clerk", debt is $0.6 (at least $0.45) and '
        "your age is 50 years (at most 60 years)."
    )
    assert explanation["rule"] == '42.5 <= age < 60.5 and debt >= 0.45 and job = "clerk"'
    assert [step["op"] for step in explanation["path"]] == [">=", "<", ">=", "in"]


def test_reasons_are_ranked_coded_and_positive():
    schema = with_features(LOANS, job={"reason_code": "R07"})
    reasons = predict(CLERK, schema=schema)["explanation"]["reasons"]
    assert [(reason["code"], reason["text"]) for reason in reasons] == [
        ("R07", 'job is "clerk"'),
        ("debt", "debt is 0.6 (at least 0.45)"),
        ("age", "age is 50 (at most 60)"),
    ]
    contributions = [reason["contribution"] for reason in reasons]
    assert contributions == pytest.approx(np.diff([110 / 630, 108 / 530, 90 / 180, 50 / 60])[::-1])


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
    [job] = prediction["warnings"]  # the tree never tests town
    assert (job["code"], job["column"]) == ("unseen_category", "job")
    assert "Did you mean 'clerk'?" in job["message"]
    assert "does not depend" in predict({"age": 31, "job": "new"})["warnings"][0]["message"]
    assert 'job is "clerc" (not "clerk")' in predict(record)["explanation"]["text"]
    with pytest.raises(Invalid, match="clerc"):
        predict(record, strict=True)


def test_text_says_why_a_rarer_class_wins():
    text = predict({"age": 31}, stump((40, 60), (10, 890)))["explanation"]["text"]
    assert "More (60) were good, but bad is rarer overall (5% of all training rows)" in text


def test_text_says_why_a_cheaper_class_wins():
    schema = with_classes(replace(LOANS, objective="cost"), error_costs=((0, 5), (1, 0)))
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
    prediction = predict({"age": 31}, stump(counts, (5, 5)), with_classes(LOANS, labels=classes))
    assert prediction["explanation"]["text"].endswith(ending)


def test_dates_are_shown_as_dates():
    schema = Schema("risk", Classes(("bad", "good")), (Feature("joined", "date"),))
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
    explanation = predict({}, Tree((TreeNode(1, Sums((3, 7))),)), counterfactuals=True)[
        "explanation"
    ]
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


def test_where_every_leaf_has_one_label_a_step_against_it_is_no_reason():
    root, young, old = stump((10, 90), (40, 60)).nodes
    explanation = predict({"age": 50}, Tree((root, replace(young, label=1), old)))["explanation"]
    assert explanation["text"].startswith("Predicted good although age is 50 (at least 43).")
    assert explanation["reasons"] == []


@pytest.mark.parametrize(("label", "asked"), [("good", "good"), (1, "1"), (1, 1.0), (True, "true")])
def test_reasons_can_argue_toward_another_class(label, asked):
    schema = with_classes(LOANS, labels=("bad", label))
    usual, other = (predict(CLERK, schema=schema, reasons_for=c) for c in (None, asked))
    [reason] = other["explanation"].pop("reasons")
    assert (reason["code"], reason["contribution"]) == ("age", pytest.approx(520 / 630 - 0.7))
    assert reason["text"] == "age is 50 (at least 43)"
    del usual["explanation"]["reasons"]
    assert other == usual
    assert Predictor(LOAN_TREE, schema).reason_codes(6, asked) == ["age"]


def test_reasons_for_an_unknown_class_are_refused():
    with pytest.raises(Invalid, match="Did you mean 'good'") as refusal:
        predict(CLERK, reasons_for="god")
    assert refusal.value.errors[0].field == "reasons_for"


def test_a_risk_tree_states_the_risk_against_the_average():
    schema = replace(LOANS, objective="log_loss")
    assert predict({"age": 31}, schema=schema)["explanation"]["text"] == (
        "Predicted bad (the risk of bad is 76%, 2.5 times the average of 30%) because age is 31 "
        "(at most 42). 130 of the 170 training rows like this one were bad."
    )
    assert predict({"age": 70}, schema=schema)["explanation"]["text"] == (
        "Predicted good (the risk of bad is 2.3%, 0.076 times the average of 30%) because age is "
        "70 (at least 61). 2 of the 100 training rows like this one were bad."
    )


@pytest.mark.parametrize(
    ("changes", "counts", "ending"),
    [
        (
            {"objective": "specificity", "min_recall": 0.95, "positive_class": 0},
            (40, 60),
            "but this tree is meant to find at least 95% of the cases of bad.",
        ),
        ({"objective": "log_loss"}, (40, 60), "a cut-off or a chosen label makes this leaf bad."),
        (
            {"objective": "cost", "error_costs": ((0, 1), (1, 0))},
            (40, 60),
            "a cut-off or a chosen label makes this leaf bad.",
        ),
        ({}, (0, 60), "a cut-off or a chosen label makes this leaf bad."),
    ],
)
def test_text_names_only_a_cause_that_gives_the_label(changes, counts, ending):
    of_classes = {name: value for name, value in changes.items() if name != "objective"}
    schema = replace(LOANS, objective=changes.get("objective", LOANS.objective))
    prediction = predict({"age": 31}, stump(counts, (10, 890)), with_classes(schema, **of_classes))
    assert prediction["explanation"]["text"].endswith(ending)


def test_with_weights_the_text_counts_real_rows_and_reasons_weigh_them():
    rows = code(LOANS, [{"age": 20}] * 30 + [{"age": 70}] * 30, ["bad"] * 20 + ["good"] * 40)
    weighted = replace(rows, weights=relative_weights(np.where(rows.labels, 4.0, 1.0)))
    tree = count_rows(stump((1, 1), (1, 1)), weighted, None, None, Classes(tuple(range(2))))
    explanation = predict({"age": 31}, tree)["explanation"]
    said = "20 of the 30 training rows like this one were bad. By weight, that is 33%. More by"
    assert said in explanation["text"]
    assert explanation["reasons"][0]["contribution"] == pytest.approx(20 / 60 - 20 / 180)


@pytest.mark.parametrize(
    ("job", "clause"),
    [("top", 'job is "top" (at least "mid")'), ("new", 'job is "new" (not "low")')],
)
def test_a_level_is_placed_in_its_order_unless_it_is_unseen(job, clause):
    schema = with_features(LOANS, job={"categories": ("low", "mid", "top"), "ordered": True})
    tree = stump((30, 10), (10, 30), SplitTest(1, "in", False, categories=frozenset([0])))
    assert f"because {clause}." in predict({"job": job}, tree, schema)["explanation"]["text"]


@pytest.mark.parametrize(("n_rows", "codes"), [(0, ["small_leaf"]), (9, ["small_leaf"]), (10, [])])
def test_a_leaf_of_under_ten_rows_is_warned_of_but_never_refused(n_rows, codes):
    prediction = predict({"age": 31}, stump((n_rows, 0), (5, 50)), strict=True)
    assert [warning["code"] for warning in prediction["warnings"]] == codes


@pytest.mark.parametrize(
    ("low", "high", "usual", "far_off"),
    [
        (0, 199, [0, 250], [-5, 1990]),  # glucose, with zeros for gaps
        (44, 199, [30, 250], [-5, 5.5]),  # in mg/dl, then given in mmol/l
        (5, 95, [3, 100], [0.45]),  # a percentage given as a share
        (0.02, 0.95, [0.01, 1.2], [45]),  # and the reverse
        (1, 10, [0, 14], [-1, 16]),
        (-20, -5, [-25, -3], [-40, 3]),
    ],
)
def test_a_value_well_outside_training_is_warned_of_but_never_refused(low, high, usual, far_off):
    schema = with_features(LOANS, age={"low": low, "high": high})
    for value in [*usual, *far_off]:
        warnings = predict({"age": value}, stump((30, 9), (9, 30)), schema, strict=True)["warnings"]
        expected = [("out_of_range", "age")] * (value in far_off)
        assert [(warning["code"], warning["column"]) for warning in warnings] == expected


def test_a_far_off_value_beside_the_path_is_no_warning():
    assert predict({"age": 31, "debt": 45})["warnings"] == []


@pytest.mark.parametrize("answer", [Predictor.pieces, Predictor.sentences])
def test_an_answer_in_pieces_is_refused_before_its_first_piece(answer):
    with pytest.raises(Invalid, match="Record 3001"):
        answer(Predictor(LOAN_TREE, LOANS), code(LOANS, [CLERK] * 3000 + [{}]), strict=True)


def test_a_large_batch_leaves_the_garbage_collector_running():
    assert len(Predictor(LOAN_TREE, LOANS).predict(code(LOANS, [CLERK] * 6000))) == 6000
    assert gc.isenabled()
