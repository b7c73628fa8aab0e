"""The tree as a Python module that imports nothing."""

import textwrap
from collections.abc import Iterator

from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition
from mctree.model.export import captions
from mctree.model.schema import Schema
from mctree.model.tree import SplitTest, Tree

_NOTE = f"{captions.CLEANING} A missing value is None, NaN or an absent key."

_MODULE = '''\
"""A decision tree exported by mctree: call predict(record) with a dict keyed by column name.

{note}
"""

TARGET = {target!r}
CLASSES = {classes!r}


def predict(record):
    """Return the label of one record."""
{body}


def _get(record, name):
    value = record.get(name)
    if value is None or value != value:
        return None
    return value.isoformat() if hasattr(value, "isoformat") else value
'''


def to_python(tree: Tree, schema: Schema) -> str:
    return _MODULE.format(
        note=textwrap.fill(_NOTE, 100),
        target=schema.target,
        classes=list(schema.classes),
        body="\n".join(_statements(tree, schema, 0, len(tree.nodes), "    ")),
    )


def _statements(tree: Tree, schema: Schema, start: int, end: int, indent: str) -> Iterator[str]:
    """The subtree of nodes `start` to `end`. Only smaller sides nest, as Python limits nesting."""
    while (test := (node := tree.nodes[start]).test) is not None:
        yes, no = (node.yes, node.no), (node.no, end)
        nest_yes = yes[1] - yes[0] <= no[1] - no[0]
        nested, (start, end) = (yes, no) if nest_yes else (no, yes)
        yield f"{indent}value = _get(record, {schema.features[test.feature].name!r})"
        yield f"{indent}if {_expression(test, nest_yes, schema)}:"
        yield from _statements(tree, schema, *nested, indent + "    ")
    yield f"{indent}return {schema.classes[node.label]!r}  # leaf {start}"


def _expression(test: SplitTest, yes: bool, schema: Schema) -> str:
    if test.op == "missing":
        return "value is None" if yes else "value is not None"
    condition = Condition.of(test, yes, schema)
    if test.op == "in":
        comparison = f"value {condition.op} {tuple(condition.named_categories())!r}"
    else:
        threshold = wording.ordered_value(condition.feature, test.threshold)
        operand = "value" if condition.feature.kind == "date" else "float(value)"
        comparison = f"{operand} {condition.op} {threshold!r}"
    gap = "value is None or" if condition.admits_gap else "value is not None and"
    return f"{gap} {comparison}"
