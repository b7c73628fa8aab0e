"""A time to an event is answered with a hazard ratio, and the risk of the event by the horizon."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mctree.messages import number_text, percent, rough
from mctree.model.arrays import Floats
from mctree.model.outcomes.answers import Aim, CurvePoint, NodeFields, Output, RuleFields
from mctree.model.outcomes.quantities.amounts import Amounts
from mctree.model.outcomes.quantities.answers import QuantityAnswers
from mctree.model.outcomes.quantities.gamma import gamma_quantile
from mctree.model.outcomes.times.curve import Curve, TimeSums
from mctree.model.quality.intervals import Z_95
from mctree.model.quality.sample import defined
from mctree.model.rows import label_key

if TYPE_CHECKING:
    from mctree.model.outcomes.times.outcome import Time

_UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months", "years")


class TimeAnswers(QuantityAnswers):
    overall_name = "average hazard ratio"

    @property
    def time(self) -> "Time":
        return cast("Time", self.schema.outcome)

    @cached_property
    def curves(self) -> list[Curve]:
        return self.time.curves(self.tree)

    @cached_property
    def risks(self) -> list[list[float]]:
        """By node: the risk, `low` and `high`. NaN where follow-up does not reach the horizon."""
        return cast("list[list[float]]", self.time.risks(self.tree).tolist())

    @cached_property
    def groups(self) -> list[int | None]:
        return self.time.groups(self.tree)

    @cached_property
    def outputs(self) -> Sequence[Output]:
        risk, low, high = (list(map(defined, column)) for column in zip(*self.risks, strict=True))
        others = {"low": low, "high": high, "median": [defined(c.median) for c in self.curves]}
        if self.time.cut_offs:
            others["group"] = list(self.groups)
        return (
            Output("value", self.values),
            Output("risk", risk),
            *(Output(name, by_node, is_exported=False) for name, by_node in others.items()),
        )

    def about(self) -> dict[str, Any]:
        return {"horizon": self.time.horizon}

    def node(self, node_id: int) -> NodeFields:
        fields = super().node(node_id)
        if self.tree.nodes[node_id].test is None or not node_id:
            fields["curve"] = _curve_json(self.curves[node_id])
        return fields

    def rule(self, leaf_id: int) -> RuleFields:
        return cast(RuleFields, super().node(leaf_id))

    def verdict(self, leaf_id: int) -> str:
        (risk, low, high), average = self.risks[leaf_id], self.risks[0][0]
        noun = "weighted risk" if self.tree.nodes[0].train.weights else "risk"
        subject = f"{noun} of {self.event_text} {self.horizon_text}"
        if math.isnan(risk):
            said = (
                f"The {subject} is unknown, as no training row like this one was followed so long"
            )
        else:
            said = f"Predicted {subject}: {percent(risk)} (95% interval {span(low, high)})"
            if leaf_id and not math.isnan(average):
                said += f", against an average of {percent(average)}"
        if (group := self.groups[leaf_id]) is not None:
            said += f". This is prognostic group {group} of {len(self.time.cut_offs) + 1}"
        return f"{said}. The hazard ratio is about {self.text(leaf_id)}"

    def evidence(self, leaf_id: int) -> str:
        said, sums = super().evidence(leaf_id), self.tree.nodes[leaf_id].train
        if not sums.n:
            return said
        n_events = TimeSums.of(sums).n_events
        said += f" {f'{n_events:,}' if n_events else 'None'} had the event during follow-up"
        median = self.median_text(leaf_id)
        return f"{said}, and the median time to it is {median}." if median else f"{said}."

    def reached(self, other: int, aim: Aim) -> tuple[dict[str, Any], str]:
        fields, risk = super().reached(other, aim)[0], defined(self.risks[other][0])
        words = f"{'rise' if aim.direction > 0 else 'fall'} to a hazard ratio of about "
        words += self.text(other) + ("" if risk is None else f" (a risk of {percent(risk)})")
        return {**fields, "risk": risk}, words

    @property
    def event_text(self) -> str:
        return f"{self.time.event_column} = {label_key(self.time.event_value)}"

    @property
    def horizon_text(self) -> str:
        horizon = self.time_text(self.time.horizon, exactly=True)
        return f"within {horizon}" if self._unit else f"by {self.name} {horizon}"

    def median_text(self, node_id: int) -> str | None:
        median = self.curves[node_id].median
        return None if math.isnan(median) else f"about {self.time_text(median)}"

    def time_text(self, time: float, *, exactly: bool = False) -> str:
        digits = number_text(time) if exactly else rough(time)
        return f"{digits} {self._unit}" if self._unit else digits

    @property
    def _unit(self) -> str | None:
        """A column called "months" needs none stated."""
        return self.time.unit or (self.name.lower() if self.name.lower() in _UNITS else None)

    @cached_property
    def _places(self) -> list[int]:
        """Hazard ratios are quoted to two decimals."""
        return [max(place, -2) for place in super()._places]

    def _value_bounds(self) -> Floats:
        """The hazard ratio's 95% interval, as that of a rate of events."""
        bounds = np.empty((len(self.tree.nodes), 2))
        for node_id, node in enumerate(self.tree.nodes):
            if (sums := node.train).target:
                events = (TimeSums.of(sums).events + 1) * sums.effective_rows / sums.weight
                ends = gamma_quantile(max(events, 1.0), np.array([-Z_95, Z_95])) / max(events, 1.0)
                bounds[node_id] = self.values[node_id] * ends
            if node.test is not None:
                bounds[[node.yes, node.no]] = bounds[node_id]
        return bounds

    def _value_amounts(self) -> Amounts:
        return Amounts(None, False)


def span(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def _curve_json(curve: Curve) -> list[CurvePoint]:
    steps = zip(curve.times.tolist(), curve.at(curve.times).tolist(), curve.at_risk, strict=True)
    return [
        {"time": time, "survival": survival, "low": low, "high": high, "at_risk": int(at_risk)}
        for time, (survival, low, high), at_risk in steps
    ]
