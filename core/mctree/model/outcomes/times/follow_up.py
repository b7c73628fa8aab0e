"""Samples that can give the Kaplan-Meier curve of any of their leaves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mctree.model.arrays import Indexes
from mctree.model.outcomes.times.curve import Curve, TimeSums
from mctree.model.quality.sample import Sample
from mctree.model.rows import Rows
from mctree.model.tree import Sums


class FollowUpSample(Sample, ABC):
    @abstractmethod
    def curve(self, leaves: Indexes) -> Curve | None:
        """Of the rows in the leaves at these places, if there are any."""


@dataclass(frozen=True)
class Cases(FollowUpSample):
    """It keeps its rows too, since a Kaplan-Meier curve is no sum."""

    cases: Rows = field(kw_only=True)
    reached: Indexes = field(kw_only=True)

    def curve(self, leaves: Indexes) -> Curve | None:
        """A person's several rows are no surer than one."""
        own = self.cases.take(np.isin(self.reached, leaves))
        if own.target is None or own.events is None or not len(own):
            return None
        curve = Curve.of(own.target, own.events, own.weights)
        n_people = len(own) if own.groups is None else len(np.unique(own.groups))
        return curve._replace(variance=curve.variance * len(own) / n_people)


@dataclass(frozen=True)
class StoredCurves(FollowUpSample):
    by_leaf: Sequence[Sums | None] = field(kw_only=True)

    def curve(self, leaves: Indexes) -> Curve | None:
        own = [sums for place in leaves if (sums := self.by_leaf[place]) and sums.n]
        if not own:
            return None
        curve = Curve.pooled([TimeSums.of(sums).curve for sums in own])
        cells = np.isin(self.leaf, leaves)
        n_effective = self.weight[cells].sum() ** 2 / self.squares[cells].sum()
        return curve._replace(variance=curve.variance * self.rows[cells].sum() / n_effective)
