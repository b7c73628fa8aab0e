"""The tree as a Python module that imports nothing."""

import textwrap
from collections.abc import Iterator, Sequence

from mctree.messages import json_number
from mctree.model.explain.conditions import Condition
from mctree.model.export import values
from mctree.model.outcomes.answers import Output
from mctree.model.schema import Schema
from mctree.model.tree import SplitTest, Tree

_NOTE = (
    f"{values.CLEANING} A missing value is None, NaN or an absent key. A date is a date, a "
    "datetime, or ISO 8601 text in UTC (2024-03-01, or 2024-03-01 09:30:00)."
)

_MODULE = '''\
"""A decision tree exported by mctree. Each function takes a dict keyed by column name.

{note}
"""

TARGET = {target!r}
{classes}# Each leaf's {contents}.
LEAVES = {{
{leaves}
}}
# Values that mean "missing", by column.
GAPS = {gaps!r}


def predict(record):
    """Return the {answer} of one record."""
    return LEAVES[leaf_id(record)][0]
{others}

def leaf_id(record):
    """Return the id of the leaf that one record reaches."""
{body}


def _get(record, name):
    value = record.get(name)
    try:
        if value is None or value != value or value in GAPS.get(name, ()):
            return None
    except TypeError:  # pandas.NA
        return None
    if getattr(value, "tzinfo", None) is not None:
        value = value.replace(tzinfo=None) - value.utcoffset()
    return value.isoformat() if hasattr(value, "isoformat") else value
'''

_BY_CLASS = '''

def {name}(record):
    """Return each class's {part_name}, keyed by its label."""
    return dict(zip(CLASSES, LEAVES[leaf_id(record)][{place}]))
'''

_PLAIN = '''

def {name}(record):
    """Return the {name} of one record, or None if it is unknown."""
    return LEAVES[leaf_id(record)][{place}]
'''

_DATES = '''

def _date(record, name):
    """As ISO text in UTC, which sorts as moments do."""
    value = _get(record, name)
    text = None if value is None else str(value).replace(" ", "T").rstrip("Z")
    if text is not None and text[16:].lstrip(":.0123456789").strip("+:0"):
        raise ValueError(f"{name}: give {value!r} in UTC, or as a datetime.")
    return text
'''


def to_python(tree: Tree, schema: Schema) -> str:
    answer, *others = outputs = schema.outcome.answers(tree, schema).exported
    features = schema.tested_by(tree)
    gaps = {f.name: tuple(values.with_twins(f, values.gap_values(f))) for f in features}
    module = _MODULE.format(
        note=textwrap.fill(_NOTE, 100),
        target=schema.target,
        classes=f"CLASSES = {list(answer.choices)!r}\n" if answer.choices else "",
        contents=", and ".join(
            [
                answer.name,
                *(f"its {o.name}{' in the order of CLASSES' * bool(o.parts)}" for o in others),
            ]
        ),
        answer=answer.name,
        others="".join(
            (_BY_CLASS if output.parts else _PLAIN).format(
                name=output.name, part_name=output.part_name, place=place
            )
            for place, output in enumerate(others, 1)
        ),
        leaves="\n".join(f"    {i}: {_leaf(outputs, i)!r}," for i in tree.leaf_ids),
        gaps={name: spelled for name, spelled in gaps.items() if spelled},
        body="\n".join(_statements(tree, schema, answer.by_node, 0, len(tree.nodes), "    ")),
    )
    return module + _DATES if any(feature.kind == "date" for feature in features) else module


def _leaf(outputs: list[Output], leaf_id: int) -> tuple[object, ...]:
    return tuple(o.by_node[leaf_id].tolist() if o.parts else o.by_node[leaf_id] for o in outputs)


def _statements(
    tree: Tree, schema: Schema, answers: Sequence[object], start: int, end: int, indent: str
) -> Iterator[str]:
    """The subtree of nodes `start` to `end`. Only smaller sides nest, as Python limits nesting."""
    while (test := (node := tree.nodes[start]).test) is not None:
        yes, no = (node.yes, node.no), (node.no, end)
        nest_yes = yes[1] - yes[0] <= no[1] - no[0]
        nested, (start, end) = (yes, no) if nest_yes else (no, yes)
        feature = schema.features[test.feature]
        read = "_date" if feature.kind == "date" else "_get"
        yield f"{indent}value = {read}(record, {feature.name!r})"
        yield f"{indent}if {_expression(test, nest_yes, schema)}:"
        yield from _statements(tree, schema, answers, *nested, indent + "    ")
    yield f"{indent}return {start}  # {answers[start]!r}"


def _expression(test: SplitTest, yes: bool, schema: Schema) -> str:
    if test.op == "missing":
        return "value is None" if yes else "value is not None"
    condition, feature = Condition.of(test, yes, schema), schema.features[test.feature]
    if test.op == "in":
        named = values.with_twins(feature, values.category_values(feature, test.categories))
        comparison = f"value {condition.op} {tuple(named)!r}"
    elif feature.kind == "date":
        comparison = f"value {condition.op} {values.sortable_date(test.threshold)!r}"
    else:
        comparison = f"float(value) {condition.op} {json_number(test.threshold)!r}"
    gap = "value is None or" if condition.admits_gap else "value is not None and"
    return f"{gap} {comparison}"
