"""A tree of quantities answers with a value and a range, and its reasons add up to that value."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from statistics import median_low
from typing import TYPE_CHECKING, Any, cast

from mctree.messages import counted
from mctree.model.arrays import Floats
from mctree.model.explain.reasons import PathReason, stated_directions
from mctree.model.outcomes.answers import Aim, Answers, NodeFields, Output
from mctree.model.outcomes.quantities.amounts import Amounts, last_place
from mctree.model.schema import Schema
from mctree.model.tree import Step, Tree

if TYPE_CHECKING:
    from mctree.model.outcomes.quantity import Quantity

_CLEAR_RATIO = 1.1  # rates or hazards that are closer than this are not clearly different


class QuantityAnswers(Answers):
    no_other_answer = "a clearly lower or higher prediction"
    overall_name: str  # what the root's value is called

    def __init__(self, tree: Tree, schema: Schema) -> None:
        super().__init__(tree, schema)
        outcome = cast("Quantity", schema.outcome)
        self.name = outcome.label or schema.target
        self.values: list[float] = outcome.levels(tree).tolist()
        self.bounds: list[list[float]] = self._value_bounds().tolist()
        self._amounts = self._value_amounts()

    def margin(self, node_id: int) -> tuple[float, float]:
        """Values between these do not clearly differ from the node's. This one suits a rate."""
        (low, high), rate = self.bounds[node_id], self.values[node_id]
        return min(low, rate / _CLEAR_RATIO), max(high, rate * _CLEAR_RATIO)

    @cached_property
    def outputs(self) -> Sequence[Output]:
        low, high = zip(*self.bounds, strict=True)
        return (
            Output("value", self.values),
            Output("low", low, is_exported=False),
            Output("high", high, is_exported=False),
        )

    def node(self, node_id: int) -> NodeFields:
        return cast("NodeFields", {"n": self.tree.nodes[node_id].train.n, **self.answer(node_id)})

    def text(self, node_id: int) -> str:
        """The node's value, with its unit."""
        return self.amount(self.values[node_id], node_id)

    def range_text(self, node_id: int, joint: str = "to") -> str:
        low, high = self.bounds[node_id]
        return f"{self.amount(low, node_id, unit=False)} {joint} {self.amount(high, node_id)}"

    def amount(self, amount: float, node_id: int = 0, *, unit: bool = True) -> str:
        """As precisely as that node's value is known."""
        return self._amounts.text(amount, self._places[node_id], self._digits(node_id), unit=unit)

    def evidence(self, leaf_id: int) -> str:
        leaf = self.tree.nodes[leaf_id].train
        rows = counted(leaf.n, "weighted training row" if leaf.weights else "training row")
        if not leaf_id:
            return f"This rests on {rows}."
        overall = self._amounts.text(self.values[0], self._effects_place(leaf_id), self._digits(0))
        start = f"The effects start from the {self.overall_name} of {overall}."
        if not leaf.n:
            return f"{start} No training row was like this one, so the nearest ones stand in."
        return f"{start} There {'was' if leaf.n == 1 else 'were'} {rows} like this one."

    def support(self, leaf_id: int) -> tuple[str, Any]:
        return "n", self.tree.nodes[leaf_id].train.n

    def reasons(self, path: Sequence[Step], toward: int | None) -> dict[int, PathReason]:
        """Each step is credited with the change from one node's value to the next.

        A change against a column's stated direction comes from the mix of rows in other columns,
        so it passes to the next step.
        """
        effects: dict[int, float] = defaultdict(float)
        reached = self.values[0]
        for step, direction in zip(path, stated_directions(path, self.schema), strict=True):
            if (change := self.values[step.child] - reached) and change * direction >= 0:
                effects[step.test.feature] += change
                reached = self.values[step.child]
        side = 1 if reached >= self.values[0] else -1
        return {
            index: PathReason(
                effect,
                [step for step in path if step.test.feature == index],
                self._effect_text(effect, path[-1].child),
                is_in_favour=effect * side > 0,
            )
            for index, effect in sorted(
                effects.items(), key=lambda item: (item[1] * side <= 0, -abs(item[1]))
            )
        }

    @property
    def n_aims(self) -> int:
        return 2

    def aim(self, leaf_id: int, other: int) -> Aim | None:
        if not self.tree.nodes[other].train.n:
            return None
        lower, higher = sorted((leaf_id, other), key=self.values.__getitem__)
        is_clear = (
            self.values[higher] > self._margins[lower][1]
            and self.values[lower] < self._margins[higher][0]
        )
        return (Aim("lower", -1) if other == lower else Aim("higher", 1)) if is_clear else None

    def reached(self, other: int, aim: Aim) -> tuple[dict[str, Any], str]:
        words = f"{'rise' if aim.direction > 0 else 'fall'} to about {self.text(other)}"
        return {"value": self.values[other], "direction": aim.key}, words

    def _value_bounds(self) -> Floats:
        """[node, (low, high)], around `values`."""
        return cast("Quantity", self.schema.outcome).bounds(self.tree)

    def _value_amounts(self) -> Amounts:
        outcome = cast("Quantity", self.schema.outcome)
        return Amounts(outcome.unit, outcome.percent)

    @cached_property
    def _margins(self) -> list[tuple[float, float]]:
        return list(map(self.margin, range(len(self.tree.nodes))))

    @cached_property
    def _places(self) -> list[int]:
        """By node: three digits, unless its range and the usual leaf's both say otherwise."""
        own = [last_place(*bounds) for bounds in self.bounds]
        usual = median_low(own[leaf_id] for leaf_id in self.tree.leaf_ids)
        thirds = (Decimal(value).adjusted() - 2 for value in self.values)
        return [median_low((place, usual, third)) for place, third in zip(own, thirds, strict=True)]

    def _digits(self, node_id: int) -> int:
        """The fewest to state. Where all is on one side of 0, nothing is rounded to 0."""
        low, high = self.bounds[node_id]
        return 2 if low > 0 or high < 0 else 0

    def _effects_place(self, leaf_id: int) -> int:
        """One for all of a leaf's, so that a reader can add them up."""
        return max(self._places[leaf_id], self._places[0] - 1)

    def _effect_text(self, effect: float, leaf_id: int) -> str:
        size, place = abs(effect), self._effects_place(leaf_id)
        if size <= 10.0**place / 2:
            return "changes little"
        return f"{'adds' if effect > 0 else 'takes off'} {self._amounts.text(size, place)}"
