"""The very words of figures, lists and warnings."""

from dataclasses import replace

import numpy as np
import pytest

from mctree import MCTreeClassifier
from mctree.messages import counted, number_text, percent
from mctree.model.counting import count_rows
from mctree.model.export import export
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.quality.description import describe_tree
from mctree.model.rows import relative_weights
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from tests.model.trees import LOANS, code, stump, with_features


def warnings_of(tree, schema=LOANS):
    return {found["code"]: found["message"] for found in describe_tree(tree, schema)["warnings"]}


def chain(n_leaves):
    """Its leaves have the odd ids and the last. Each has two rows, and the first class as label."""
    nodes = []
    for place in range(n_leaves - 1):
        test, below = SplitTest(0, "<", False, 20.0 + place), (n_leaves - place,) * 2
        nodes += [TreeNode(0, Sums(below), test=test, yes=2 * place + 1, no=2 * place + 2)]
        nodes += [TreeNode(0, Sums((1, 1)))]
    return Tree((*nodes, TreeNode(0, Sums((1, 1)))))


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.0042, "0.42%"), (0.825, "82%"), (0.994, "99.4%"), (0.99999, "99.9%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_certainty(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(
    ("number", "text"), [(2e-7, "0.0000002"), (3e16, "30000000000000000"), (2e-12, "2e-12")]
)
def test_only_an_extreme_number_has_an_exponent(number, text):
    assert number_text(number) == text


def test_a_count_of_one_is_singular():
    assert [counted(n, "row") for n in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]


@pytest.mark.parametrize(
    ("n_leaves", "named"),
    [
        (1, "leaf 0"),
        (3, "each of leaves 1, 3 and 4"),
        (12, "each of leaves 1, 3, 5, 7, 9, 11, 13, 15, 17 and 3 others"),
    ],
)
def test_small_leaves_are_named_up_to_a_point(n_leaves, named):
    assert f"rows reach {named}, so" in warnings_of(chain(n_leaves))["small_leaf"]


@pytest.mark.parametrize(
    ("n_leaves", "objective", "ranks"),
    [(3, "log_loss", True), (1, "log_loss", False), (3, "accuracy", False)],
)
def test_a_tree_of_one_label_is_said_to_rank_only_if_it_was_grown_to(n_leaves, objective, ranks):
    message = warnings_of(chain(n_leaves), replace(LOANS, objective=objective))["one_label"]
    assert ("still rank" in message) == ranks


@pytest.mark.parametrize(("n_listed", "ending"), [(5, '"d" or "e")'), (7, '"d" or 3 others)')])
def test_a_sentence_cuts_a_long_list_of_categories_short(n_listed, ending):
    schema = with_features(LOANS, job={"categories": tuple("abcdefghijklmnop")})
    tree = stump((30, 5), (5, 30), SplitTest(1, "in", False, categories=frozenset(range(n_listed))))
    [answer] = Predictor(tree, schema).predict(code(schema, [{"job": "a"}]))
    assert answer["explanation"]["reasons"][0]["text"].endswith(ending)


def test_a_far_off_value_is_set_beside_the_training_range():
    [answer] = Predictor(stump((30, 5), (5, 30)), LOANS).predict(code(LOANS, [{"age": 600}]))
    assert "is 600, but training's values lay between 18 and 75" in answer["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("unit", "said"), [("%", "%"), (None, "%"), ("per cent", " per cent"), ("of pay", "% of pay")]
)
def test_a_column_of_percentages_is_spoken_as_it_was_written(unit, said):
    rows = [
        {"debt": f"{7 + n % 60}%", "risk": "bad" if n % 60 > 22 else "good"} for n in range(240)
    ]
    model = MCTreeClassifier(method="c45", features={"debt": {"unit": unit}})
    model.fit([{"debt": row["debt"]} for row in rows], [row["risk"] for row in rows])
    [answer] = model.explain([{"debt": "57%"}])
    assert f"because debt is 57{said} (at least " in answer["text"]
    assert answer["path"][0]["value"] == 0.57


def test_a_weighted_tree_says_which_figures_are_by_weight():
    rows = code(LOANS, [{"age": 20}] * 70 + [{"age": 70}] * 30, ["good"] * 16 + ["bad"] * 84)
    weighted = replace(rows, weights=relative_weights(np.where(rows.labels, 27.0, 1.0)))
    root, young, old = count_rows(
        stump((1, 1), (1, 1)), weighted, None, None, Classes(tuple(range(2)))
    ).nodes
    tree = Tree((root, replace(young, label=1), replace(old, label=0)))
    schema = with_classes(replace(LOANS, objective="log_loss"), positive_class=0)
    outline = export(tree, schema, "text").content
    assert "100 weighted training rows" in outline
    assert "good (89% by weight of 70 rows)" in outline
    [answer] = Predictor(tree, schema).predict(code(schema, [{"age": 20}]))
    assert answer["explanation"]["text"].startswith("Predicted good (the weighted risk of bad is")
