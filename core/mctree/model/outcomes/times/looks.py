"""A time's nodes show their risk by the horizon, and each leaf its Kaplan-Meier curve."""

import math
from functools import cached_property

import numpy as np

from mctree.messages import counted, one_line, percent
from mctree.model.outcomes.looks import NodeLook
from mctree.model.outcomes.quantities.looks import QuantityLooks
from mctree.model.outcomes.scorer import SMALLEST_LEAF
from mctree.model.outcomes.times.answers import TimeAnswers, span
from mctree.model.outcomes.times.curve import Curve, TimeSums
from mctree.model.outcomes.times.panels import last_drawn
from mctree.model.tree import Sums

_SKETCH_STEPS = 60


class TimeLooks(QuantityLooks):
    answers: TimeAnswers

    def node(self, node_id: int) -> NodeLook:
        look, node, answers = super().node(node_id), self.tree.nodes[node_id], self.answers
        risk, low, high = answers.risks[node_id]
        facts = [_risk_text(risk)]
        if math.isnan(risk):
            look["bar"], look["mark"] = [], None
        else:
            look["bar"], look["mark"] = [{**look["bar"][0], "start": low, "end": high}], risk
            facts.append(f"95% interval {span(low, high)}")
        look["bar_text"] = "; ".join(facts)
        if median := answers.median_text(node_id):
            facts.append(one_line(f"median {median}"))
        look["facts"] = facts + look["facts"][1:]
        if node.test is None:
            group = answers.groups[node_id]
            look["answer"] = facts[0] if group is None else f"group {group}, {facts[0]}"
            look["sketch"] = {
                "steps": self._steps(answers.curves[node_id]),
                "overall": self._overall,
                "mark": min(answers.time.horizon / self._end, 1.0),
            }
        return look

    def aside(self, node_id: int) -> str:
        return f"hazard ratio {self.answers.text(node_id)}"

    def figures(self, node_id: int) -> list[str]:
        node = self.tree.nodes[node_id]
        if node.test is not None:
            return [_risk_text(self.answers.risks[node_id][0])]
        n_events = TimeSums.of(node.train).n_events if node.train.n else 0
        return [counted(n_events, "event"), self.aside(node_id)]

    def range_fact(self, node_id: int) -> str:
        return self.aside(node_id)

    def observed(self, sums: Sums, node_id: int) -> str:
        return _risk_text(1 - float(TimeSums.of(sums).curve.at(self.answers.time.horizon)[0]))

    def subject(self) -> str:
        return f"{self.answers.event_text} {self.answers.horizon_text}"

    def note(self) -> str:
        answers = self.answers
        weights = "" if self.tree.nodes[0].train.weights is None else " Figures are by weight."
        return one_line(
            f"Each box gives its training rows and their risk of {self.subject()}. "
            "Its bar, from 0% to 100%, marks that risk and spans its 95% "
            "interval. A leaf's curve is the share still without the event (Kaplan-Meier), up to "
            f"{answers.time_text(self._end)}, beside that of all rows as a thin line; the "
            f"dotted line is the horizon. Past it, a curve stops when under {SMALLEST_LEAF} are at "
            f"risk.{weights}"
        )

    @cached_property
    def _end(self) -> float:
        return max(last_drawn(self.answers.curves[0]), self.answers.time.horizon)

    @cached_property
    def _overall(self) -> list[list[float]]:
        return self._steps(self.answers.curves[0])

    def _steps(self, curve: Curve) -> list[list[float]]:
        curve = curve.thinned(_SKETCH_STEPS, self.answers.time.horizon)
        last = min(max(last_drawn(curve), self.answers.time.horizon), self._end)
        n_steps = np.count_nonzero(curve.times <= last)
        is_drawn = np.diff(curve.survival, prepend=1.0) < 0
        is_drawn[n_steps - 1], is_drawn[n_steps:] = True, False
        points = np.column_stack([curve.times / self._end, curve.survival])[is_drawn]
        return [[0.0, 1.0], *points.round(3).tolist()]


def _risk_text(risk: float) -> str:
    return "risk unknown" if math.isnan(risk) else f"{percent(risk)} risk"
