"""What the ensemble learns, and how it is judged: the same members serve every outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from mctree.learner.kernels.arrays import Floats, Ints
from mctree.learner.kernels.random_trees import Matrix


@dataclass(frozen=True)
class Targets(ABC):
    """Of some real rows.

    A member's *outputs* [output, row] are what it fits. They give its *scores* [score, row], on the
    scale of a link function, where members are blended. Scores give *means*: rates or values.
    """

    link: ClassVar[int]  # one of `kernels.random_trees`
    score_a_mean: ClassVar[int] = 1  # the slope of the link, at a usual mean
    max_step: ClassVar[float] = 20.0  # of a boosted leaf, so that no exponential overflows

    labels: Ints  # a class, or a number that rows with one target share
    weights: Floats
    amounts: Floats  # weight times the target; empty for classes

    @property
    def n_outputs(self) -> int:
        return 1

    def take(self, rows: Ints) -> Self:
        amounts = self.amounts[rows] if len(self.amounts) else self.amounts
        return replace(self, labels=self.labels[rows], weights=self.weights[rows], amounts=amounts)

    def as_evidence(self) -> Self:
        """Weighted so that the loss is in nats."""
        return self

    @abstractmethod
    def curvature(self) -> float:
        """Of the loss of all the rows, roughly."""

    @abstractmethod
    def prior(self) -> Floats:
        """The scores [score, 1] of knowing nothing about a row."""

    @abstractmethod
    def boosting_start(self) -> Floats:
        """The outputs [output] that give the prior."""

    @abstractmethod
    def scores(self, outputs: Floats | Matrix) -> Floats: ...

    @abstractmethod
    def means(self, scores: Floats) -> Floats: ...

    @abstractmethod
    def floored_scores(self, means: Floats, floor: float) -> Floats:
        """Where the link is a logarithm, `floor` keeps it finite."""

    @abstractmethod
    def averaged_means(self, outputs: Floats) -> Floats:
        """From the outputs of averaged trees."""

    @abstractmethod
    def departures(self) -> Floats:
        """[score, row]: each row's own mean, less that of the prior."""

    @abstractmethod
    def loss(self, scores: Floats) -> tuple[float, Floats]:
        """The negative log likelihood, and its slope in each score."""
