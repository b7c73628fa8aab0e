"""The tree as a PMML 4.4 TreeModel."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mctree.errors import Invalid
from mctree.messages import json_number
from mctree.model.export import values
from mctree.model.outcomes.answers import Output
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Tree
from mctree.version import __version__

_NOTE = f"{values.CLEANING} A date is the number of seconds since 1970."
_CONTINUOUS = {"optype": "continuous", "dataType": "double"}
_OPERATORS = {  # for yes, and for no
    "<": ("lessThan", "greaterOrEqual"),
    "in": ("equal", "notEqual"),
    "missing": ("isMissing", "isNotMissing"),
}


def to_pmml(tree: Tree, schema: Schema) -> str:
    features, outputs = schema.tested_by(tree), schema.outcome.answers(tree, schema).exported
    document = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    header = _add(document, "Header", description=_NOTE)
    _add(header, "Application", name="mctree", version=__version__)
    _add_dictionary(document, features, schema.target, outputs[0])
    model = _add(
        document,
        "TreeModel",
        functionName="classification" if outputs[0].choices else "regression",
        splitCharacteristic="binarySplit",
        missingValueStrategy="defaultChild",
    )
    roles = _add(model, "MiningSchema")
    _add(roles, "MiningField", name=schema.target, usageType="target")
    for feature in features:
        _add(roles, "MiningField", name=feature.name)
    _add_outputs(
        model, outputs, tree.leaf_ids, {schema.target, *(feature.name for feature in features)}
    )
    _add_nodes(model, tree, schema, outputs)
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, encoding="unicode")}\n'


def _add(parent: Element, tag: str, **attributes: Label) -> Element:
    texts = {name: label_key(value) for name, value in attributes.items()}
    for text in texts.values():
        if values.UNPRINTABLE.search(text):
            raise Invalid(f"XML cannot hold a character in {text!r}. Export to onnx instead.")
    return SubElement(parent, tag, texts)


def _add_dictionary(document: Element, features: list[Feature], name: str, answer: Output) -> None:
    fields = _add(document, "DataDictionary", numberOfFields=len(features) + 1)
    target = _add(fields, "DataField", name=name, **_types(answer))
    for label in answer.choices:
        _add(target, "Value", value=label)
    for feature in features:
        # No valid values are listed, since an evaluator would then refuse an unseen category.
        types = _CONTINUOUS
        if feature.kind == "categorical":
            types = _categorical(feature.categories)
        field = _add(fields, "DataField", name=feature.name, **types)
        if feature.kind == "date":  # not dateTime, which PMML4S compares wrongly
            field.set("displayName", f"{feature.name}, in seconds since 1970 (UTC)")
        for gap in values.gap_values(feature):
            _add(field, "Value", value=gap, property="missing")


def _categorical(labels: tuple[Label, ...]) -> dict[str, str]:
    return {"optype": "categorical", "dataType": values.common_type(labels)}


def _types(output: Output) -> dict[str, str]:
    return _categorical(output.choices) if output.choices else _CONTINUOUS


def _add_outputs(
    model: Element, outputs: list[Output], leaf_ids: list[int], taken: set[str]
) -> None:
    fields, (answer, *others) = _add(model, "Output"), outputs

    def add(name: str, **attributes: Label) -> Element:
        return _add(fields, "OutputField", name=values.free_name(name, taken), **attributes)

    add(answer.name, feature="predictedValue", **_types(answer))
    for label in (label for output in others for label in output.parts):
        add(f"probability({label_key(label)})", feature="probability", value=label, **_CONTINUOUS)
    leaf_id = add("leaf_id", feature="entityId", optype="categorical", dataType="string")
    # A node has one score, so a second number is looked up by the leaf's id.
    for output in (output for output in others if not output.parts):
        field = add(output.name, feature="transformedValue", **_CONTINUOUS)
        lookup = _add(field, "MapValues", outputColumn="number", dataType="double")
        _add(lookup, "FieldColumnPair", field=leaf_id.attrib["name"], column="leaf")
        table = _add(lookup, "InlineTable")
        for leaf in (leaf for leaf in leaf_ids if output.by_node[leaf] is not None):
            row = _add(table, "row")
            _add(row, "leaf").text, _add(row, "number").text = str(leaf), repr(output.by_node[leaf])


def _add_nodes(model: Element, tree: Tree, schema: Schema, outputs: list[Output]) -> None:
    elements = {0: _add(model, "Node", id=0)}
    _add(elements[0], "True")
    for node_id, node in enumerate(tree.nodes):
        element, test = elements[node_id], node.test
        element.set("recordCount", str(node.train.n))
        if test is None:
            element.set("score", label_key(outputs[0].by_node[node_id]))
            for output in outputs:
                if output.parts:
                    _add_distribution(element, output, node_id, node.train.rows)
            continue
        element.set("defaultChild", str(node.yes if test.missing_goes_yes else node.no))
        # Both sides are spelled out: PMML4S would send a gap to a child that takes everything.
        for child, yes in ((node.yes, True), (node.no, False)):
            elements[child] = _add(element, "Node", id=child)
            _add_predicate(elements[child], test, yes, schema.features[test.feature])


def _add_distribution(node: Element, rates: Output, node_id: int, counts: tuple[int, ...]) -> None:
    for label, count, rate in zip(rates.parts, counts, rates.by_node[node_id], strict=True):
        _add(node, "ScoreDistribution", value=label, recordCount=count, probability=float(rate))


def _add_predicate(node: Element, test: SplitTest, yes: bool, feature: Feature) -> None:
    asked = {"field": feature.name, "operator": _OPERATORS[test.op][not yes]}
    if test.op == "missing":
        _add(node, "SimplePredicate", **asked)
    elif test.op == "<":
        _add(node, "SimplePredicate", **asked, value=json_number(test.threshold))
    else:
        # Not an Array, whose quoting cannot spell every text.
        named = values.category_values(feature, test.categories)
        if values.common_type(feature.categories) == "string":
            named = list(values.as_texts(feature, named))
        if len(named) > 1:
            node = _add(node, "CompoundPredicate", booleanOperator="or" if yes else "and")
        for value in named:
            _add(node, "SimplePredicate", **asked, value=value)
