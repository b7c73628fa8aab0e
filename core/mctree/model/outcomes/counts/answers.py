"""A count is answered with a leaf's rate, its interval, and how it compares with the whole."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mctree.messages import rough
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.answers import Output
from mctree.model.outcomes.quantities.answers import QuantityAnswers
from mctree.model.rows import Rows


class CountAnswers(QuantityAnswers):
    overall_name = "overall rate"

    @property
    def exposure_column(self) -> str | None:
        return self.schema.outcome.exposure_name

    @cached_property
    def outputs(self) -> Sequence[Output]:
        relativities = [rate / self.values[0] for rate in self.values]
        return (*super().outputs, Output("relativity", relativities, is_exported=False))

    @property
    def row_outputs(self) -> dict[str, str]:
        return {"expected": self.exposure_column} if self.exposure_column else {}

    def by_row(self, rows: Rows, leaf_ids: Indexes) -> dict[str, Floats]:
        if rows.exposure is None or not self.exposure_column:
            return {}
        return {"expected": self._rates[leaf_ids] * rows.exposure}

    def verdict(self, leaf_id: int) -> str:
        times = self.relativity_text(leaf_id)
        against = f"; {'about' if times == '1' else f'{times} times'} the overall rate"
        return (
            f"Predicted {self.name}: about {self.text(leaf_id)}{self.per} "
            f"(95% interval {self.range_text(leaf_id)}{against if leaf_id else ''})"
        )

    @property
    def per(self) -> str:
        """What follows a rate."""
        return " per unit of exposure" if self.exposure_column else ""

    def relativity_text(self, node_id: int) -> str:
        return rough(self.values[node_id] / self.values[0])

    @cached_property
    def _rates(self) -> Floats:
        return np.array(self.values)
