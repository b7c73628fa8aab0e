import shutil
from xml.etree import ElementTree

import pypmml
import pytest

from mctree.errors import Invalid
from mctree.model.export import export
from mctree.model.rows import label_key
from tests.exports.cases import BOOLEANS, MOMENTS, aware, cases
from tests.model.trees import LOAN_TREE, LOANS, with_features
from tests.support.needs import need


@pytest.fixture(scope="module")
def load():
    need(shutil.which("java"), "Java is not installed")
    yield pypmml.Model.fromString
    pypmml.Model.close()


def arguments(schema, record):
    return {
        f.name: aware(value).timestamp() if f.kind == "date" else value
        for f in schema.features
        if (value := record[f.name]) is not None
    }


@pytest.mark.slow
def test_pmml4s_agrees(load):
    for case in [*cases(24, printable=True), *MOMENTS, *BOOLEANS]:
        model = load(export(case.tree, case.schema, "pmml").content)
        answers = [dict(model.predict(arguments(case.schema, r))) for r in case.records]
        names = [f"probability({label_key(label)})" for label in case.classes]
        assert [int(answer["leaf_id"]) for answer in answers] == case.expected("leaf_id")
        assert [answer[case.answer] for answer in answers] == case.expected(case.answer)
        assert [[a[name] for name in names] for a in answers] == case.probabilities().tolist()
        if case.has_risk:
            risks = [None if a["risk"] != a["risk"] else a["risk"] for a in answers]
            assert risks == case.expected("risk")


def test_an_output_named_as_a_column_gives_way():
    schema = with_features(LOANS, age={"name": "label"})
    document = ElementTree.fromstring(export(LOAN_TREE, schema, "pmml").content)
    outputs = [field.get("name") for field in document.findall(".//{*}OutputField")]
    assert outputs == ["label_", "probability(bad)", "probability(good)", "leaf_id"]


def test_pmml_refuses_text_that_xml_cannot_hold():
    with pytest.raises(Invalid, match=r"XML cannot hold.*bell"):
        export(LOAN_TREE, with_features(LOANS, age={"name": "bell\a"}), "pmml")
