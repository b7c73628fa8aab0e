"""How good a tree of counts is."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from mctree.errors import Notice
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.counts import intervals, tariff
from mctree.model.outcomes.counts.sums import CountSums
from mctree.model.outcomes.quantities.gamma import gamma_quantile
from mctree.model.outcomes.quantities.means import EXPECTED, OBSERVED, MeanScorer, explained
from mctree.model.outcomes.scorer import SMALLEST_GROUP, Scale, Terms
from mctree.model.quality import panels
from mctree.model.quality.bootstrap import Draws, Intervals
from mctree.model.quality.formats import count, decimal
from mctree.model.quality.panels import Panel, Series, TablePanel, column
from mctree.model.quality.sample import Sample, share
from mctree.model.quality.shapes import Assessment, Figures, Metrics, MetricSets
from mctree.model.rows import Rows
from mctree.model.tree import ROW_SETS, Sums

_FEW_EVENTS = 10


class CountScorer(MeanScorer):
    """The metrics are scikit-learn's, of each row's own rate, weighted by its exposure."""

    noun = "rate"

    @cached_property
    def _last_place(self) -> int:
        return math.floor(math.log10(self.by_node[0])) - 2

    def cell(self, value: float | None) -> str:
        """To one number of places, so that a column of rates lines up."""
        least = min(self._last_place, math.floor(math.log10(self.values.min())) - 1)
        return decimal(value, max(-least, 0))

    def _of_rows(self, rows: Rows, leaf: Indexes) -> list[Floats]:
        assert rows.target is not None
        values = self.values[leaf]
        exposure = np.ones(len(values)) if rows.exposure is None else rows.exposure
        return _statistics(exposure, rows.target, _times_log_rate(rows.target, exposure), values)

    def _of_leaves(self, targets: Floats, weights: Floats, values: Floats) -> list[Floats]:
        own = dict(zip(CountSums._fields, targets, strict=True))
        return _statistics(own["exposure"], own["amount"], own["amount_log_rate"], values)

    def _scores(self, sums: Floats) -> Draws:
        exposure, amount, expected, deviance, amount_log_rate = sums
        of_one_rate = 2 * (amount_log_rate - _times_log_rate(amount, exposure))
        return {
            "d2": explained(deviance, of_one_rate, amount + np.abs(amount_log_rate)),
            "deviance": share(deviance, exposure, math.nan),
            "actual_over_expected": share(amount, expected, math.nan),
        }

    def _intervals(self, sample: Sample, *, resample: bool) -> Intervals:
        """That of the ratio is not resampled, so that it holds with few events or none."""
        found = self.overall(sample)
        ends = (
            [found["low"] / found["expected"], found["high"] / found["expected"]] if found else None
        )
        return super()._intervals(sample, resample=resample) | {"actual_over_expected": ends}

    def _sizes(self, sums: Floats) -> tuple[Floats, Floats]:
        return sums[EXPECTED], sums[OBSERVED]

    def _training_dispersion(self) -> Floats:
        least = tariff.outcome_of(self).prior(self.tree.nodes[0].train)
        return np.full(self.tree.n_leaves, intervals.dispersion(self.tree, least))

    def _cases(self, n_rows: Floats, size: Floats, dispersion: Floats) -> Floats:
        return np.minimum(share(size, dispersion, math.inf), n_rows)

    def _ends(self, sums: Floats, dispersion: Floats, z: float) -> tuple[Floats, Floats]:
        """Jeffreys's interval of a Poisson count, in units of the dispersion."""
        amount = sums[OBSERVED]
        events = share(amount, dispersion) + 0.5
        low, high = (dispersion * gamma_quantile(events, end) for end in (-z, z))
        return np.clip(low, 0, amount), np.maximum(high, amount)

    @staticmethod
    def impurity(own: Sums) -> float:
        if not own.target or not (sums := CountSums(*own.target)).amount:
            return 0.0
        return sums.amount_log_rate - sums.amount * math.log(sums.amount / sums.exposure)

    @staticmethod
    def nothing_to_learn(train: Rows) -> str | None:
        return None if train.target is None or train.target.any() else "no amount above 0"

    def scale(self) -> Scale:
        return Scale("rate", self.values, self.spell)

    @property
    def _of_groups(self) -> Sequence[str]:
        return "actual_over_expected", "d2"

    def _figures(self, train: Sample | None, test: Sample | None) -> Figures:
        return {**super()._figures(train, test), "tariff": tariff.tariff(self, train, test)}

    def _chart(self, series: Sequence[Series]) -> Panel:
        note = (
            "A point is a leaf, or small leaves of similar rate, with the 95% interval of its "
            "observed rate. On the diagonal, rates are right."
        )
        titles = "Predicted against observed", "Predicted rate", "Observed rate"
        return panels.calibration_chart(series, titles, note)

    def panels(self, figures: Figures) -> list[Panel]:
        series = panels.set_series(figures["curves"]) if figures["curves"] else []
        return [tariff.tariff_panel(self, figures["tariff"], "Test rows"), *self._charts(series)]

    def assessment_panels(self, assessed: Assessment, scored: Sample | None) -> list[Panel]:
        if scored is None:
            return []
        table = tariff.tariff_panel(self, tariff.tariff(self, None, scored), "These rows")
        return [table, *super().assessment_panels(assessed, scored)]

    def rows_panel(self, metrics: MetricSets) -> TablePanel:
        rows = []
        for name in ROW_SETS:
            if (own := self.tree.nodes[0].sums(name)) and own.n:
                exposure, amount = CountSums(*own.target)[:2]
                cells = [
                    tariff.total(exposure),
                    tariff.total(amount),
                    self.cell(amount / exposure if exposure else None),
                ]
                cells = cells if own.n >= SMALLEST_GROUP else [self.cell(None)] * 3
                rows.append(panels.row([panels.SET_TITLES[name], count(own.n), *cells]))
        titles = "Rows", "Exposure", self.schema.target, "Rate"
        return panels.table("rows", "Rows", [column("Set", "text"), *map(column, titles)], rows)

    def _held_out_warnings(self, test: Metrics) -> Iterator[Notice]:
        found = list(super()._held_out_warnings(test))
        own, dispersion = self.tree.nodes[0].test_rows, self._training_dispersion()[0]
        is_said = any(notice["code"] == "few_test_rows" for notice in found)
        if own and not is_said and CountSums(*own.target).amount < _FEW_EVENTS * dispersion:
            yield {
                "code": "few_test_events",
                "message": f"The test figures are rough, as they rest on fewer than {_FEW_EVENTS} "
                "events, allowing for their sizes. Cross-validation uses more.",
            }
        yield from found

    def terms(self) -> Terms:
        return Terms(
            answer="rate",
            subject=f"Each leaf gives a rate for {tariff.unit_of_exposure(self)}.",
            limit="It is rough where the leaf has few events, and it assumes that twice the "
            "exposure brings twice the amount.",
            definitions={
                "Rate": "A leaf's amount over its exposure in training, after adding one event "
                "at the overall rate, so that none is zero.",
                "Relativity": "A leaf's rate over that of all the training rows.",
                "Importance": "A column's share of the fall in Poisson deviance that the tree's "
                "tests bring on the training rows.",
            },
        )


def _times_log_rate(amount: Floats, exposure: Floats) -> Floats:
    return np.asarray(amount * np.log(np.where(amount > 0, share(amount, exposure, 1.0), 1)))


def _statistics(
    exposure: Floats, amount: Floats, amount_log_rate: Floats, rate: Floats
) -> list[Floats]:
    expected = rate * exposure
    deviance = 2 * (amount_log_rate - amount * np.log(rate) - amount + expected)
    return [exposure, amount, expected, np.maximum(deviance, 0), amount_log_rate]
