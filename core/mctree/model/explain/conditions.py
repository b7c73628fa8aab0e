"""What the tests on the way to a leaf demand of each feature."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NotRequired, Self

from typing_extensions import TypedDict

from mctree.messages import listed
from mctree.model.explain import wording
from mctree.model.rows import Label
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Step, Tree

_CATEGORIES_IN_A_SENTENCE = 5


class Operands(TypedDict):
    threshold: NotRequired[float | str]
    low: NotRequired[float | str]
    high: NotRequired[float | str]
    values: NotRequired[list[Label]]


@dataclass(frozen=True)
class Condition:
    """The values of one feature that pass some tests: `low` <= x < `high`, or categories."""

    index: int  # into Schema.features
    feature: Feature
    low: float = -math.inf
    high: float = math.inf
    only: frozenset[int] | None = None  # None admits all but `excluded`, unseen categories too
    excluded: frozenset[int] = frozenset()
    admits_gap: bool = True
    demands_gap: bool = False

    @classmethod
    def of(cls, test: SplitTest, yes: bool, schema: Schema) -> Self:
        return cls(test.feature, schema.features[test.feature]).after(test, yes)

    def after(self, test: SplitTest, yes: bool) -> Self:
        merged = replace(self, admits_gap=self.admits_gap and test.missing_goes_yes == yes)
        if test.op == "missing":
            return replace(merged, demands_gap=self.demands_gap or yes)
        if test.op == "<" and yes:
            return replace(merged, high=min(self.high, test.threshold))
        if test.op == "<":
            return replace(merged, low=max(self.low, test.threshold))
        if self.only is not None:
            only = self.only & test.categories if yes else self.only - test.categories
            return replace(merged, only=only)
        if yes:
            return replace(merged, only=test.categories - self.excluded, excluded=frozenset())
        return replace(merged, excluded=self.excluded | test.categories)

    @property
    def op(self) -> str:
        """What is asked of a value that is present; `never` where nothing can pass."""
        if self.demands_gap or self.low >= self.high or self.only == frozenset():
            return "missing" if self.admits_gap else "never"
        if self.only is not None:
            return "in"
        if self.excluded:
            return "not in"
        if self.low > -math.inf:
            return "between" if self.high < math.inf else ">="
        return "<" if self.high < math.inf else "not missing"

    @property
    def or_missing(self) -> bool:
        return self.admits_gap and self.op != "missing"

    @property
    def only_gaps(self) -> bool:
        """Of all that training had, only a gap passes."""
        feature = self.feature
        excludes_all = 0 < len(feature.categories) <= len(self.excluded) and not feature.withheld
        return self.op == "missing" or (self.admits_gap and excludes_all)

    def holds(self, value: float) -> bool:
        if math.isnan(value):
            return self.admits_gap
        if self.demands_gap or value in self.excluded:
            return False
        return self.low <= value < self.high if self.only is None else value in self.only

    def named_categories(self) -> list[Label]:
        """The operand of `in` or `not in`."""
        named = self.excluded if self.only is None else self.only
        return [self.feature.categories[category] for category in sorted(named)]

    def admitted_categories(self) -> list[int]:
        """Those of training that pass."""
        return [index for index in range(len(self.feature.categories)) if self.holds(index)]

    def operands(self) -> Operands:
        low, high, feature = self.low, self.high, self.feature
        match self.op:
            case "<":
                return {"threshold": wording.ordered_value(feature, high)}
            case ">=":
                return {"threshold": wording.ordered_value(feature, low)}
            case "between":
                return {
                    "low": wording.ordered_value(feature, low),
                    "high": wording.ordered_value(feature, high),
                }
            case "in" | "not in":
                return {"values": self.named_categories()}
        return {}

    def formula(self) -> str:
        """Exact and terse: `30 <= age < 42.5 or missing`."""
        feature, op = self.feature, self.op
        name = wording.rule_name(feature)
        if op in ("in", "not in"):
            values = [wording.quoted(value) for value in self.named_categories()]
            sign = "=" if op == "in" else "!="
            operand = f"{sign} {values[0]}" if len(values) == 1 else f"{op} {{{', '.join(values)}}}"
            text = f"{name} {operand}"
        elif op == "between":
            low, high = (wording.ordered_text(feature, end) for end in (self.low, self.high))
            text = f"{low} <= {name} < {high}"
        elif op in ("<", ">="):
            threshold = self.high if op == "<" else self.low
            text = f"{name} {op} {wording.ordered_text(feature, threshold)}"
        else:
            text = f"{name} is {self.phrase()}"
        return f"{text} or missing" if self.or_missing else text

    def phrase(self, *, in_full: bool = False) -> str:
        """What follows "age is" for a value that is present: `at least 30 and below 42.5`."""
        feature, op = self.feature, self.op
        if op in ("in", "not in"):
            return self._levels_phrase() or self.categories_phrase(in_full=in_full)
        if op not in ("<", ">=", "between"):
            return "impossible here" if op == "never" else op
        above, below = (
            ("on or after", "before") if feature.kind == "date" else ("at least", "below")
        )
        ends = [(above, self.low), (below, self.high)]
        return " and ".join(
            f"{word} {wording.with_unit(feature, end)}" for word, end in ends if math.isfinite(end)
        )

    def categories_phrase(self, *, in_full: bool = False) -> str:
        """`in` or `not in` by its list, which unlike an order is true of unseen categories too."""
        shown = [wording.spoken_category(value) for value in self.named_categories()]
        negated = self.only is None
        if len(shown) == 1:
            return f"not {shown[0]}" if negated else shown[0]
        if len(shown) == 2:
            return ("neither {} nor {}" if negated else "either {} or {}").format(*shown)
        if len(shown) > _CATEGORIES_IN_A_SENTENCE and not in_full:
            kept = _CATEGORIES_IN_A_SENTENCE - 1
            shown[kept:] = [f"{len(shown) - kept:,} others"]
        return f"{'none' if negated else 'one'} of {listed(shown, 'or')}"

    def _levels_phrase(self) -> str | None:
        """`at least "moderate"`, if the levels that pass are neighbours."""
        levels = self.admitted_categories() if self.feature.ordered else []
        if not levels or levels[-1] - levels[0] >= len(levels):
            return None
        names = self.feature.categories
        lowest, highest = (wording.spoken_category(names[end]) for end in (levels[0], levels[-1]))
        if len(levels) == 1:
            return lowest
        if levels[-1] == len(names) - 1:
            return f"at least {lowest}"
        return f"from {lowest} to {highest}" if levels[0] else f"at most {highest}"


def merged_conditions(path: Sequence[Step], schema: Schema) -> list[Condition]:
    """One condition a feature, in the order that the path first tests them."""
    merged: dict[int, Condition] = {}
    for test, yes, _ in path:
        before = merged.get(test.feature)
        merged[test.feature] = (
            before.after(test, yes) if before else Condition.of(test, yes, schema)
        )
    return list(merged.values())


def seen_on(tree: Tree, schema: Schema, path: Sequence[Step]) -> dict[int, frozenset[int]]:
    """By feature, the categories of the training rows at the path's last test of it, or its list.

    Older trees did not record them, and levels are placed by their order, seen or not.
    """
    nodes = (tree.nodes[node_id] for node_id in (0, *(step.child for step in path)))
    return {
        step.test.feature: node.seen | step.test.categories
        for step, node in zip(path, nodes, strict=False)
        if node.seen is not None and not schema.features[step.test.feature].ordered
    }


def rule_text(conditions: Sequence[Condition]) -> str:
    if len(conditions) < 2:
        return conditions[0].formula() if conditions else "always"
    return " and ".join(f"({c.formula()})" if c.or_missing else c.formula() for c in conditions)
