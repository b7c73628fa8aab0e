"""Classes as a teacher's targets. Scores are log odds, one for each class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from mctree.learner.kernels.arrays import Flags, Floats
from mctree.learner.kernels.random_trees import LOGIT, Matrix
from mctree.learner.teacher.targets import Targets


@dataclass(frozen=True)
class ClassTargets(Targets):
    link: ClassVar[int] = LOGIT
    score_a_mean: ClassVar[int] = 4  # at a rate of a half

    n_classes: int

    @property
    def n_outputs(self) -> int:
        """Two classes have one, that of the second."""
        return 1 if self.n_classes == 2 else self.n_classes

    def as_evidence(self) -> Self:
        weights = self.weights
        return replace(self, weights=weights * weights.sum() / (weights @ weights))

    def curvature(self) -> float:
        return len(self.labels) / 8

    def prior(self) -> Floats:
        return np.log(self._class_weights() + 0.5)

    def boosting_start(self) -> Floats:
        prior = self.prior()[:, 0]
        return np.asarray(prior - prior[0])[-self.n_outputs :]

    def scores(self, outputs: Floats | Matrix) -> Floats:
        odds = np.asarray(outputs, np.float64)
        return np.vstack([np.zeros_like(odds), odds]) if len(odds) == 1 else odds

    def means(self, scores: Floats) -> Floats:
        return np.exp(_log_rates(scores))

    def floored_scores(self, means: Floats, floor: float) -> Floats:
        return np.log(means + floor / len(means))

    def averaged_means(self, outputs: Floats) -> Floats:
        return np.vstack([1 - outputs, outputs]) if len(outputs) == 1 else outputs

    def departures(self) -> Floats:
        return np.asarray(self._truth - self._class_weights() / self.weights.sum())

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        predicted = _log_rates(scores)
        loss = -((predicted * self._truth).sum(axis=0) @ self.weights)
        return float(loss), self.weights * (np.exp(predicted) - self._truth)

    @cached_property
    def _truth(self) -> Flags:
        return np.asarray(np.arange(self.n_classes)[:, None] == self.labels)

    def _class_weights(self) -> Floats:
        return np.asarray(np.bincount(self.labels, self.weights, self.n_classes)[:, None])


def _log_rates(odds: Floats) -> Floats:
    """Log softmax over the first axis. SciPy's takes several times as long on a small table."""
    shifted = odds - odds.max(axis=0)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=0)))
