"""The tree as one SQL CASE expression, with a branch for each leaf."""

import math
import textwrap
from collections.abc import Callable, Collection, Iterable

from mctree.errors import Invalid, suggest
from mctree.model.explain.conditions import Condition, merged_conditions
from mctree.model.export import values
from mctree.model.export.sql_dialects import DIALECTS, STANDARD, Dialect
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.rates import smoothed_rates
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature, Schema
from mctree.model.tree import Tree

OUTPUTS = ("label", "probability", "leaf_id")


def to_sql(
    tree: Tree,
    schema: Schema,
    *,
    output: str = "label",
    dialect: str | None = None,
    class_: Label | None = None,
) -> str:
    sql = STANDARD if dialect is None else DIALECTS[_one_of(DIALECTS, dialect, "dialect")]
    result = _result(tree, schema, _one_of(OUTPUTS, output, "output"), class_, sql)
    # No user's text goes into the comment, where it could end it. Flat branches, because SQLite
    # and SQL Server limit nesting.
    note = f"{values.CLEANING} A missing value is NULL, never NaN. {sql.note}"
    lines = ["/*", *textwrap.wrap(note, 100), "*/", "CASE"]
    if sql.guard:
        lines.append(f"  {sql.guard}")
    for leaf_id, path in tree.paths().items():
        tests = [_predicate(condition, sql) for condition in merged_conditions(path, schema)]
        lines.append("  WHEN " + ("\n   AND ".join(tests) or "1 = 1"))
        lines.append(f"  THEN {result(leaf_id)}")
    return "\n".join([*lines, "END", ""])


def _one_of(known: Collection[str], given: str, option: str) -> str:
    if given not in known:
        advice = f"{suggest(given, known)} Use one of {', '.join(known)}."
        raise Invalid(f"There is no {option} {given!r}.{advice}", field=option)
    return given


def _result(
    tree: Tree, schema: Schema, output: str, class_: Label | None, sql: Dialect
) -> Callable[[int], str]:
    """What a leaf's branch gives."""
    if output == "probability":
        index = _class_index(tree, schema, class_)
        return lambda leaf_id: sql.double(smoothed_rates(tree, leaf_id)[index])
    if class_ is not None:
        raise Invalid(
            "class goes with the output probability. Drop it, or set that.", field="class"
        )
    if output == "leaf_id":
        return str
    labels = [sql.literal(label) for label in values.of_one_type(classes_of(schema).labels)]
    return lambda leaf_id: labels[tree.nodes[leaf_id].label]


def _class_index(tree: Tree, schema: Schema, class_: Label | None) -> int:
    classes = classes_of(schema)
    if class_ is not None:
        return classes.index(class_, "class")
    if (positive := classes.positive_class) is None:
        finding = "This tree has no positive class, so name the class whose probability you want"
        raise Invalid(
            f"{finding}: one of {', '.join(map(label_key, classes.labels))}.",
            field="class",
        )
    return positive


def _predicate(condition: Condition, sql: Dialect) -> str:
    feature, op = condition.feature, condition.op
    column = sql.name(feature.name)
    if op == "never":
        return "1 = 0"
    tests, gap = [], [f"{column} IS NULL"]
    if op == "not missing":
        tests.append(f"{column} IS NOT NULL")
    elif op in ("in", "not in"):
        named = values.category_values(feature, condition.only or condition.excluded)
        # As text, which neither the column's type nor its collation can change.
        as_text = values.is_boolean(feature) or (isinstance(named[0], str) and sql is not STANDARD)
        operand = sql.text_of.format(column) if as_text else column
        listed = _listed(values.as_texts(feature, named) if as_text else named, sql)
        tests.append(f"{operand} {op.upper()} ({listed})")
    elif op != "missing":
        ends = ((">=", condition.low), ("<", condition.high))
        tests += [_compare(feature, sign, end, sql) for sign, end in ends if math.isfinite(end)]
    if spelled := values.gap_values(feature):
        # As text, since a column of whole numbers may hold categories that a file spelled.
        operand = sql.text_of.format(column) if isinstance(spelled[0], str) else column
        gap.append(f"{operand} IN ({_listed(spelled, sql)})")
        if op != "in" and not condition.admits_gap:
            tests.append(f"{operand} NOT IN ({_listed(spelled, sql)})")
    ways = [" AND ".join(tests)] if tests else []
    ways += gap if condition.admits_gap else []
    return ways[0] if len(ways) == 1 else f"({' OR '.join(ways)})"


def _compare(feature: Feature, sign: str, threshold: float, sql: Dialect) -> str:
    if feature.kind == "date":
        return sql.compare_date(feature, sign, threshold)
    return f"{sql.name(feature.name)} {sign} {sql.threshold(threshold)}"


def _listed(listed: Iterable[Label], sql: Dialect) -> str:
    return ", ".join(map(sql.literal, listed))
