"""The tree as one SQL CASE expression, with a branch for each leaf."""

import math
import textwrap
from collections.abc import Collection, Iterable

from mctree.errors import Invalid, suggest
from mctree.model.explain.conditions import Condition, merged_conditions
from mctree.model.explain.reasons import REASON_NAMES
from mctree.model.export import values
from mctree.model.export.sql_dialects import DIALECTS, STANDARD, Dialect
from mctree.model.outcomes.answers import Answers, Output
from mctree.model.predictor import Predictor
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature, Schema
from mctree.model.tree import Tree

OUTPUTS = ("label", "probability", "leaf_id", "value", "risk", *REASON_NAMES)


def to_sql(
    tree: Tree,
    schema: Schema,
    *,
    output: str | None = None,
    dialect: str | None = None,
    class_: Label | None = None,
) -> str:
    sql = STANDARD if dialect is None else DIALECTS[_one_of(DIALECTS, dialect, "dialect")]
    results = _results(schema.outcome.answers(tree, schema), output, class_, sql)
    # No user's text goes into the comment, where it could end it. Flat branches, because SQLite
    # and SQL Server limit nesting.
    note = f"{values.CLEANING} A missing value is NULL, never NaN. {sql.note}"
    lines = ["/*", *textwrap.wrap(note, 100), "*/", "CASE"]
    if sql.guard:
        lines.append(f"  {sql.guard}")
    for leaf_id, path in tree.paths().items():
        tests = [_predicate(condition, sql) for condition in merged_conditions(path, schema)]
        lines.append("  WHEN " + ("\n   AND ".join(tests) or "1 = 1"))
        lines.append(f"  THEN {results[leaf_id]}")
    return "\n".join([*lines, "END", ""])


def _one_of(known: Collection[str], given: str, option: str) -> str:
    if given not in known:
        advice = f"{suggest(given, known)} Use one of {', '.join(known)}."
        raise Invalid(f"There is no {option} {given!r}.{advice}", field=option)
    return given


def _results(answers: Answers, name: str | None, class_: Label | None, sql: Dialect) -> list[str]:
    """By node, what its branch gives."""
    offered = answers.output_names
    if name in OUTPUTS and name not in offered:
        finding = f"A tree that predicts a {answers.schema.outcome.kind} has no output {name!r}"
        raise Invalid(f"{finding}. Use one of {', '.join(offered)}.", field="output")
    name = _one_of(offered, offered[0] if name is None else name, "output")
    if name in REASON_NAMES:
        return _reason_codes(answers, REASON_NAMES.index(name), class_, sql)
    output = dict(zip(offered, answers.exported, strict=False)).get(name)
    if output and output.parts:
        index = _usual_part(output) if class_ is None else answers.class_index(class_, "class")
        return [sql.double(float(numbers[index])) for numbers in output.by_node]
    if class_ is not None:
        if not any(other.parts for other in answers.exported):
            raise answers.needs_classes("class")
        raise Invalid(
            "class goes with the output probability, or a reason. Drop it, or set one of those.",
            field="class",
        )
    if output is None:
        return list(map(str, range(len(answers.tree.nodes))))
    if output.choices:
        return list(map(sql.literal, values.of_one_type(output.by_node, output.choices)))
    return ["NULL" if number is None else sql.double(number) for number in output.by_node]


def _reason_codes(answers: Answers, rank: int, class_: Label | None, sql: Dialect) -> list[str]:
    """Reasons depend on the leaf alone. They argue for `class_`, or else for the leaf's answer."""
    if class_ is not None:
        answers.class_index(class_, "class")  # refused under this option's name
    predictor, leaves = Predictor(answers.tree, answers.schema), answers.tree.leaf_ids
    by_leaf = {leaf: predictor.reason_codes(leaf, class_) for leaf in leaves}
    codes = {leaf: sql.literal(own[rank]) for leaf, own in by_leaf.items() if rank < len(own)}
    nothing = "NULL" if codes else "NULLIF('', '')"  # SQL Server refuses a CASE of bare NULLs
    return [codes.get(node_id, nothing) for node_id in range(len(answers.tree.nodes))]


def _usual_part(output: Output) -> int:
    if output.usual_part is None:
        finding = "This tree has no positive class, so name the class whose probability you want"
        raise Invalid(
            f"{finding}: one of {', '.join(map(label_key, output.parts))}.", field="class"
        )
    return output.usual_part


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
