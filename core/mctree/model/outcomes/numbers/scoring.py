"""How good a tree of numbers is."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.quantities.amounts import last_place
from mctree.model.outcomes.quantities.means import BASE, OBSERVED, MeanScorer, explained
from mctree.model.outcomes.scorer import SMALLEST_GROUP, SMALLEST_LEAF, Scale, Terms
from mctree.model.quality import panels
from mctree.model.quality.bootstrap import Draws
from mctree.model.quality.formats import count
from mctree.model.quality.panels import Panel, Series, TablePanel, column
from mctree.model.quality.sample import Sample, share
from mctree.model.quality.shapes import Assessment, Figures, MetricSets
from mctree.model.rows import Rows
from mctree.model.tree import ROW_SETS, Sums

if TYPE_CHECKING:
    from mctree.model.outcomes.quantities.answers import QuantityAnswers

_MEAN, _SQUARED_DEVIATIONS, _ABSOLUTE_ERRORS = range(3)  # of `NumberSums`


class NumberScorer(MeanScorer):
    """Deviations are from the training mean, so that a large offset costs no precision."""

    noun = "mean"

    @cached_property
    def _last_place(self) -> int:
        return last_place(0, _deviation(self.tree.nodes[0].train) or abs(self.by_node[0]))

    def _of_rows(self, rows: Rows, leaf: Indexes) -> list[Floats]:
        assert rows.target is not None
        values = self.values[leaf]
        errors, deviations = rows.target - values, rows.target - self.by_node[0]
        common = np.ones(len(values)), rows.target, values, errors**2
        return [*common, np.abs(errors), deviations, deviations**2]

    def _of_leaves(self, targets: Floats, weights: Floats, values: Floats) -> list[Floats]:
        means, within = targets[_MEAN], targets[_SQUARED_DEVIATIONS]
        errors, deviations = means - values, means - self.by_node[0]
        common = weights, weights * means, weights * values, within + weights * errors**2
        return [
            *common,
            targets[_ABSOLUTE_ERRORS],
            weights * deviations,
            within + weights * deviations**2,
        ]

    def _scores(self, sums: Floats) -> Draws:
        weight, _, _, squared, absolute, deviation, squared_deviation = sums
        about_own_mean = squared_deviation - share(deviation**2, weight)
        return {
            "r2": explained(squared, about_own_mean, squared_deviation),
            "rmse": np.sqrt(share(squared, weight, math.nan)),
            "mae": share(absolute, weight, math.nan),
        }

    def _sizes(self, sums: Floats) -> tuple[Floats, Floats]:
        return sums[BASE], sums[BASE]

    def _training_dispersion(self) -> Floats:
        """With a few rows more that vary as those of all the leaves do, for the small ones."""
        leaves = [self.tree.nodes[leaf].train for leaf in self.tree.leaf_ids]
        within, weights = np.array([(self.impurity(own), own.weight) for own in leaves]).T
        pooled = within.sum() / max(weights.sum() - len(leaves), 1)
        return np.asarray((within + 3 * pooled) / (weights + 2))

    def _cases(self, n_rows: Floats, size: Floats, dispersion: Floats) -> Floats:
        return n_rows

    def _ends(self, sums: Floats, dispersion: Floats, z: float) -> tuple[Floats, Floats]:
        reach = z * np.sqrt(dispersion * sums[BASE])
        return sums[OBSERVED] - reach, sums[OBSERVED] + reach

    @staticmethod
    def impurity(own: Sums) -> float:
        return own.target[_SQUARED_DEVIATIONS] if own.target else 0.0

    def scale(self) -> Scale:
        """A mean may lie near zero, so a change is measured against the target's own spread."""
        return Scale("prediction", self.values, self.spell, _deviation(self.tree.nodes[0].train))

    @property
    def _of_groups(self) -> Sequence[str]:
        return "r2", "mae"

    def _chart(self, series: Sequence[Series]) -> Panel:
        target = self.name
        titles = "Predicted against observed", f"Predicted {target}", f"Observed mean of {target}"
        note = (
            "A point is a leaf, or small leaves of similar value, with the 95% interval of its "
            "mean. On the diagonal, predictions are right on average."
        )
        return panels.calibration_chart(series, titles, note, from_zero=False)

    def panels(self, figures: Figures) -> list[Panel]:
        series = panels.set_series(figures["curves"]) if figures["curves"] else []
        return [self._leaves_panel(), *self._charts(series)]

    def assessment_panels(self, assessed: Assessment, scored: Sample | None) -> list[Panel]:
        if scored is None:
            return []
        levels, rows = self.levels_by(scored, scored.leaf, scored.n_leaves), []
        for place in np.argsort(-self.values, kind="stable").tolist():
            leaf, found = self.tree.leaf_ids[place], levels.point(place)
            shown = [self.cell(None), ""]
            if found["n"] >= SMALLEST_LEAF:
                shown = [self.cell(found["observed"]), self.span((found["low"], found["high"]))]
            cells = [str(leaf), self.cell(self.values[place]), count(found["n"]), *shown]
            rows.append(panels.row(cells, leaf, [1]))
        columns = [*map(column, ("Leaf", "Prediction", "Rows", "Mean")), panels.interval_column()]
        note = f"The leaves, highest first. Fewer than {SMALLEST_LEAF} rows get no figures."
        table = panels.table("leaves", "Leaves, on these rows", columns, rows, note)
        return [table, *super().assessment_panels(assessed, scored)]

    def _leaves_panel(self) -> TablePanel:
        nodes = self.tree.nodes
        words = cast("QuantityAnswers", self.schema.outcome.answers(self.tree, self.schema))
        has_test = nodes[0].test_rows is not None
        columns = [
            column("Leaf"),
            column("Prediction"),
            column("80% of rows", "interval"),
            column("Training rows"),
        ]
        columns += [
            column(title, group="Test rows") for title in ("Rows", "Mean", "MAE")
        ] * has_test
        rows = []
        for leaf in sorted(self.tree.leaf_ids, key=lambda leaf: -self.by_node[leaf]):
            cells = [
                str(leaf),
                words.text(leaf),
                words.range_text(leaf),
                count(nodes[leaf].train.n),
            ]
            if test := nodes[leaf].test_rows:
                shown = [self.cell(None)] * 2
                if test.n >= SMALLEST_LEAF:
                    error = test.target[_ABSOLUTE_ERRORS] / test.weight
                    shown = [words.amount(test.target[_MEAN], leaf), self.spell(error)]
                cells += [count(test.n), *shown]
            rows.append(panels.row(cells, leaf, [1]))
        note = "The leaves, highest first. 80% of new rows should lie in a leaf's range."
        note += f" Fewer than {SMALLEST_LEAF} test rows get no figures." * has_test
        return panels.table("leaves", "Leaves", columns, rows, note)

    def rows_panel(self, metrics: MetricSets) -> TablePanel:
        rows = []
        for name in ROW_SETS:
            if (own := self.tree.nodes[0].sums(name)) and own.n:
                shown = (
                    (own.target[_MEAN], _deviation(own))
                    if own.n >= SMALLEST_GROUP
                    else (None, None)
                )
                rows.append(
                    panels.row([panels.SET_TITLES[name], count(own.n), *map(self.cell, shown)])
                )
        titles = "Rows", f"Mean of {self.schema.target}", "Standard deviation"
        return panels.table("rows", "Rows", [column("Set", "text"), *map(column, titles)], rows)

    def terms(self) -> Terms:
        return Terms(
            answer="prediction",
            subject="Each leaf gives its mean.",
            limit="It is their mean, so single records lie well above and below it, and it never "
            "follows a trend beyond the values of training.",
            definitions={
                "Prediction": "The mean of a leaf's training rows.",
                "Importance": "A column's share of the fall in squared error that the tree's "
                "tests bring on the training rows.",
            },
        )


def _deviation(own: Sums) -> float:
    return math.sqrt(own.target[_SQUARED_DEVIATIONS] / own.weight)
