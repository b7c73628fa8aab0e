"""The horizon and the prognostic groups of a user's tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mctree.messages import refused
from mctree.model.outcomes.editor import Editor, Threshold
from mctree.model.schema import Schema
from mctree.model.tree import Tree

if TYPE_CHECKING:
    from mctree.model.outcomes.times.outcome import Time

MAX_CUT_OFFS = 9


class TimeEditor(Editor):
    directed = "hazard ratio"

    @property
    def choices(self) -> dict[str, Any]:
        return {"horizon": self._time.horizon, "threshold": list(self._time.cut_offs)}

    def with_choices(
        self, horizon: float | None = None, threshold: Threshold | None = None
    ) -> Schema:
        time = self._time
        if horizon is not None:
            if not 0 < horizon < np.inf:
                raise refused("horizon", "It is a time above 0.")
            time = replace(time, horizon=float(horizon))
        if threshold is not None:
            time = replace(time, cut_offs=_cut_offs(np.atleast_1d(threshold).tolist()))
        return replace(self.schema, outcome=time)

    def with_cut_off(self, tree: Tree, threshold: Threshold) -> Tree:
        """The groups are in the schema of `with_choices`, and change no node."""
        return tree

    @property
    def _time(self) -> "Time":
        return cast("Time", self.schema.outcome)


def _cut_offs(risks: Sequence[float]) -> tuple[float, ...]:
    if (
        len(risks) > MAX_CUT_OFFS
        or len(set(risks)) < len(risks)
        or not all(0 < r < 1 for r in risks)
    ):
        raise refused("threshold", f"It is up to {MAX_CUT_OFFS} different risks, between 0 and 1.")
    return tuple(sorted(map(float, risks)))
