"""An outcome that is the time to an event, which some rows were not followed long enough to have.

It is learned as a count of events, where a row's exposure is the pooled cumulative hazard at its
time (LeBlanc and Crowley, 1992). A leaf's rate is then its hazard ratio.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from mctree.messages import number_text, quote
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.outcomes.quantity import Quantity, weights_of
from mctree.model.outcomes.times.answers import TimeAnswers
from mctree.model.outcomes.times.curve import Curve, TimeSums, cumulative_hazard
from mctree.model.outcomes.times.editor import TimeEditor
from mctree.model.outcomes.times.formulas import row_scores
from mctree.model.outcomes.times.looks import TimeLooks
from mctree.model.outcomes.times.scoring import TimeScorer
from mctree.model.routing import route
from mctree.model.rows import Label, Rows
from mctree.model.schema import Schema
from mctree.model.tree import Sums, Tree

_MOST_STEPS = 200  # of a stored curve


@dataclass(frozen=True)
class Time(Quantity):
    kind: ClassVar[OutcomeKind] = "time"
    scoring = TimeScorer
    needs_recount: ClassVar[bool] = True

    event_column: str = "event"
    event_value: Label = 1
    horizon: float = 1.0
    cut_offs: tuple[float, ...] = ()  # rising risks, which pool the leaves into groups

    def answers(self, tree: Tree, schema: Schema) -> TimeAnswers:
        return TimeAnswers(tree, schema)

    def looks(self, tree: Tree, schema: Schema) -> TimeLooks:
        return TimeLooks(tree, schema)

    def editor(self, schema: Schema) -> TimeEditor:
        return TimeEditor(schema)

    def strata(self, rows: Rows) -> Indexes:
        assert rows.events is not None
        return np.asarray(super().strata(rows) // 2 * 2 + (rows.events > 0))

    def prepared(self, rows: Rows) -> Rows:
        return replace(rows, exposure=self.as_count(rows, rows).exposure)

    @staticmethod
    def as_count(rows: Rows, pooled: Rows) -> Rows:
        """Their events, over the cumulative hazard of the `pooled` rows at their times."""
        assert pooled.target is not None
        assert pooled.events is not None
        assert rows.target is not None
        exposure = cumulative_hazard(pooled.target, pooled.events, pooled.weights, rows.target)
        return replace(rows, target=rows.events, exposure=exposure, events=None)

    def summarise(
        self, rows: Rows, members: Indexes, sizes: Indexes, values: Floats | None
    ) -> Floats:
        """Of one node, since curves differ in length."""
        assert rows.target is not None
        assert rows.events is not None
        assert rows.exposure is not None
        events, weights = rows.events[members], weights_of(rows, members)
        curve = Curve.of(rows.target[members], events, weights).thinned(_MOST_STEPS, self.horizon)
        totals = float(weights @ rows.exposure[members]), float(weights @ events)
        return np.array([TimeSums(*totals, int(events.sum()), (), curve).flat()])

    def measured(self, tree: Tree, train: Rows, test: Rows | None) -> Tree:
        """The root's `figures` are the concordance and the Brier score of each set of rows."""
        values, risks, root = self.levels(tree), self.last_risks(tree), tree.nodes[0]

        def scored(sums: Sums, rows: Rows) -> Sums:
            assert rows.target is not None
            assert rows.events is not None
            leaves = route(tree, rows.values)
            outcomes = rows.target, rows.events > 0, rows.weights
            figures = row_scores(*outcomes, values[leaves], risks[leaves], self.horizon)
            return sums._replace(target=TimeSums.of(sums)._replace(figures=figures).flat())

        on_test = scored(root.test_rows, test) if root.test_rows and test else None
        root = replace(root, train=scored(root.train, train), test_rows=on_test)
        return replace(tree, nodes=(root, *tree.nodes[1:]))

    def value(self, own: Sums, root: Sums) -> float:
        """With one event more, expected and observed, so that no hazard ratio is 0."""
        expected, events = own.target[:2]
        return (events + 1) / (expected + 1)

    def curves(self, tree: Tree) -> list[Curve]:
        """By node, of its training rows, or of the nearest node above it that has some."""
        found: dict[int, Curve] = {}
        for node_id, node in enumerate(tree.nodes):
            if node.train.target:
                found[node_id] = TimeSums.of(node.train).curve
            if node.test is not None:
                found[node.yes] = found[node.no] = found[node_id]
        return [found[node_id] for node_id in range(len(tree.nodes))]

    def risks(self, tree: Tree) -> Floats:
        """[node, (risk, low, high)] by the horizon. NaN where follow-up does not reach it."""
        return 1 - np.array([curve.at(self.horizon) for curve in self.curves(tree)])[:, [0, 2, 1]]

    def last_risks(self, tree: Tree) -> Floats:
        """By node, the risk by the horizon, or by the end of its follow-up if that is sooner."""
        return np.array([1 - c.at(min(self.horizon, c.times[-1]))[0] for c in self.curves(tree)])

    def bounds(self, tree: Tree) -> Floats:
        """Those of the risk."""
        return self.risks(tree)[:, 1:]

    def groups(self, tree: Tree) -> list[int | None]:
        """By node, from 1. None without cut-offs, or where the risk is unknown."""
        risks = self.risks(tree)[:, 0]
        numbers = np.searchsorted(self.cut_offs, risks, side="right") + 1
        is_known = ~np.isnan(risks) & bool(self.cut_offs)
        return [int(n) if known else None for n, known in zip(numbers, is_known, strict=True)]

    def differences(self, served: Self) -> list[str]:
        pairs = zip(self._meanings(), served._meanings(), strict=True)
        changed = [
            f"{what} {ours}, not {theirs}" for (what, ours), (_, theirs) in pairs if ours != theirs
        ]
        return super().differences(served) + changed

    def _meanings(self) -> list[tuple[str, str]]:
        return [
            ("its event is", f"{quote(self.event_value)} in {quote(self.event_column)}"),
            ("its horizon is", number_text(self.horizon)),
            ("its number of groups is", str(len(self.cut_offs) + 1)),
        ]
