"""The tree as an ONNX graph: a tree operator finds the leaf, and tables give what it says."""

import json
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid
from mctree.model.export import values
from mctree.model.outcomes.answers import Output
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Tree
from mctree.version import __version__

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto

# The first versions in which a tree's thresholds can be doubles, so that old runtimes load it.
_OPSETS = {"": 16, "ai.onnx.ml": 3}
_IR_VERSION = 8
_ARRAY_TYPES = {"boolean": bool, "integer": np.int64, "double": np.float64, "string": object}
_NOTE = (
    f"{values.CLEANING} Each input has the shape [n, 1]. Numbers are doubles, and dates are "
    "doubles that count seconds since 1970, both with NaN for a missing value. Categories are "
    "strings, and an empty one is missing."
)


def to_onnx(tree: Tree, schema: Schema) -> bytes:
    try:
        from onnx import TensorProto, helper
    except ImportError:
        raise Invalid(
            "The onnx export needs the package onnx. Install mctree with its extra, "
            "mctree[onnx], or run `pip install onnx` where mctree is installed.",
            field="format",
        ) from None

    features, answers = schema.tested_by(tree), schema.outcome.answers(tree, schema)
    tables = {output.name: _table(output) for output in answers.exported}
    graph = _Graph([feature.name for feature in features], [*tables, "leaf_id"])
    leaf_id = _find_leaf(graph, tree, schema)
    for name, table in tables.items():
        graph.add("Gather", [graph.constant(table), leaf_id], name)
    graph.add("Identity", [leaf_id], "leaf_id")

    value = helper.make_tensor_value_info
    inputs = [
        value(
            graph.inputs[feature.name],
            TensorProto.STRING if feature.kind == "categorical" else TensorProto.DOUBLE,
            ["n", 1],
            "seconds since 1970, UTC" if feature.kind == "date" else "",
        )
        for feature in features
    ]
    outputs = [
        value(name, helper.np_dtype_to_tensor_dtype(table.dtype), ["n", *table.shape[1:]])
        for name, table in tables.items()
    ]
    outputs.append(value("leaf_id", TensorProto.INT64, ["n"]))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "tree", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="mctree",
        producer_version=__version__,
        doc_string=_NOTE,
    )
    classes = {"classes": labels} if (labels := answers.exported[0].choices) else {}
    about = {"target": schema.target, **classes, "inputs": graph.inputs}
    helper.set_model_props(model, {name: json.dumps(fact) for name, fact in about.items()})
    serialised: bytes = model.SerializeToString()
    return serialised


def _table(output: Output) -> NDArray[Any]:
    if not output.choices:
        return np.array(output.by_node, np.float64)
    kind = _ARRAY_TYPES[values.common_type(output.choices)]
    return np.array(values.of_one_type(output.by_node, output.choices), kind)


class _Graph:
    """Each method returns the name of the tensor that it adds."""

    def __init__(self, columns: list[str], outputs: list[str]) -> None:
        self._taken = {*columns, *outputs}
        self.inputs = {name: self._name(name) if name in outputs else name for name in columns}
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, op: str, inputs: list[str], output: str = "", **attributes: Any) -> str:
        from onnx import helper

        output = output or self._name(f"{op}_{len(self.nodes)}")
        self.nodes.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def constant(self, array: NDArray[Any]) -> str:
        from onnx import numpy_helper

        name = self._name(f"constant_{len(self.constants)}")
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def _name(self, wanted: str) -> str:
        name = values.free_name(wanted, self._taken)
        self._taken.add(name)
        return name


def _find_leaf(graph: _Graph, tree: Tree, schema: Schema) -> str:
    from onnx import TensorProto, numpy_helper

    tests = {i: node.test for i, node in enumerate(tree.nodes) if node.test is not None}
    if not tests:  # with no input to count rows by, there is one
        return graph.constant(np.zeros(1, np.int64))
    columns = [_operand(graph, test, schema.features[test.feature]) for test in tests.values()]
    column_of = {node_id: column for column, node_id in enumerate(tests)}
    ids = range(len(tree.nodes))
    leaves = [i for i in ids if i not in tests]
    thresholds = np.array([_threshold(tests[i], schema) if i in tests else 0.0 for i in ids])
    found = graph.add(
        "TreeEnsembleRegressor",
        [graph.add("Concat", columns, axis=1)],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=[0] * len(ids),
        nodes_nodeids=list(ids),
        nodes_modes=["BRANCH_LT" if i in tests else "LEAF" for i in ids],
        nodes_featureids=[column_of.get(i, 0) for i in ids],
        nodes_values_as_tensor=numpy_helper.from_array(thresholds),
        nodes_truenodeids=[max(node.yes, 0) for node in tree.nodes],
        nodes_falsenodeids=[max(node.no, 0) for node in tree.nodes],
        nodes_missing_value_tracks_true=[
            int(i in tests and tests[i].missing_goes_yes) for i in ids
        ],
        target_treeids=[0] * len(leaves),
        target_nodeids=leaves,
        target_ids=[0] * len(leaves),
        target_weights_as_tensor=numpy_helper.from_array(np.array(leaves, np.float64)),
    )
    flat = graph.add("Squeeze", [found, graph.constant(np.array([1], np.int64))])
    return graph.add("Cast", [flat], to=TensorProto.INT64)


def _threshold(test: SplitTest, schema: Schema) -> float:
    if schema.features[test.feature].kind == "categorical":
        return 0.5
    return test.threshold if test.op == "<" else -math.inf


def _operand(graph: _Graph, test: SplitTest, feature: Feature) -> str:
    """Doubles that lie below the test's threshold where it says yes. A gap may be NaN."""
    from onnx import TensorProto

    column, gaps = graph.inputs[feature.name], values.gap_values(feature)
    if feature.kind != "categorical":
        for gap in gaps:
            is_gap = graph.add("Equal", [column, graph.constant(np.array(gap, np.float64))])
            column = graph.add("Where", [is_gap, graph.constant(np.array(math.nan)), column])
        return column
    yes = values.category_values(feature, test.categories)
    yes += ["", *gaps] if test.missing_goes_yes else []
    keys = values.as_texts(feature, yes)
    says_no = graph.add(
        "LabelEncoder",
        [column],
        domain="ai.onnx.ml",
        keys_strings=keys,
        values_int64s=[0] * len(keys),
        default_int64=1,
    )
    return graph.add("Cast", [says_no], to=TensorProto.DOUBLE)
