"""A tree of quantities is drawn with each node's range as a bar, all on one scale."""

import math
from abc import abstractmethod
from typing import cast

from mctree.messages import counted, one_line
from mctree.model.explain.appearance import PALETTE
from mctree.model.outcomes.looks import LegendEntry, Looks, NodeLook
from mctree.model.outcomes.quantities.answers import QuantityAnswers
from mctree.model.outcomes.scorer import SMALLEST_LEAF
from mctree.model.schema import Schema
from mctree.model.tree import Sums, Tree

_ABOVE, _BELOW, _OVERALL = PALETTE[0], PALETTE[1], PALETTE[-1]
_LONG_TAIL = 30  # where values differ by such a factor, a linear scale hides the low ones


class QuantityLooks(Looks):
    def __init__(self, tree: Tree, schema: Schema) -> None:
        super().__init__(tree, schema)
        self.answers = cast("QuantityAnswers", schema.outcome.answers(tree, schema))
        values, (lows, highs) = self.answers.values, zip(*self.answers.bounds, strict=True)
        self._least, self._greatest = min(lows), max(highs)
        self._ends = lows.index(self._least), highs.index(self._greatest)
        self._is_logarithmic = self._least > 0 and max(values) > _LONG_TAIL * min(values)

    @abstractmethod
    def aside(self, node_id: int) -> str: ...

    @abstractmethod
    def figures(self, node_id: int) -> list[str]:
        """Those after the rows. A leaf's box ends with its value anyway."""

    @abstractmethod
    def range_fact(self, node_id: int) -> str: ...

    @abstractmethod
    def observed(self, sums: Sums, node_id: int) -> str:
        """The value among some rows of a node."""

    def node(self, node_id: int) -> NodeLook:
        node, answers = self.tree.nodes[node_id], self.answers
        value, (low, high) = answers.values[node_id], answers.bounds[node_id]
        colour = self._colour(node_id)
        answer, rows = one_line(answers.text(node_id)), counted(node.train.n, "row")
        is_leaf, test = node.test is None, self._test(node_id)
        facts = [answer, one_line(self.range_fact(node_id)), counted(node.train.n, "training row")]
        return {
            "answer": answer if is_leaf else None,
            "aside": one_line(self.aside(node_id)) if is_leaf else None,
            "support": rows,
            "test": test if is_leaf else None,
            "figures": [rows, *map(one_line, self.figures(node_id))],
            "facts": facts if test is None else [*facts, f"{test} in test"],
            "colour": colour if is_leaf else None,
            "bar": [{"start": self._place(low), "end": self._place(high), "colour": colour}],
            "mark": self._place(value),
            "bar_text": "; ".join(facts[:2]),
        }

    def caption(self, leaf_id: int) -> str:
        look = self.node(leaf_id)
        return f"{look['answer']} ({look['aside']}; {look['support']})"

    def legend(self) -> list[LegendEntry]:
        used = set(map(self._colour, self.tree.leaf_ids))
        sides = (("above", _ABOVE), ("near", _OVERALL), ("below", _BELOW))
        return [
            {"text": f"{side} the {self.answers.overall_name}", "colour": colour}
            for side, colour in sides
            if colour in used
        ]

    def scale_note(self) -> str:
        least, greatest = map(self.answers.amount, (self._least, self._greatest), self._ends)
        scale = "logarithmic scale" if self._is_logarithmic else "scale"
        weights = "" if self.tree.nodes[0].train.weights is None else " Figures are by weight."
        return one_line(f"All bars have one {scale}, from {least} to {greatest}.{weights}")

    def _colour(self, node_id: int) -> str:
        (lowest, highest), overall = self.answers.margin(node_id), self.answers.values[0]
        return _ABOVE if overall < lowest else _BELOW if overall > highest else _OVERALL

    def _test(self, node_id: int) -> str | None:
        if (sums := self.tree.nodes[node_id].test_rows) is None:
            return None
        if not sums.n:
            return "no rows"
        if sums.n < SMALLEST_LEAF:
            return counted(sums.n, "row")
        return one_line(f"{self.observed(sums, node_id)} for {counted(sums.n, 'row')}")

    def _place(self, amount: float) -> float:
        amounts = (amount, self._least, self._greatest)
        amount, least, greatest = map(math.log, amounts) if self._is_logarithmic else amounts
        return (amount - least) / (greatest - least) if greatest > least else 0.5
