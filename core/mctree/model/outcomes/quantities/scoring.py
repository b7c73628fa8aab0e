"""How good a tree is whose leaves give a value.

For a fixed tree, every metric is a function of a few sums over the rows. So one formula serves
stored trees, new rows and resamples.
"""

import json
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Notice
from mctree.messages import counted, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.scorer import SMALLEST_GROUP, FoldFigures, IntervalChoice, Kept, Scorer
from mctree.model.quality import bootstrap, formats, panels
from mctree.model.quality.bootstrap import Draws, Intervals
from mctree.model.quality.intervals import WORTH_OF_A_FITTED_ROW, Z_95, Z_OF_A_WARNING, bounded
from mctree.model.quality.metrics import FAMILIES, as_scores
from mctree.model.quality.panels import Panel, Series, TablePanel
from mctree.model.quality.sample import Sample, sum_by
from mctree.model.quality.shapes import (
    Assessment,
    CalibrationPoint,
    Curves,
    Figures,
    Group,
    GroupFindings,
    Metrics,
    MetricSets,
    ScoreSets,
)
from mctree.model.quality.tree_warnings import thin_leaf_warnings
from mctree.model.quality.verdict import Differences, Verdict, differences, verdict
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.tree import ROW_SETS, Tree

if TYPE_CHECKING:
    from mctree.model.outcomes.quantity import Quantity

# The place in `Sample.sums` of what each row loses.
LOSS = 3

_MOST_POINTS = 20
_FEW_TEST_ROWS = 30
_DRAWS, _DRAWS_OF_A_FOLD = 1000, 250


class Levels(NamedTuple):
    """By key: the mean or the rate of some rows, as predicted and as observed."""

    n: Floats
    expected: Floats
    observed: Floats
    low: Floats
    high: Floats

    def point(self, key: int) -> CalibrationPoint:
        n, expected, observed, low, high = (float(figure[key]) for figure in self)
        return {"n": int(n), "expected": expected, "observed": observed, "low": low, "high": high}


