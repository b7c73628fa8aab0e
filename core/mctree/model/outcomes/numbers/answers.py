"""A number is answered with a leaf's mean, and the range that most of its rows lie in."""

import math

from mctree.model.outcomes.quantities.answers import QuantityAnswers

_DEVIATIONS_A_RANGE = 2.56  # between the bounds of 80% of a normal distribution
_CLEAR_DEVIATIONS = 0.25  # a smaller change in the mean is lost in the rows' spread


class NumberAnswers(QuantityAnswers):
    overall_name = "average"

    def margin(self, node_id: int) -> tuple[float, float]:
        low, high = self.bounds[node_id]
        chance = 2 / math.sqrt(max(self.tree.nodes[node_id].train.effective_rows, 1))
        reach = (high - low) / _DEVIATIONS_A_RANGE * max(chance, _CLEAR_DEVIATIONS)
        return self.values[node_id] - reach, self.values[node_id] + reach

    def verdict(self, leaf_id: int) -> str:
        return f"Predicted {self.name}: about {self.text(leaf_id)} ({self.spread(leaf_id)})"

    def spread(self, node_id: int) -> str:
        low, high = self.bounds[node_id]
        if low == high:
            return "most have just that"
        return f"most lie between {self.range_text(node_id, 'and')}"
