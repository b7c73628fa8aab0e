"""The tree as one standard SQL CASE expression, with a branch for each leaf."""

import math
import textwrap
from collections.abc import Sequence
from fractions import Fraction

from mctree.errors import Invalid
from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition, leaf_paths, merged_conditions
from mctree.model.export import captions
from mctree.model.schema import Feature, Label, Schema, label_key
from mctree.model.tree import Tree

_NOTE = (
    f"{captions.CLEANING} A missing value is NULL, never NaN. The quoting is standard SQL, as in "
    "PostgreSQL and SQLite: a backslash is an ordinary character."
)


def to_sql(tree: Tree, schema: Schema) -> str:
    # No user's text goes into the comment, where it could end it. Flat branches, because SQLite's
    # parser runs out of stack on deeply nested ones.
    lines = ["/*", *textwrap.wrap(_NOTE, 100), "*/", "CASE"]
    labels = _literals(schema.classes)
    for leaf_id, path in leaf_paths(tree):
        tests = [_predicate(condition) for condition in merged_conditions(path, schema)]
        lines.append("  WHEN " + ("\n   AND ".join(tests) or "1 = 1"))
        lines.append(f"  THEN {labels[tree.nodes[leaf_id].label]}")
    return "\n".join([*lines, "END", ""])


def _predicate(condition: Condition) -> str:
    column, op = _quote(condition.feature.name, '"'), condition.op
    if op == "never":
        return "1 = 0"
    if op in ("missing", "not missing"):
        return f"{column} IS {'NULL' if op == 'missing' else 'NOT NULL'}"
    if op in ("in", "not in"):
        literals = _literals(condition.feature.categories)
        values = ", ".join(literals[i] for i in sorted(condition.only or condition.excluded))
        test = f"{column} {op.upper()} ({values})"
    else:
        test = " AND ".join(
            f"{column} {sign} {_threshold(condition.feature, end)}"
            for sign, end in ((">=", condition.low), ("<", condition.high))
            if math.isfinite(end)
        )
    return f"({test} OR {column} IS NULL)" if condition.or_missing else test


def _threshold(feature: Feature, threshold: float) -> str:
    if feature.kind == "date":
        return f"'{wording.date_text(threshold)}'"
    text = repr(threshold).removesuffix(".0")
    # SQLite rounds a decimal twice, so one that lies almost halfway between two floats can come
    # out as the wrong one. Those few are given more digits.
    error = abs(Fraction(text) - Fraction(threshold)) / Fraction(math.ulp(threshold))
    ordinary = threshold == 0 or 1e-10 < abs(threshold) < 1e15
    if ordinary and error < 0.498:
        return text
    return f"CAST({threshold:.18e} AS DOUBLE PRECISION)"


def _literals(values: Sequence[Label]) -> list[str]:
    """A column has one type, so values of mixed types all become text."""
    if all(isinstance(value, bool) for value in values):
        return [str(value).upper() for value in values]
    if not any(isinstance(value, str | bool) for value in values):
        return [repr(value) for value in values]
    return [_quote(label_key(value), "'") for value in values]


def _quote(text: str, mark: str) -> str:
    if "\0" in text:
        raise Invalid(f"SQL cannot hold the NUL character in {text!r}. Export to python instead.")
    return mark + text.replace(mark, mark * 2) + mark