class QuantityScorer(Scorer):
    answer_type = "<f8"
    noun: ClassVar[str]  # what a leaf's value is
    by_chance: ClassVar[float] = 0  # the main metric of a tree that knows nothing

    @cached_property
    def by_node(self) -> Floats:
        values = self.schema.outcome.levels(self.tree)
        assert values is not None
        return values

    @property
    def name(self) -> str:
        return cast("Quantity", self.schema.outcome).label or self.schema.target

    @cached_property
    def values(self) -> Floats:
        return self.by_node[self.tree.leaf_ids]

    @abstractmethod
    def spell(self, value: float, *, unit: bool = True) -> str: ...

    @abstractmethod
    def _of_rows(self, rows: Rows, leaf: Indexes) -> list[Floats]:
        """[statistic][row], before weights."""

    @abstractmethod
    def _scores(self, sums: Floats) -> Draws:
        """Of `sums[statistic, ...]`."""

    @abstractmethod
    def _chart(self, series: Sequence[Series]) -> Panel: ...

    @classmethod
    def score_sets(cls, trees: Sequence[Tree], schema: Schema) -> list[ScoreSets]:
        def sets(scorer: Self) -> ScoreSets:
            samples = {rows: scorer.stored(rows) for rows in ROW_SETS}
            kind = schema.outcome.kind
            found = {rows: s and as_scores(kind, scorer._points(s)) for rows, s in samples.items()}
            return cast(ScoreSets, found)

        return [sets(cls(tree, schema)) for tree in trees]

    def sample(self, rows: Rows, leaf: Indexes) -> Sample:
        """Rows of one leaf differ here, so without groups each is a group of its own."""
        if rows.groups is None:
            rows = replace(rows, groups=np.arange(len(leaf), dtype=np.int32))
        weights = 1 if rows.weights is None else rows.weights
        statistics = [weights * each for each in self._of_rows(rows, leaf)]
        return Sample.of(rows, leaf, 1, self.tree.n_leaves, statistics)

    def describe(self, sample: Sample, intervals: IntervalChoice | None = "all") -> Metrics:
        points = self._points(sample)
        described = cast(Metrics, as_scores(self.schema.outcome.kind, points))
        described["n"], described["weighted"] = sample.n_rows, sample.is_weighted
        if intervals:
            found = self._intervals(sample, resample=intervals == "all")
            described["intervals"] = {k: bounded(k, ends, points[k]) for k, ends in found.items()}
        return described

    def _points(self, sample: Sample) -> Draws:
        return self._scores(sample.sums.sum(axis=1))

    def _intervals(self, sample: Sample, *, resample: bool) -> Intervals:
        if not (resample and bootstrap.can_resample(sample)):
            return dict.fromkeys(FAMILIES[self.schema.outcome.kind].metrics)
        return bootstrap.central_intervals(self._draws(sample, _DRAWS), self._points(sample))

    def _draws(self, sample: Sample, n_draws: int) -> Draws:
        by_pool = bootstrap.pooled_sums(sample)
        return bootstrap.resample_sums(by_pool, by_pool[LOSS], n_draws, self._scores)

    @abstractmethod
    def levels_by(self, sample: Sample, key: Indexes, n_keys: int, z: float = Z_95) -> Levels:
        """`key` has an item for each cell. The interval is that of the observed level."""

    def overall(self, sample: Sample, z: float = Z_95) -> CalibrationPoint | None:
        """None for rows that have no level, such as those without any exposure."""
        levels = self.levels_by(sample, np.zeros_like(sample.leaf), 1, z)
        return None if math.isnan(levels.observed[0]) else levels.point(0)

    def _curves(self, sample: Sample) -> Curves:
        bins = like_leaves(self.values, sum_by(sample.leaf, sample.rows, sample.n_leaves))
        levels = self.levels_by(sample, bins[sample.leaf], bins.max() + 1)
        shown = np.flatnonzero((levels.n >= SMALLEST_GROUP) & ~np.isnan(levels.observed))
        return {"calibration": [levels.point(key) for key in shown.tolist()]}

    @staticmethod
    def needs_rows(test: Rows) -> bool:
        return True

    def kept(self, test: Rows) -> Kept | None:
        """The figures themselves, since most cells of a sample hold one person's value."""
        return {"figures": np.frombuffer(json.dumps(self.figures(test)).encode(), np.uint8)}

    def figures(self, test: Rows | Kept | None) -> Figures:
        if test is not None and not isinstance(test, Rows):
            return cast(Figures, json.loads(test["figures"].tobytes()))
        on_test = self.stored("test")
        if on_test and test is not None:
            on_test = self.routed(test)
        return self._figures(self.stored("train"), on_test)

    def _figures(self, train: Sample | None, test: Sample | None) -> Figures:
        metrics = self.metric_sets()
        if test and metrics["test"]:
            # The values stay those of the stored sums, which lists of trees show.
            points = cast(Draws, metrics["test"])
            found = self._intervals(test, resample=True).items()
            metrics["test"]["intervals"] = {
                k: None if points[k] is None else bounded(k, ends, points[k]) for k, ends in found
            }
        on_train, on_test = (self._curves(s) if s else None for s in (train, test))
        return {"metrics": metrics, "curves": {"train": on_train, "test": on_test}}

    def warnings(self, metrics: MetricSets) -> list[Notice]:
        found = list(thin_leaf_warnings(self.tree, f"{self.noun}s"))
        if self.tree.n_leaves == 1:
            message = f"This tree gives every record {self.spell(self.values[0])}."
            found.insert(0, {"code": "one_value", "message": message})
        if test := metrics["test"]:
            found += self._held_out_warnings(test)
        return found

    def _held_out_warnings(self, test: Metrics) -> Iterator[Notice]:
        if test["n"] < _FEW_TEST_ROWS:
            yield {
                "code": "few_test_rows",
                "message": f"The test figures are rough, as they rest on "
                f"{counted(test['n'], 'row')}. Cross-validation uses more.",
            }
        explained = cast(dict[str, float | None], test)[self.main_metric]
        if self.tree.n_leaves > 1 and explained is not None and explained <= self.by_chance:
            yield {
                "code": "explains_nothing",
                "message": "On the test rows this tree does no better than giving every record "
                f"their overall {self.noun}.",
            }

    def assess(self, everyone: Sample, scored: Sample | None) -> tuple[Assessment, list[Notice]]:
        expected, observed = self._predicted(everyone), None
        if overall := scored and self.overall(scored):
            expected, observed = overall["expected"], overall["observed"]
        summary = f"{self.noun.capitalize()} of {self.name}: predicted {self.spell(expected)}"
        assessed: Assessment = {
            "metrics": self.describe(scored) if scored else None,
            "calibration": {"expected": expected, "observed": observed},
            "summary": summary
            + ("." if observed is None else f", observed {self.spell(observed)}."),
            "curves": self._curves(scored) if scored else None,
        }
        return assessed, list(self._calibration_warnings(scored)) if scored else []

    def _predicted(self, everyone: Sample) -> float:
        return float(np.average(self.values[everyone.leaf], weights=everyone.weight))

    def _calibration_warnings(self, scored: Sample) -> Iterator[Notice]:
        # The tree's values are estimates too.
        n_fitted = WORTH_OF_A_FITTED_ROW * self.tree.nodes[0].train.effective_rows
        n_rows = scored.weight.sum() ** 2 / scored.squares.sum()
        found = self.overall(scored, Z_OF_A_WARNING * math.sqrt(1 + n_rows / n_fitted))
        if not found or found["n"] < SMALLEST_GROUP:
            return
        expected, observed = found["expected"], found["observed"]
        if not (found["low"] <= expected <= found["high"] or math.isclose(expected, observed)):
            message = (
                f"The tree expects a {self.noun} of {self.spell(expected)} in these rows, but it "
                f"is {self.spell(observed)}. That is beyond chance: its predictions are too "
                f"{'low' if observed > expected else 'high'} here."
            )
            yield {"code": "miscalibrated", "message": message}

    def group_findings(self, everyone: Sample | None, scored: Sample | None) -> GroupFindings:
        if found := scored and self.overall(scored):
            ends = [found["low"], found["high"]]
            return {
                "predicted": found["expected"],
                "observed": found["observed"],
                "observed_interval": ends,
            }
        predicted = self._predicted(everyone) if everyone else None
        return {"predicted": predicted, "observed": None, "observed_interval": None}

    def groups_panel(self, column: str, groups: list[Group]) -> TablePanel:
        has_outcomes = any(group["observed"] is not None for group in groups)
        columns = [panels.column(f"Predicted {self.noun}")]
        columns += [panels.column("Observed"), panels.interval_column()] * has_outcomes
        cells = (
            [
                self.cell(g["predicted"]),
                *[self.cell(g["observed"]), self.span(g["observed_interval"])] * has_outcomes,
            ]
            for g in groups
        )
        note = "A prediction outside the interval beside it is likely to be off for that group."
        return panels.groups_table(
            column, groups, columns, cells, self._of_groups, note * has_outcomes
        )

    @property
    @abstractmethod
    def _of_groups(self) -> Sequence[str]:
        """The metrics that a breakdown shows."""

    def cell(self, value: float | None) -> str:
        return formats.ABSENT if value is None else self.spell(value, unit=False)

    def span(self, ends: Sequence[float] | None) -> str:
        return formats.span(*map(self.cell, ends)) if ends else ""

    def compare(
        self, rival: Self, rows: Rows, reached: tuple[Indexes, Indexes]
    ) -> tuple[Differences, Verdict]:
        if unlike := rival.schema.outcome.differences(self.schema.outcome):
            raise refused("against", f"That tree cannot be compared with this one: {unlike[0]}.")
        samples = self.sample(rows, reached[0]), rival.sample(rows, reached[1])
        found: Differences = dict.fromkeys(FAMILIES[self.schema.outcome.kind].metrics)
        if bootstrap.can_resample(samples[0]):
            ours, theirs = map(bootstrap.pooled_sums, samples)
            gaps = np.abs(ours[LOSS] - theirs[LOSS])
            found = differences(
                *(
                    (
                        side._scores(sums.sum(axis=1)),
                        bootstrap.resample_sums(sums, gaps, _DRAWS, side._scores),
                    )
                    for side, sums in ((self, ours), (rival, theirs))
                )
            )
        return found, verdict(found, self.main_metric)

    @staticmethod
    def nothing_to_learn(train: Rows) -> str | None:
        is_constant = train.target is not None and not np.ptp(train.target)
        return "only one value of the target" if is_constant else None

    def fold_figures(self, stored: Sample, sample: Sample) -> FoldFigures:
        points = {
            k: float(value) for k, value in self._points(sample).items() if not np.isnan(value)
        }
        draws = self._draws(sample, _DRAWS_OF_A_FOLD) if bootstrap.can_resample(sample) else {}
        variances = {name: float(np.nanvar(draws[name])) for name in points if name in draws}
        return {"metrics": points, "rows": {}, "variances": variances}

    def answers(self) -> NDArray[Any]:
        return self.by_node

    @staticmethod
    def agreement(first: NDArray[Any], second: NDArray[Any]) -> float:
        """Lin's concordance correlation, which falls with any difference in level or scale."""
        if not (first.std() or second.std()):  # two single leaves tell the same story
            return 1.0
        apart = first.var() + second.var() + (first.mean() - second.mean()) ** 2
        return float(1 - np.mean((first - second) ** 2) / apart)

    @staticmethod
    def agreement_text(agreement: float) -> str:
        return (
            f"The predictions of two folds' recommended trees have a concordance correlation of "
            f"{agreement:.2f}, on average. It is 1 if they are the same, and 0 if unrelated."
        )


def like_leaves(values: Floats, n_rows: Floats, most: int = _MOST_POINTS) -> Indexes:
    """A bin for each leaf, lowest first. Small ones join the neighbour that is most like them."""
    order = np.argsort(values, kind="stable")
    rising, starts = values[order], np.arange(len(values))
    while len(starts) > 1:
        sizes = np.add.reduceat(n_rows[order], starts)
        if len(starts) <= most and sizes.min() >= SMALLEST_GROUP:
            break
        smallest = int(sizes.argmin())
        gaps = np.concatenate([[np.inf], rising[starts[1:]] - rising[starts[1:] - 1], [np.inf]])
        starts = np.delete(starts, smallest + (gaps[smallest + 1] < gaps[smallest]))
    return np.asarray(np.searchsorted(starts, np.argsort(order), side="right") - 1)
