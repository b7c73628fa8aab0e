import itertools
import math

import numpy as np
import pytest

from mctree.model.predictor import Predictor
from mctree.model.schema import Rows
from tests.model.trees import DAY, LOAN_TREE, LOANS, code, random_case, with_features

CLERK = {"age": 50, "job": "clerk", "debt": 0.6}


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
    return {schema.classes[i]: n_changes[labels == i].min() for i in set(labels) - {labels[0]}}


@pytest.mark.parametrize("seed", range(96))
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
