import ast
import math
from datetime import date

import pandas as pd
import pytest

from mctree.model.export import export
from mctree.model.schema import Feature
from mctree.model.tree import SplitTest
from tests.exports.cases import IN_UTC, MOMENTS, NEPAL, aware, cases, naive, random_case, stump


def load(tree, schema):
    source, module = export(tree, schema, "python").content, {}
    statements = ast.walk(ast.parse(source))
    assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in statements)
    exec(source, module)
    return module


def test_the_python_module_agrees():
    for case in cases(72):
        module = load(case.tree, case.schema)
        labels = [module["predict"](record) for record in case.records]
        assert list(map(repr, labels)) == list(map(repr, case.expected(case.answer)))
        assert list(map(module["leaf_id"], case.records)) == case.expected("leaf_id")
        if case.has_risk:
            assert list(map(module["risk"], case.records)) == case.expected("risk")
        if case.classes:
            assert list(map(module["probabilities"], case.records)) == [
                dict(zip(case.classes, row, strict=True)) for row in case.probabilities()
            ]


@pytest.mark.parametrize("gap", [math.nan, pd.NA, pd.NaT])
def test_the_python_module_takes_date_objects_any_gap_and_absent_keys(gap):
    def native(feature, value):
        if value is not None and feature.kind == "date":
            return date.fromisoformat(value) if feature.whole else naive(value)
        return gap if value is None else value

    case = random_case(23)
    leaf_id = load(case.tree, case.schema)["leaf_id"]
    for record, served in zip(case.records, case.expected("leaf_id"), strict=True):
        assert leaf_id({f.name: native(f, record[f.name]) for f in case.schema.features}) == served
        assert leaf_id({name: v for name, v in record.items() if v is not None}) == served


@pytest.mark.parametrize(
    "spell", [*IN_UTC.values(), pd.Timestamp, lambda text: aware(text).astimezone(NEPAL)]
)
def test_the_python_module_reads_timestamps_however_they_are_spelled(spell):
    for case in MOMENTS:
        leaf_id = load(case.tree, case.schema)["leaf_id"]
        found = [leaf_id({"at": r["at"] and spell(r["at"])}) for r in case.records]
        assert found == case.expected("leaf_id")


def test_the_python_module_refuses_text_in_another_zone():
    with pytest.raises(ValueError, match="in UTC"):
        load(MOMENTS[0].tree, MOMENTS[0].schema)["predict"]({"at": "2024-03-01T12:00:00+05:45"})


@pytest.mark.parametrize(
    ("categories", "found", "not_found"),
    [
        (("2", "007"), [2, 2.0, "2"], [7, "007"]),
        ((2, 3), [2, 2.0, "2"], [3, "3"]),
        (("True", "False"), [True, "True"], [False]),
    ],
)
def test_a_number_finds_the_category_that_a_file_spelled(categories, found, not_found):
    test = SplitTest(0, "in", False, categories=frozenset([0]))
    predict = load(*stump(Feature("x", "categorical", categories), test))["predict"]
    assert {predict({"x": value}) for value in found} == {0}
    assert {predict({"x": value}) for value in not_found} == {1}
