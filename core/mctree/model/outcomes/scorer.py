"""What metrics, evidence and the report ask of an outcome: how good a tree is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self, cast

from numpy.typing import NDArray
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.model.arrays import Floats, Indexes
from mctree.model.quality.metrics import METRICS, OBJECTIVES
from mctree.model.quality.panels import Panel, TablePanel
from mctree.model.quality.sample import Sample, leaf_places
from mctree.model.quality.shapes import (
    Assessment,
    Figures,
    Group,
    GroupFindings,
    LeafFindings,
    Metrics,
    MetricSets,
    ScoreSets,
)
from mctree.model.quality.verdict import Differences, Verdict
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.tree import ROW_SETS, RowSet, Sums, Tree

SMALLEST_GROUP = 10  # the figures of fewer rows would tell of single people
SMALLEST_LEAF = 5  # the same for the mean or the amount in a leaf, which names nobody

IntervalChoice = Literal["all", "rates"]  # those of rates need no resampling
Kept = Mapping[str, Any]  # arrays and numbers, as `numpy.savez` takes them


class Scale(NamedTuple):
    """The one number that orders a tree's leaves."""

    noun: str
    by_leaf: Floats
    spell: Callable[[float], str]
    yardstick: float | None = None  # what a change in its mean is measured by, if not that mean
    is_share: bool = False


class FoldFigures(TypedDict):
    metrics: dict[str, float]  # on the held-out rows
    rows: dict[str, float]  # the effective rows behind each metric that is a share
    variances: dict[str, float]  # of some others, by the chance of their rows


class Terms(NamedTuple):
    """The report's words that depend on the outcome."""

    answer: str  # what a leaf gives, such as "probability"
    subject: str  # a sentence on what is predicted, or ""
    limit: str  # a sentence on what a leaf's answer cannot tell
    definitions: dict[str, str]
    cut_off: str = ""  # the words before a tree's `threshold`


@dataclass(frozen=True)
class Scorer(ABC):
    """A leaf is known here by its place in `Tree.leaf_ids`. Class methods need no one tree."""

    tree: Tree
    schema: Schema

    answer_type: ClassVar[str]  # NumPy's name for the type in which `answers` are stored

    # Metrics

    @property
    def n_labels(self) -> int:
        return self.schema.outcome.n_labels

    @property
    def main_metric(self) -> str:
        return OBJECTIVES[self.schema.objective].metric

    @property
    def floors(self) -> dict[str, float]:
        """By metric, the least that the job asked for."""
        return {}

    def headline(self) -> list[str]:
        """The few metrics that sum the tree up."""
        companions = OBJECTIVES[self.schema.objective].companions
        return list(dict.fromkeys([*self.floors, self.main_metric, *companions]))

    @property
    def leading_metrics(self) -> list[str]:
        """Those that a table of metrics starts with."""
        return self.headline()

    def calibration_summary(self, figures: Figures) -> str | None:
        """`Assessment.summary` of the test rows, if the figures have their calibration."""
        return None

    @classmethod
    @abstractmethod
    def score_sets(cls, trees: Sequence[Tree], schema: Schema) -> list[ScoreSets]:
        """Of trees that count the same rows."""

    @abstractmethod
    def stored(self, rows: RowSet) -> Sample | None:
        """The rows that the tree's nodes count."""

    @abstractmethod
    def sample(self, rows: Rows, leaf: Indexes) -> Sample:
        """Of rows that all have an outcome."""

    def routed(self, rows: Rows) -> Sample:
        return self.sample(rows, leaf_places(self.tree, rows))

    @abstractmethod
    def describe(self, sample: Sample, intervals: IntervalChoice | None = "all") -> Metrics: ...

    def metric_sets(self) -> MetricSets:
        """Without intervals."""
        samples = {rows: self.stored(rows) for rows in ROW_SETS}
        return cast(MetricSets, {rows: s and self.describe(s, None) for rows, s in samples.items()})

    @staticmethod
    @abstractmethod
    def impurity(own: Sums) -> float:
        """What a node's rows lose in all, were it a leaf."""

    # A tree on its job's rows

    @staticmethod
    @abstractmethod
    def needs_rows(test: Rows) -> bool:
        """Whether the test intervals need more than the sums in a tree's nodes."""

    @abstractmethod
    def kept(self, test: Rows) -> Kept | None:
        """What `figures` needs of the test rows, for a model that may not hold on to them."""

    @abstractmethod
    def figures(self, test: Rows | Kept | None) -> Figures: ...

    @abstractmethod
    def panels(self, figures: Figures) -> list[Panel]:
        """Drawn from `figures`, which may be those that an earlier release published."""

    @abstractmethod
    def rows_panel(self, metrics: MetricSets) -> TablePanel:
        """The outcomes of each set of rows."""

    @abstractmethod
    def warnings(self, metrics: MetricSets) -> list[Notice]: ...

    @abstractmethod
    def terms(self) -> Terms: ...

    def rule_figures(self) -> dict[str, list[str]]:
        """By title, a cell for each leaf: what a table of rules needs beside the leaves' looks."""
        return {}

    # A tree on other rows

    def for_rows(self, rows: Rows) -> Self:
        """A scorer that can take these rows, whatever outcomes they have."""
        return self

    @abstractmethod
    def scale(self) -> Scale | None: ...

    @abstractmethod
    def assess(self, everyone: Sample, scored: Sample | None) -> tuple[Assessment, list[Notice]]:
        """`scored` are those of the rows that have an outcome."""

    @abstractmethod
    def assessment_panels(self, assessed: Assessment, scored: Sample | None) -> list[Panel]: ...

    def leaf_findings(self, scored: Sample | None) -> list[LeafFindings]:
        return [{} for _ in self.tree.leaf_ids]

    @abstractmethod
    def group_findings(self, everyone: Sample | None, scored: Sample | None) -> GroupFindings:
        """A sample is None where its rows are too few to be shown."""

    def relate_groups(self, groups: list[Group]) -> None:
        """Fill in the findings that set one group against the others."""
        return

    @abstractmethod
    def groups_panel(self, column: str, groups: list[Group]) -> TablePanel: ...

    @abstractmethod
    def compare(
        self, rival: Self, rows: Rows, reached: tuple[Indexes, Indexes]
    ) -> tuple[Differences, Verdict]:
        """This tree less its rival, on rows that `reached` these leaves of each."""

    # Folds

    @staticmethod
    def nothing_to_learn(train: Rows) -> str | None:
        """What these training rows have, if no tree can be learned from them."""
        return None

    @abstractmethod
    def fold_figures(self, stored: Sample, sample: Sample) -> FoldFigures:
        """Both are of the held-out rows. `sample` knows their groups, where `needs_rows`."""

    @classmethod
    def always_listed(cls, schema: Schema) -> Sequence[str]:
        """The metrics that a summary of folds gives as null if no fold has them."""
        return ()

    @classmethod
    def most_of_a_row(cls, schema: Schema, metric: str) -> float:
        """The most that one row can add to a metric in `FoldFigures.rows`."""
        return METRICS[metric].ceiling

    @abstractmethod
    def answers(self) -> NDArray[Any]:
        """By node id: what `agreement` compares."""

    @staticmethod
    @abstractmethod
    def agreement(first: NDArray[Any], second: NDArray[Any]) -> float:
        """Of two trees' answers for the same rows. It is 1 if they are the same."""

    @staticmethod
    @abstractmethod
    def agreement_text(agreement: float) -> str: ...
