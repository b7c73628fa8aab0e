"""How good a tree of times is: how it orders rows, and how right its risks are."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from mctree.errors import Notice
from mctree.messages import counted
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.quantities.scoring import Levels, QuantityScorer, like_leaves
from mctree.model.outcomes.scorer import SMALLEST_GROUP, Kept, Scale, Terms
from mctree.model.outcomes.times import formulas, panels
from mctree.model.outcomes.times.curve import TimeSums
from mctree.model.outcomes.times.follow_up import Cases, FollowUpSample, StoredCurves
from mctree.model.quality import formats
from mctree.model.quality.bootstrap import Draws
from mctree.model.quality.intervals import Z_95
from mctree.model.quality.net_benefit import decision_chart, net_benefit
from mctree.model.quality.panels import Panel, Series, TablePanel, calibration_chart
from mctree.model.quality.sample import Sample, share, sum_by
from mctree.model.quality.shapes import Assessment, Curves, Figures, Metrics, MetricSets
from mctree.model.quality.verdict import Differences, Verdict
from mctree.model.rows import Rows
from mctree.model.tree import RowSet, Sums

if TYPE_CHECKING:
    from mctree.model.outcomes.times.answers import TimeAnswers
    from mctree.model.outcomes.times.outcome import Time

_FEW_EVENTS = 10
_MOST_CURVES = 8  # in one chart


class TimeScorer(QuantityScorer):
    """Concordance goes by the hazard ratios. All else goes by the risks: its `values`."""

    noun = "risk"
    by_chance = 0.5

    @property
    def outcome(self) -> "Time":
        return cast("Time", self.schema.outcome)

    @property
    def name(self) -> str:
        return f"{self._words.event_text} {self._words.horizon_text}"

    @cached_property
    def _words(self) -> "TimeAnswers":
        return self.outcome.answers(self.tree, self.schema)

    @cached_property
    def values(self) -> Floats:
        """Where a leaf's follow-up ends before the horizon, its last known risk."""
        return self.outcome.last_risks(self.tree)[self.tree.leaf_ids]

    def spell(self, value: float, *, unit: bool = True) -> str:
        return formats.share(value)

    def stored(self, rows: RowSet) -> Sample | None:
        """The root keeps the two metrics, and these are sums that give them."""
        if (sample := Sample.stored(self.tree, rows)) is None:
            return None
        concordance, brier = TimeSums.of(cast(Sums, self.tree.nodes[0].sums(rows))).figures
        means = 1, concordance, 1, 1 - concordance, brier
        sample = replace(sample, sums=np.outer(means, sample.weight))
        by_leaf = [self.tree.nodes[leaf].sums(rows) for leaf in self.tree.leaf_ids]
        return StoredCurves(**vars(sample), by_leaf=by_leaf)

    def figures(self, test: Rows | Kept | None) -> Figures:
        """What was kept knows nothing of later cut-offs. But only it knows the rows' groups."""
        found = super().figures(test)
        if self.outcome.cut_offs and not isinstance(test, Rows) and not self.schema.group_column:
            found["curves"] = super().figures(None)["curves"]
        return found

    def _figures(self, train: Sample | None, test: Sample | None) -> Figures:
        """In training rows a leaf's risk is the observed one, so they have no calibration."""
        return super()._figures(None, test)

    def sample(self, rows: Rows, leaf: Indexes) -> Sample:
        cases = replace(rows, values=rows.values[:0])
        return Cases(**vars(super().sample(rows, leaf)), cases=cases, reached=leaf)

    def _of_rows(self, rows: Rows, leaf: Indexes) -> list[Floats]:
        assert rows.target is not None
        assert rows.events is not None
        weights = np.ones(len(leaf)) if rows.weights is None else rows.weights
        ends = rows.target, rows.events > 0, weights
        agreeing, comparable = formulas.pairs(*ends, self.by_node[self.tree.leaf_ids][leaf])
        # A pair goes with either of its rows, so a row moves the ratio twice as far as its share.
        usual = comparable * share(weights @ agreeing, weights @ comparable)
        errors = formulas.squared_errors(*ends, self.values[leaf], self.outcome.horizon)
        return [np.ones(len(leaf)), 2 * agreeing - usual, comparable, comparable - agreeing, errors]

    def _scores(self, sums: Floats) -> Draws:
        weight, agreeing, comparable, _, errors = sums
        concordance = np.clip(share(agreeing, comparable, math.nan), 0, 1)
        return {"concordance": concordance, "brier": share(errors, weight, math.nan)}

    def levels_by(self, sample: Sample, key: Indexes, n_keys: int, z: float = Z_95) -> Levels:
        observed = np.full((n_keys, 3), math.nan)
        for one in np.unique(key):
            if curve := cast(FollowUpSample, sample).curve(np.unique(sample.leaf[key == one])):
                widened = curve._replace(variance=curve.variance * (z / Z_95) ** 2)
                observed[one] = 1 - widened.at(self.outcome.horizon)[[0, 2, 1]]
        predicted = sum_by(key, sample.weight * self.values[sample.leaf], n_keys)
        expected = share(predicted, sum_by(key, sample.weight, n_keys), math.nan)
        return Levels(sum_by(key, sample.rows, n_keys), expected, *observed.T)

    def _pools(self, n_rows: Floats, most: int) -> list[panels.Pool]:
        """The prognostic groups, or else the leaves, with small ones joined. Safest first."""
        leaves = np.array(self.tree.leaf_ids)
        if not self.outcome.cut_offs:
            keys = like_leaves(self.values, n_rows, most)
            places = (np.flatnonzero(keys == key) for key in np.unique(keys))
            return [panels.Pool(None, own, leaves[own].tolist()) for own in places]
        groups = self.outcome.groups(self.tree)
        keys = np.array([groups[leaf] or 0 for leaf in leaves])
        by_group = {key: np.flatnonzero(keys == key) for key in np.unique(keys).tolist()}
        return [
            panels.Pool(key or None, own, leaves[own].tolist()) for key, own in by_group.items()
        ]

    def _curves(self, sample: Sample) -> Curves:
        pools = self._pools(sample.counts()[0].astype(np.float64), self.tree.n_leaves)
        keys = np.empty(sample.n_leaves, np.intp)
        for key, pool in enumerate(pools):
            keys[pool.places] = key
        levels = self.levels_by(sample, keys[sample.leaf], len(pools))
        return {
            "calibration": [
                {**levels.point(key), "group": pool.group, "leaf_ids": pool.leaf_ids}
                for key, pool in enumerate(pools)
                if levels.n[key] >= SMALLEST_GROUP and not math.isnan(levels.observed[key])
            ],
            "net_benefit": net_benefit(self.values, partial(self._treated, sample)),
        }

    def _treated(self, sample: Sample, least: float) -> tuple[float, float]:
        """Those with the event by the horizon are estimated by Kaplan-Meier."""
        is_treated = self.values[sample.leaf] >= least
        if 0 < sample.rows @ is_treated < SMALLEST_GROUP:
            return math.nan, math.nan
        if not (curve := cast(FollowUpSample, sample).curve(np.flatnonzero(self.values >= least))):
            return 0, 0
        treated = float(np.average(is_treated, weights=sample.weight))
        survival = float(curve.at(self.outcome.horizon)[0])
        return treated * (1 - survival), treated * survival

    @staticmethod
    def impurity(own: Sums) -> float:
        """Poisson deviance, less a term that every split leaves as it is."""
        if not own.target or not (sums := TimeSums.of(own)).events:
            return 0.0
        return -sums.events * math.log(sums.events / sums.expected)

    @staticmethod
    def nothing_to_learn(train: Rows) -> str | None:
        return None if train.events is None or train.events.any() else "no event"

    def scale(self) -> Scale:
        return Scale("risk", self.values, self.spell, is_share=True)

    @property
    def _of_groups(self) -> Sequence[str]:
        return "concordance", "brier"

    def compare(
        self, rival: Self, rows: Rows, reached: tuple[Indexes, Indexes]
    ) -> tuple[Differences, Verdict]:
        """The rival's risks are read at this tree's horizon."""
        alike = replace(rival.outcome, horizon=self.outcome.horizon, cut_offs=self.outcome.cut_offs)
        return super().compare(
            replace(rival, schema=replace(rival.schema, outcome=alike)), rows, reached
        )

    def _chart(self, series: Sequence[Series]) -> Panel:
        note = (
            f"In the chart of risks {self._words.horizon_text}, a point is a leaf or a "
            "group, with its 95% interval. On the diagonal, risks are right."
        )
        titles = "Predicted against observed", "Predicted risk", "Observed risk (Kaplan-Meier)"
        return calibration_chart(series, titles, note, percent=True)

    def _shown(
        self, sample: FollowUpSample, on: str, curves: Curves | None, new: str
    ) -> list[Panel]:
        """The survival curves of a sample, and the calibration of `new` rows."""
        pools = self._pools(sample.counts()[0].astype(np.float64), _MOST_CURVES)
        drawn = [(pool, curve) for pool in pools if (curve := sample.curve(pool.places))]
        outcome = self.outcome
        title = f"{outcome.label or self.schema.target}{f' ({outcome.unit})' * bool(outcome.unit)}"
        chart, at_risk = panels.survival_panels(drawn, on, title, outcome.horizon)
        if not (curves and curves["calibration"]):
            return [chart, at_risk]
        table = panels.calibration_panel(curves, self._words.horizon_text, new)
        charts = [self._chart([Series(new.capitalize(), curves)])]
        charts += decision_chart(curves.get("net_benefit", []), new)
        return [chart, at_risk, *charts, table]

    def panels(self, figures: Figures) -> list[Panel]:
        train = cast(FollowUpSample, self.stored("train"))
        on_test = figures["curves"]["test"] if figures["curves"] else None
        leaves = panels.leaves_panel(self.tree, self.outcome, self._words.horizon_text)
        return [leaves, *self._shown(train, "training rows", on_test, "test rows")]

    def assessment_panels(self, assessed: Assessment, scored: Sample | None) -> list[Panel]:
        if not isinstance(scored, FollowUpSample) or scored.n_rows < SMALLEST_GROUP:
            return []
        return self._shown(scored, "these rows", assessed["curves"], "these rows")

    def rows_panel(self, metrics: MetricSets) -> TablePanel:
        return panels.rows_panel(self.tree.nodes[0], self.outcome.horizon, self._words.horizon_text)

    def warnings(self, metrics: MetricSets) -> list[Notice]:
        found, risks = super().warnings(metrics), self.outcome.risks(self.tree)[:, 0]
        if n_short := int(np.isnan(risks[self.tree.leaf_ids]).sum()):
            message = (
                f"In {n_short} of the leaves, follow-up ends before the horizon, so their risk is "
                "unknown. The Brier score and calibration use the last risk known there."
            )
            found.append({"code": "short_follow_up", "message": message})
        return found

    def _held_out_warnings(self, test: Metrics) -> Iterator[Notice]:
        n_events = TimeSums.of(cast(Sums, self.tree.nodes[0].test_rows)).n_events
        found = list(super()._held_out_warnings(test))
        if n_events < _FEW_EVENTS and all(notice["code"] != "few_test_rows" for notice in found):
            yield {
                "code": "few_test_events",
                "message": f"The test figures are rough, as they rest on "
                f"{counted(n_events, 'event')}. Cross-validation uses more.",
            }
        yield from found

    def terms(self) -> Terms:
        return Terms(
            answer="survival curve",
            subject=f"The event is {self._words.event_text}, other "
            f"rows are censored, and risks are {self._words.horizon_text}.",
            limit="It is rough where few are still at risk, and it assumes that censoring tells "
            "nothing of prognosis. Where another event, such as death, rules this one out, risks "
            "are too high.",
            cut_off="The leaves are pooled into groups at the risks",
            definitions={
                "Risk": "One less the Kaplan-Meier survival of a leaf at the horizon.",
                "Hazard ratio": "A leaf's events over those expected at the hazard of all the "
                "training rows, after adding one to both.",
                "Censoring": "The Brier score is that of the risks at the horizon. Rows followed "
                "so long, or with the event before, are weighted to stand in for the others.",
                "Importance": "A column's share of the fall in deviance that the tree's tests "
                "bring on the training rows.",
            },
        )
