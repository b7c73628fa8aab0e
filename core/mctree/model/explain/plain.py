"""Conditions as people write them: `nodes at most 2`, `vomiting = 0`.

These words are true of all values like those of training. `Condition.formula` is true of any.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from mctree.messages import one_line
from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition
from mctree.model.schema import Feature

_LARGEST_WHOLE = 1e15


def claim(condition: Condition, reached: Condition | None = None) -> str:
    """What follows the column's name. `reached` adds the earlier tests of that column."""
    feature, reached = condition.feature, reached or condition
    if reached.only_gaps:
        return "is missing"
    if feature.kind == "numeric" and condition.op in ("<", ">=", "between"):
        words = whole_phrase(condition) or condition.phrase()
    else:
        named = reached if feature.ordered else _without_negation(condition)
        words = f"is {named.phrase(in_full=True)}"
    if not (reached.or_missing and feature.had_gaps):
        return one_line(words)
    # After a negation or a list, "or missing" would read as part of it.
    is_listed = feature.kind == "categorical"
    return one_line(f"is missing, or {words}" if is_listed else f"{words} or missing")


def subject(feature: Feature) -> str:
    return one_line(wording.spoken_name(feature))


def words(condition: Condition) -> str:
    return f"{subject(condition.feature)} {claim(condition)}"


def rule_words(conditions: Sequence[Condition]) -> str:
    if len(conditions) < 2:
        return words(conditions[0]) if conditions else "always"
    return " and ".join(f"({words(c)})" if _has_two_ways(c) else words(c) for c in conditions)


def is_flag(feature: Feature) -> bool:
    """Training had two neighbouring whole numbers, such as 0 and 1."""
    return _is_whole(feature) and (feature.high or 0) - (feature.low or 0) == 1


def whole_phrase(condition: Condition) -> str | None:
    """`at most 2`, `from 3 to 5` or `= 0`. None unless the condition bounds whole numbers."""
    feature, ends = condition.feature, (condition.low, condition.high)
    if not _is_whole(feature) or condition.op not in ("<", ">=", "between"):
        return None
    if any(_LARGEST_WHOLE < abs(end) < math.inf for end in ends):
        return None
    least, above = (float(math.ceil(end)) if math.isfinite(end) else end for end in ends)
    if (most := above - 1) < least:
        return None
    if most == feature.low and (most == 0 or is_flag(feature)):
        least = most
    elif least == feature.high and is_flag(feature):
        most = least
    if least == most:
        return f"= {wording.with_unit(feature, most)}"
    if math.isfinite(condition.high) and condition.high % 100 == 0:  # not "at most 55799"
        below = f"below {wording.with_unit(feature, above)}"
        start = "" if least == -math.inf else f"at least {wording.with_unit(feature, least)} and "
        return start + below
    if least == -math.inf:
        return f"at most {wording.with_unit(feature, most)}"
    if most == math.inf:
        return f"at least {wording.with_unit(feature, least)}"
    return f"from {wording.with_unit(feature, least)} to {wording.with_unit(feature, most)}"


def _is_whole(feature: Feature) -> bool:
    return feature.kind == "numeric" and feature.whole and not wording.is_percentage(feature)


def _has_two_ways(condition: Condition) -> bool:
    return condition.or_missing and condition.feature.had_gaps and not condition.only_gaps


def _without_negation(condition: Condition) -> Condition:
    """Name the categories that pass, if they are no more and none is too rare to be shown."""
    feature = condition.feature
    if (
        condition.op != "not in"
        or feature.withheld
        or len(feature.common) < len(feature.categories)
    ):
        return condition
    passing = frozenset(condition.admitted_categories())
    is_shorter = 0 < len(passing) <= len(condition.excluded)
    return replace(condition, only=passing) if is_shorter else condition
