"""The smallest changes that give a record another answer, read off the leaves' regions."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from mctree.messages import listed
from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition, merged_conditions, seen_on
from mctree.model.explain.spelling import Speller, Unseen
from mctree.model.outcomes.answers import Aim, Answers
from mctree.model.rows import Label
from mctree.model.schema import Feature

_PER_AIM = 3
_CATEGORIES_OFFERED = 4
# The size of a change that has no distance (a category, a filled gap): that of the whole range.
_FULL_CHANGE = 1.0
_ANY_OTHER = math.inf  # proposed where all the categories that would do are withheld
# Files write "no end" and "no start" as dates such as 9999-12-31, 2099-12-31 and 1900-01-01.
_SECONDS_A_YEAR = 365.25 * wording.SECONDS_A_DAY
_REAL_DATES = ((1901 - 1970) * _SECONDS_A_YEAR, (2099 - 1970) * _SECONDS_A_YEAR)
_REAL_SPAN = 50 * _SECONDS_A_YEAR


@dataclass(frozen=True)
class _Goal:
    """A leaf's condition, with the least and greatest value that may be proposed to meet it."""

    condition: Condition
    categories: list[int]  # that may be proposed
    ends: tuple[float, float] | None

    def change_from(self, value: float, aim: Aim) -> tuple[float, float] | None:
        """The value to propose, and the size of the change as a share of the observed range."""
        if self.ends is None:
            return None
        feature, (least, greatest) = self.condition.feature, self.ends
        direction = aim.direction * feature.direction  # in which the value may move, if not 0
        if feature.kind == "categorical" and not (
            feature.ordered and value < len(feature.categories)
        ):
            return least, _FULL_CHANGE
        if math.isnan(value):
            return (greatest if self.condition.op == "<" else least), _FULL_CHANGE
        proposed = least if value < least else greatest
        if feature.ordered and least < value < greatest and direction < 0:
            proposed = least  # a user's tree may admit levels on both sides
        if (proposed - value) * direction < 0:
            return None
        return proposed, abs(proposed - value) / (_span(feature) or 1.0)


class _Way(NamedTuple):
    size: float
    leaf_id: int
    aim: Aim
    changes: list[tuple[_Goal, float]]


class CounterfactualFinder:
    """Exact: leaves partition the space, so the nearest point of each leaf is all there is."""

    def __init__(self, answers: Answers, spellers: Mapping[int, Speller]) -> None:
        self._answers, self._spellers = answers, spellers
        tree, schema = answers.tree, answers.schema
        self._leaves: list[tuple[int, list[_Goal]]] = []
        for leaf_id, path in tree.paths().items():
            seen = seen_on(tree, schema, path)
            goals = [
                _goal(c, seen.get(c.index, frozenset())) for c in merged_conditions(path, schema)
            ]
            self._leaves.append((leaf_id, goals))
        self.most_found = min(tree.n_leaves - 1, _PER_AIM * answers.n_aims)
        fixed = {
            wording.spoken_name(goal.condition.feature): None
            for _, goals in self._leaves
            for goal in goals
            if goal.condition.feature.fixed
        }
        keeping = f" that leaves {listed(list(fixed), 'and')} alone" if fixed else ""
        if any(schema.features[index].monotone for index in spellers):
            keeping = f" in the stated directions{keeping}"
        no_change = f"no change{keeping} gives {answers.no_other_answer}"
        self.none_text = f"Among the values seen in training, {no_change}."

    def find(self, row: Sequence[float], unseen: Unseen, leaf_id: int) -> list[dict[str, Any]]:
        """For each aim, the ways with fewest changes, each on different features."""
        aim_at = self._answers.aim
        ways = [
            way
            for other, goals in self._leaves
            if (aim := aim_at(leaf_id, other)) and (way := _way_into(goals, other, aim, row))
        ]
        ways.sort(key=lambda way: (len(way.changes), way.size))
        kept: dict[Hashable, list[set[int]]] = {}
        found = []
        for way in ways:
            features = {goal.condition.index for goal, _ in way.changes}
            earlier = kept.setdefault(way.aim.key, [])
            as_few = not earlier or len(features) == len(earlier[0])
            if as_few and len(earlier) < _PER_AIM and features not in earlier:
                earlier.append(features)
                found.append(self._describe(way, row, unseen))
        return found

    def _describe(self, way: _Way, row: Sequence[float], unseen: Unseen) -> dict[str, Any]:
        changes, clauses = [], []
        for goal, proposed in way.changes:
            condition = goal.condition
            feature, now = condition.feature, row[condition.index]
            spell = self._spellers[condition.index].spell
            before, before_words = (None, "missing") if math.isnan(now) else spell(now, unseen)
            after: Label | None = None
            if proposed == _ANY_OTHER or _is_beside_an_open_end(feature, proposed):
                words = condition.phrase(in_full=True)
            else:
                after, words = spell(proposed, unseen)
                if goal.categories and not feature.ordered:
                    offered = goal.categories[:_CATEGORIES_OFFERED]
                    words = listed([spell(code, unseen)[1] for code in offered], "or")
                words += f" instead of {before_words}"
            changes.append({"feature": feature.name, "from": before, "to": after})
            clauses.append(f"{wording.spoken_name(feature)} were {words}")
        fields, words = self._answers.reached(way.leaf_id, way.aim)
        text = f"If {listed(clauses, 'and')}, the prediction would {words}."
        return {**fields, "changes": changes, "text": text}


