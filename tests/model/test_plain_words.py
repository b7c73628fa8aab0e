"""Rules read as people write them, and stay true."""

import re

import numpy as np
import pytest

from mctree.model.explain import plain
from mctree.model.explain.conditions import Condition
from mctree.model.predictor import Predictor
from mctree.model.quality.description import describe_tree
from mctree.model.schema import Feature
from mctree.model.tree import SplitTest
from tests.model.trees import LOAN_TREE, LOANS, code, stump, with_features

FLAG = with_features(LOANS, age={"name": "vomiting", "low": 0.0, "high": 1.0})
BY_FLAG = stump((3, 1), (1, 3), SplitTest(0, "<", False, 0.5))


def rules(tree, schema):
    return [rule["words"] for rule in describe_tree(tree, schema)["rules"]]


def test_a_rule_has_whole_bounds_and_gaps_only_where_training_had_them():
    assert rules(LOAN_TREE, LOANS) == [
        "age at most 42",
        "age from 43 to 60 and (debt below 0.45 or missing)",
        'age from 43 to 60 and debt at least 0.45 and job is "clerk"',
        'age from 43 to 60 and debt at least 0.45 and job is not "clerk"',
        "age at least 61",
    ]
    assert describe_tree(LOAN_TREE, LOANS)["rules"][-1]["text"] == "age >= 60.5 or missing"


def test_a_short_list_stands_for_a_longer_negation():
    tree = stump((3, 1), (1, 3), SplitTest(1, "in", False, 0, frozenset([0, 1])))
    assert rules(tree, with_features(LOANS, job={"common": (0, 1, 2)}))[1] == 'job is "driver"'


def test_a_round_threshold_stays_round():
    tree = stump((3, 1), (1, 3), SplitTest(0, "<", False, 55_800))
    schema = with_features(LOANS, age={"name": "income", "high": 200_000.0})
    assert rules(tree, schema) == ["income below 55800", "income at least 55800"]


def test_a_flag_is_named_by_its_value():
    assert rules(BY_FLAG, FLAG) == ["vomiting = 0", "vomiting = 1"]


@pytest.mark.parametrize(("common", "words"), [((0, 1), 'is "Rye"'), ((0,), 'is not "Ely"')])
def test_the_other_of_two_categories_is_named_unless_it_is_rare(common, words):
    tree = stump((3, 1), (1, 3), SplitTest(3, "in", False, 0, frozenset([0])))
    assert rules(tree, with_features(LOANS, town={"common": common}))[1] == f"town {words}"


@pytest.mark.parametrize(
    ("tree", "schema", "record", "said"),
    [
        (LOAN_TREE, LOANS, {"age": 42}, "age is 42 (at most 42)."),
        (LOAN_TREE, LOANS, {"age": 42.3}, "age is 42.3 (below 42.5)."),
        (BY_FLAG, FLAG, {"vomiting": 0}, "vomiting is 0."),
        (BY_FLAG, FLAG, {"vomiting": 2}, "vomiting is 2 (at least 0.5)."),
        (BY_FLAG, FLAG, {}, "vomiting is missing (treated as 1)."),
    ],
)
def test_a_value_unlike_those_of_training_gets_the_exact_bound(tree, schema, record, said):
    [answer] = Predictor(tree, schema).predict(code(schema, [record]))
    assert f"because {said}" in answer["explanation"]["text"]


def test_the_words_admit_exactly_the_whole_numbers_that_the_condition_does():
    rng = np.random.default_rng(0)
    for _ in range(500):
        least = float(rng.integers(-3, 3))
        most = least + rng.choice([1, 2, 8])
        low, high = np.sort(rng.choice([*np.arange(-4, 9, 0.25), *[-np.inf, np.inf] * 20], 2))
        condition = Condition(0, Feature("x", "numeric", (), least, most, True), low, high)
        if (phrase := plain.whole_phrase(condition)) is None:
            continue
        ends = [int(number) for number in re.findall(r"-?\d+", phrase)]
        first = -np.inf if phrase.startswith(("at most", "below")) else ends[0]
        last = np.inf if phrase.startswith("at least") else ends[-1]
        if "below" in phrase:
            last = ends[-1] - 1
        for value in np.arange(least, most + 1):
            assert (first <= value <= last) == condition.holds(value), (phrase, low, high)
