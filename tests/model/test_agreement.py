"""The label, the path, the rule and a plain walk of the tree's JSON always agree."""

import json
import re

import numpy as np
import pytest

from mctree.model.export import export
from mctree.model.predictor import Predictor
from mctree.model.quality.description import describe_tree
from mctree.model.storage.stored import tree_from_stored, tree_to_stored
from tests.model.trees import code, random_case

SEEDS = range(72)
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[(){},]|[^\s(){},]+')


def passes(value, op, operands):
    match op:
        case "<":
            return value < operands["threshold"]
        case ">=":
            return value >= operands["threshold"]
        case "between":
            return operands["low"] <= value < operands["high"]
        case "in":
            return value in operands["values"]
        case "not in":
            return value not in operands["values"]
    return {"not missing": True, "missing": False, "never": False}[op]


def plain_walk(node, record):
    tests = []
    while "test" in node:
        test = node["test"]
        tests.append(test)
        value = record[test["feature"]]
        yes = test["missing"] == "yes" if value is None else passes(value, test["op"], test)
        node = node["yes" if yes else "no"]
    return node, tests


def condition_holds(condition, record):
    value = record[condition["feature"]]
    if value is None:
        return condition["or_missing"] or condition["op"] == "missing"
    return passes(value, condition["op"], condition)


def printed_rule_holds(text, record):
    """Reads the rule as a person would, from its text alone."""
    names = {json.dumps(name, ensure_ascii=False): name for name in record} | {n: n for n in record}
    for place, spelling in enumerate(sorted(names, key=len, reverse=True)):
        # A name stands before an operator; a category with the same spelling never does.
        pattern = re.escape(spelling) + r"(?= (<|>=|=|!=|in|not in|is) )"
        text = re.sub(pattern, f"@{place}", text)
        record = {**record, f"@{place}": record[names[spelling]]}
    clauses = [[]]
    for token in TOKEN.findall(text):
        if token == "and":
            clauses.append([])
        elif token not in "(){},":
            clauses[-1].append(token)
    return text == "always" or all(clause_holds(clause, record) for clause in clauses)


def clause_holds(tokens, record):
    def literal(token):
        return token if re.match(r"\d{4}-\d\d-", token) else json.loads(token)

    value = record[next(token for token in tokens if token.startswith("@"))]
    or_missing = tokens[-2:] == ["or", "missing"]
    match tokens[:-2] if or_missing else tokens:
        case [_, "is", "missing"]:
            return value is None
        case _ if value is None:
            return or_missing
        case [_, "is", *words]:
            return words == ["not", "missing"]
        case [low, "<=", _, "<", high]:
            return bound(literal(low)) <= value < bound(literal(high))
        case [_, "<" | ">=" as op, threshold]:
            return passes(value, op, {"threshold": bound(literal(threshold))})
        case [_, "=" | "in", *values]:
            return value in map(literal, values)
        case [_, "!=", *values] | [_, "not", "in", *values]:
            return value not in map(literal, values)
    raise AssertionError(f"unreadable clause: {tokens}")


def bound(threshold):
    return threshold if isinstance(threshold, str) else float(threshold)


@pytest.mark.parametrize("seed", SEEDS)
def test_label_path_rule_and_json_agree(seed):
    tree, schema, records = random_case(seed)
    described = json.loads(json.dumps(describe_tree(tree, schema), allow_nan=False))
    predictions = Predictor(tree, schema).predict(code(schema, records))
    assert json.loads(json.dumps(predictions, allow_nan=False)) == predictions
    assert json.loads(export(tree, schema, "json").content)["root"] == described["tree"]["root"]

    for record, prediction in zip(records, predictions, strict=True):
        leaf, tests = plain_walk(described["tree"]["root"], record)
        explanation = prediction["explanation"]
        assert (prediction["leaf_id"], prediction["label"]) == (leaf["id"], leaf["label"])
        assert type(prediction["label"]) is type(leaf["label"])
        assert prediction["probabilities"] == leaf["probabilities"]
        assert explanation["counts"] == leaf["counts"]

        for step, test in zip(explanation["path"], tests, strict=True):
            assert (step["feature"], step["value"]) == (test["feature"], record[test["feature"]])
            if step["value"] is None:
                assert step["op"] == "missing"
            else:
                assert passes(step["value"], step["op"], step)
                assert step.get("threshold") == test.get("threshold")
                assert step.get("values") == test.get("values")

        [rule] = [
            rule
            for rule in described["rules"]
            if all(condition_holds(condition, record) for condition in rule["conditions"])
        ]
        assert (rule["leaf_id"], rule["label"]) == (leaf["id"], leaf["label"])
        assert rule["text"] == explanation["rule"]


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_exactly_the_printed_rule_of_a_records_leaf_is_true_of_it(seed):
    tree, schema, records = random_case(seed, n_records=40)
    rules = describe_tree(tree, schema)["rules"]
    leaf_ids = Predictor(tree, schema).leaf_ids(code(schema, records))
    for record, leaf_id in zip(records, leaf_ids, strict=True):
        assert [r["leaf_id"] for r in rules if printed_rule_holds(r["text"], record)] == [leaf_id]


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_record_alone_gets_what_it_gets_in_a_batch(seed):
    tree, schema, records = random_case(seed)
    predictor, rows = Predictor(tree, schema), code(schema, records)
    batch = predictor.predict(rows)
    assert batch == [predictor.predict(code(schema, [record]))[0] for record in records]
    assert batch[:9] == predictor.predict(code(schema, records[:9]))
    assert [schema.outcome.labels[i] for i in predictor.label_indexes(rows)] == [
        p["label"] for p in batch
    ]
    rates = predictor.probabilities(rows)
    assert rates.tolist() == [list(p["probabilities"].values()) for p in batch]
    np.testing.assert_allclose(rates.sum(axis=1), 1)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_tree_survives_storage(seed):
    tree, _, _ = random_case(seed, n_records=0)
    assert tree_from_stored(json.loads(json.dumps(tree_to_stored(tree)))) == tree


@pytest.mark.parametrize("seed", SEEDS[11:24:4])
def test_pieces_and_sentences_say_what_the_whole_answer_says(seed):
    tree, schema, records = random_case(seed, n_records=400)
    predictor, rows = Predictor(tree, schema), code(schema, records)
    whole = predictor.predict(rows, counterfactuals=True)
    pieces = list(predictor.pieces(rows, counterfactuals=True))
    assert len(pieces) > 1
    assert [prediction for piece in pieces for prediction in piece] == whole
    said = [
        (leaf_id, text, piece.warnings.get(place, []))
        for piece in predictor.sentences(rows, counterfactuals=True)
        for place, (leaf_id, text) in enumerate(zip(piece.leaf_ids, piece.texts, strict=True))
    ]
    for (leaf_id, text, warnings), prediction in zip(said, whole, strict=True):
        explanation = prediction["explanation"]
        assert (leaf_id, warnings) == (prediction["leaf_id"], prediction["warnings"])
        assert text == " ".join(p["text"] for p in (explanation, *explanation["counterfactuals"]))
        codes = [reason["code"] for reason in explanation["reasons"]]
        assert predictor.answers.answer(leaf_id).items() <= prediction.items()
        assert predictor.reason_codes(leaf_id) == codes
        if codes:
            assert f" because {explanation['reasons'][0]['text']}" in text