def _way_into(goals: Sequence[_Goal], leaf_id: int, aim: Aim, row: Sequence[float]) -> _Way | None:
    changes, size = [], 0.0
    for goal in goals:
        value = row[goal.condition.index]
        if not goal.condition.holds(value):
            change = goal.change_from(value, aim)
            if change is None:
                return None
            changes.append((goal, change[0]))
            size += change[1]
    return _Way(size, leaf_id, aim, changes)


def _is_beside_an_open_end(feature: Feature, proposed: float) -> bool:
    """Such a date meets the condition, but nobody has it."""
    if feature.kind != "date" or proposed in (feature.low, feature.high):
        return False
    return _span(feature) > _REAL_SPAN and not _REAL_DATES[0] < proposed < _REAL_DATES[1]


def _span(feature: Feature) -> float:
    if feature.ordered:
        return len(feature.categories) - 1
    return (feature.high or 0.0) - (feature.low or 0.0)


def _goal(condition: Condition, seen: frozenset[int]) -> _Goal:
    """Of the categories that pass, those that training had on the leaf's path are proposed."""
    admitted = condition.admitted_categories()
    categories = [code for code in admitted if code in seen] or admitted
    return _Goal(condition, categories, _proposable(condition, categories))


def _proposable(condition: Condition, categories: Sequence[int]) -> tuple[float, float] | None:
    feature = condition.feature
    if feature.fixed or condition.op in ("missing", "never"):
        return None
    if categories:
        return float(categories[0]), float(categories[-1])
    if feature.kind == "categorical":
        return (_ANY_OTHER, _ANY_OTHER) if feature.withheld and condition.only is None else None
    if feature.low is None or feature.high is None:
        return None
    least = max(condition.low, feature.low)
    unit = float(wording.SECONDS_A_DAY) if feature.kind == "date" else 1.0
    if feature.whole:
        least = math.ceil(least / unit) * unit
    if least > feature.high or least >= condition.high:
        return None
    if condition.high > feature.high:
        return least, feature.high
    if feature.whole:
        below = (math.ceil(condition.high / unit) - 1) * unit
    elif feature.kind == "date":
        below = math.ceil(condition.high) - 1.0
    else:
        below = _round_number_below(condition.high, _span(feature))
    return least, max(least, min(below, math.nextafter(condition.high, -math.inf)))


def _round_number_below(threshold: float, span: float) -> float:
    """One less in the threshold's last digit, or in a digit worth at most 1% of the range."""
    exact = Decimal(repr(threshold)).normalize()
    place = min(int(exact.as_tuple().exponent), Decimal(span).adjusted() - 2)
    return float(exact - Decimal(1).scaleb(place))
