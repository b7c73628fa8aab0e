import json
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from mctree.errors import Invalid
from mctree.model.export import export
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.rows import label_key
from tests.exports.cases import MOMENTS, aware, cases
from tests.model.trees import LOAN_TREE, LOANS, with_features


def start(tree, schema):
    content = export(tree, schema, "onnx").content
    onnx.checker.check_model(content, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options)


def tensor(feature, records):
    given = [record[feature.name] for record in records]
    if feature.kind == "categorical":
        return np.array([["" if v is None else label_key(v)] for v in given], dtype=object)
    if feature.kind == "date":
        given = [value and aware(value).timestamp() for value in given]
    return np.array(given, dtype=np.float64)[:, None]


def test_onnxruntime_agrees():
    for case in [*cases(24)[1:], *MOMENTS]:
        session = start(case.tree, case.schema)
        tested = {case.schema.features[n.test.feature].name for n in case.tree.nodes if n.test}
        assert {given.name for given in session.get_inputs()} == tested
        inputs = {f.name: tensor(f, case.records) for f in case.schema.features if f.name in tested}
        answers, *others, leaf_ids = (given.tolist() for given in session.run(None, inputs))
        assert session.get_outputs()[0].name == case.answer
        assert leaf_ids == case.expected("leaf_id")
        assert answers == case.expected(case.answer)
        if case.has_risk:
            np.testing.assert_array_equal(others, np.array([case.expected("risk")], float))
        else:
            assert others == ([case.probabilities().tolist()] if case.classes else [])


def test_a_tree_of_one_leaf_has_no_input_and_answers_once():
    case = cases(1)[0]
    labels, _, leaf_ids = start(case.tree, case.schema).run(None, {})
    assert (labels.tolist(), leaf_ids.tolist()) == (case.expected("label")[:1], [0])


def test_a_column_named_as_an_output_gives_way():
    schema = with_features(LOANS, age={"name": "label"}, debt={"name": "label_"})
    session = start(LOAN_TREE, with_classes(schema, labels=("bad", 1)))
    inputs = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    assert inputs == {"label": "label__", "job": "job", "label_": "label_"}
    given = {"label__": [[20.0], [70.0]], "job": [["a"], ["b"]], "label_": [[0.0], [0.0]]}
    assert session.run(["label"], given)[0].tolist() == ["bad", "1"]


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(Invalid, match=r"mctree\[onnx\].*pip install onnx"):
        export(LOAN_TREE, LOANS, "onnx")
