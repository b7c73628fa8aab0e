"""Numbers and counts as a teacher's targets, scaled so that the loss is in nats."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mctree.learner.kernels.arrays import Floats
from mctree.learner.kernels.random_trees import IDENTITY, LOG, Matrix
from mctree.learner.teacher.targets import Targets


@dataclass(frozen=True)
class _QuantityTargets(Targets):
    """A score of 0 is the overall mean."""

    def curvature(self) -> float:
        return float(self.weights.sum())

    def prior(self) -> Floats:
        return np.zeros((1, 1))

    def boosting_start(self) -> Floats:
        return np.zeros(1)

    def scores(self, outputs: Floats | Matrix) -> Floats:
        return np.asarray(outputs, np.float64)

    def averaged_means(self, outputs: Floats) -> Floats:
        return np.asarray(outputs + self.means(self.prior()))

    def departures(self) -> Floats:
        return np.asarray(self.amounts / self.weights - self.means(self.prior()))


@dataclass(frozen=True)
class NumberTargets(_QuantityTargets):
    """Means are standard scores."""

    link: ClassVar[int] = IDENTITY

    def means(self, scores: Floats) -> Floats:
        return scores

    def floored_scores(self, means: Floats, floor: float) -> Floats:
        return means

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        slope = self.weights * scores - self.amounts
        return float((scores * (slope - self.amounts)).sum() / 2), slope


@dataclass(frozen=True)
class CountTargets(_QuantityTargets):
    """A row weighs the events that the overall rate expects of it, so means are relativities."""

    link: ClassVar[int] = LOG
    max_step: ClassVar[float] = 2.0  # Newton's step overshoots where far too little is expected
    _MAX_SCORE: ClassVar[float] = 30.0

    def means(self, scores: Floats) -> Floats:
        return np.exp(np.minimum(scores, self._MAX_SCORE))

    def floored_scores(self, means: Floats, floor: float) -> Floats:
        return np.log(np.maximum(means, 0.0) + floor)

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        expected = self.weights * self.means(scores)
        return float((expected - self.amounts * scores).sum()), expected - self.amounts
