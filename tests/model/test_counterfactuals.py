import itertools
import math
import re
from dataclasses import replace

import numpy as np
import pytest

from mctree.model.outcomes.classes.access import with_classes
from mctree.model.predictor import Predictor
from mctree.model.rows import Rows
from mctree.model.schema import Feature
from mctree.model.tree import SplitTest
from tests.model.trees import (
    CLERK,
    DAY,
    LOAN_TREE,
    LOANS,
    code,
    random_case,
    random_records,
    random_schema,
    random_tree,
    stump,
    with_features,
)


def explain(record, schema=LOANS):
    rows = code(schema, [record])
    return Predictor(LOAN_TREE, schema).predict(rows, counterfactuals=True)[0]["explanation"]


def allowed_values(tree, schema, index):
    """Coded values that may be proposed: at least one between any two of the tree's thresholds."""
    feature = schema.features[index]
    tests = [node.test for node in tree.nodes if node.test and node.test.feature == index]
    if feature.fixed or not tests:
        return []
    if feature.kind == "categorical":
        return list(range(len(feature.categories)))
    points = [feature.low, *(test.threshold for test in tests if test.op == "<")]
    if feature.whole:
        unit = DAY if feature.kind == "date" else 1
        points = [math.ceil(point / unit) * unit for point in points]
    return [point for point in set(points) if feature.low <= point <= feature.high]


def fewest_changes_by_brute_force(tree, schema, row):
    options = [[now, *allowed_values(tree, schema, i)] for i, now in enumerate(row)]
    picks = np.array(list(itertools.product(*(range(len(values)) for values in options)))).T
    values = np.array([np.array(o, float)[pick] for o, pick in zip(options, picks, strict=True)])
    labels = Predictor(tree, schema).label_indexes(Rows(values))
    n_changes = (picks > 0).sum(axis=0)
    return {
        schema.outcome.labels[i]: n_changes[labels == i].min() for i in set(labels) - {labels[0]}
    }


@pytest.mark.parametrize("seed", range(48))
def test_counterfactuals_work_are_allowed_and_are_fewest(seed):
    tree, schema, records = random_case(seed, n_records=12)
    predictor, rows = Predictor(tree, schema), code(schema, records)
    places = {feature.name: index for index, feature in enumerate(schema.features)}
    predictions = predictor.predict(rows, counterfactuals=True)
    for record, row, prediction in zip(records, rows.values.T, predictions, strict=True):
        found = prediction["explanation"]["counterfactuals"]
        fewest = fewest_changes_by_brute_force(tree, schema, row)
        assert {way["label"] for way in found} == set(fewest)
        assert ("no change" in prediction["explanation"]["text"]) == (not fewest)
        distinct = {
            (way["label"], frozenset(c["feature"] for c in way["changes"])) for way in found
        }
        assert len(distinct) == len(found)
        lengths = [len(way["changes"]) for way in found]
        assert lengths == sorted(lengths) == [fewest[way["label"]] for way in found]

        for way in found:
            changed = code(schema, [record | {c["feature"]: c["to"] for c in way["changes"]}])
            assert predictor.predict(changed)[0]["label"] == way["label"]
            for change in way["changes"]:
                index = places[change["feature"]]
                feature, proposed = schema.features[index], changed.values[index, 0]
                assert change["from"] == record[feature.name]
                assert not feature.fixed
                if feature.kind == "categorical":
                    assert change["to"] in feature.categories
                else:
                    assert feature.low <= proposed <= feature.high
                    unit = DAY if feature.kind == "date" else 1
                    assert not feature.whole or proposed % unit == 0


def test_smaller_changes_come_first_and_are_round():
    found = explain(CLERK)["counterfactuals"]
    assert [way["changes"] for way in found] == [
        [{"feature": "debt", "from": 0.6, "to": 0.449}],
        [{"feature": "age", "from": 50, "to": 61}],
        [{"feature": "job", "from": "clerk", "to": "manager"}],
    ]
    assert found[1]["text"] == "If age were 61 instead of 50, the prediction would be good."
    assert found[2]["text"].startswith('If job were "manager" or "driver" instead of "clerk"')


def test_a_gap_may_be_filled():
    [way] = explain({})["counterfactuals"]
    assert way["text"] == "If age were 42 instead of missing, the prediction would be bad."


def test_it_says_so_when_fixed_features_bar_every_way():
    explanation = explain({"age": 30}, with_features(LOANS, age={"fixed": True}))
    assert explanation["counterfactuals"] == []
    assert explanation["text"].endswith("no change that leaves age alone gives another prediction.")


def changes_in_monotone_features(seed):
    """Of each change: whether it raises the value, and whether its feature's direction asks that.

    Random trees break the directions, as a baseline or a user's own tree may.
    """
    rng = np.random.default_rng(seed)
    schema = random_schema(rng)
    directions = rng.choice(["increasing", "decreasing"], len(schema.features))
    features = tuple(
        replace(feature, fixed=False, ordered=feature.kind == "categorical", monotone=direction)
        for feature, direction in zip(schema.features, directions, strict=True)
    )
    schema = with_classes(
        replace(schema, features=features), labels=("bad", "good"), positive_class=seed % 2
    )
    tree = random_tree(rng, schema, 20)
    records = random_records(rng, tree, schema, 15)
    predictor = Predictor(tree, schema)
    predictions = predictor.predict(code(schema, records), counterfactuals=True)
    for record, prediction in zip(records, predictions, strict=True):
        for way in prediction["explanation"]["counterfactuals"]:
            both = code(schema, [record, record | {c["feature"]: c["to"] for c in way["changes"]}])
            assert predictor.predict(both)[1]["label"] == way["label"]
            to_event = way["label"] == schema.outcome.labels[schema.outcome.positive_class]
            for feature, (now, proposed) in zip(features, both.values, strict=True):
                is_in_order = now < len(feature.categories) if feature.ordered else now == now
                if is_in_order and proposed != now:
                    yield proposed > now, to_event == (feature.monotone == "increasing")


def test_no_change_goes_against_a_stated_direction():
    found = {change for seed in range(40) for change in changes_in_monotone_features(seed)}
    assert found == {(True, True), (False, False)}


def test_the_nearest_level_is_proposed():
    schema = with_features(LOANS, job={"categories": ("a", "b", "c", "d"), "ordered": True})
    tree = stump((30, 9), (9, 30), SplitTest(1, "in", False, categories=frozenset([2, 3])))
    [prediction] = Predictor(tree, schema).predict(
        code(schema, [{"job": "d"}]), counterfactuals=True
    )
    [way] = prediction["explanation"]["counterfactuals"]
    assert way["text"] == 'If job were "b" instead of "d", the prediction would be good.'


def test_pieces_hold_few_counterfactuals_however_many_classes_there_are():
    rng = np.random.default_rng(0)
    schema = with_classes(random_schema(rng), labels=tuple(range(100)))
    tree = random_tree(rng, schema, 251)
    rows = code(schema, random_records(rng, tree, schema, 200))
    first = next(Predictor(tree, schema).pieces(rows, counterfactuals=True))
    assert 0 < sum(len(each["explanation"]["counterfactuals"]) for each in first) < 1000


@pytest.mark.parametrize(
    ("low", "cut", "high", "given", "wanted", "to"),
    [
        ("2005-01-01", "9999-12-31", "9999-12-31", "9999-12-31", "before 9999-12-31", None),
        ("2005-01-01", "9999-12-31", "9999-12-31", "2020-01-01", "9999-12-31", "9999-12-31"),
        ("2005-01-01", "2060-01-01", "2099-12-31", "2099-12-31", "2059-12-31", "2059-12-31"),
        ("0001-01-01", "0001-01-02", "2020-01-01", "0001-01-01", "on or after 0001-01-02", None),
        ("1850-01-01", "1860-01-01", "1870-01-01", "1865-01-01", "1859-12-31", "1859-12-31"),
    ],
)
def test_the_day_beside_an_open_end_is_not_proposed(low, cut, high, given, wanted, to):
    low, cut, high = (np.datetime64(day, "s").astype(float).item() for day in (low, cut, high))
    schema = replace(LOANS, features=(Feature("x", "date", low=low, high=high, whole=True),))
    predictor = Predictor(stump((30, 5), (5, 30), SplitTest(0, "<", True, cut)), schema)
    [answer] = predictor.predict(code(schema, [{"x": given}]), counterfactuals=True)
    [way] = answer["explanation"]["counterfactuals"]
    assert re.match(f"If x were {wanted}(,| instead of {given})", way["text"])
    assert way["changes"][0]["to"] == to


def test_nothing_beyond_the_training_range_is_proposed():
    tree = stump((30, 5), (5, 30), SplitTest(0, "<", True, 90.0))
    [answer] = Predictor(tree, LOANS).predict(code(LOANS, [{"age": 40}]), counterfactuals=True)
    assert answer["explanation"]["counterfactuals"] == []
