"""The JSON of a tree's figures. Fields that are not required belong to one kind of outcome."""

from typing import NotRequired

from typing_extensions import TypedDict

from mctree.model.quality.bootstrap import Intervals
from mctree.model.quality.metrics import Scores
from mctree.model.rows import Label


class ScoreSets(TypedDict):
    train: Scores
    validation: Scores | None
    test: Scores | None


class ClassScores(TypedDict):
    precision: float | None
    recall: float | None
    n: int
    intervals: NotRequired[Intervals]


class Metrics(Scores):
    """`n` and `confusion` (actual to predicted class) count real rows; the rest weigh them."""

    n: int
    weighted: bool
    confusion: NotRequired[dict[str, dict[str, int]]]
    weighted_confusion: NotRequired[dict[str, dict[str, float]]]
    per_class: NotRequired[dict[str, ClassScores]]
    intervals: NotRequired[Intervals]  # on rows that the tree was not fitted to


class MetricSets(TypedDict):
    train: Metrics
    validation: Metrics | None
    test: Metrics | None


class RiskFigures(TypedDict):
    """`recall` and `specificity` are those of a cut-off just under this leaf."""

    n: int
    events: int
    rate: float | None
    low: float | None
    high: float | None
    recall: float | None
    specificity: float | None


class RiskRow(TypedDict):
    leaf_id: int
    probability: float
    train: RiskFigures | None
    test: RiskFigures | None


class RocPoint(TypedDict):
    threshold: float | None  # None flags nothing
    recall: float
    specificity: float


class CalibrationPoint(TypedDict):
    n: int
    expected: float
    observed: float
    low: float
    high: float
    group: NotRequired[int | None]  # of times: the prognostic group, if the leaves are pooled
    leaf_ids: NotRequired[list[int]]


class Curves(TypedDict):
    """Only classes have a `roc`, and it is empty for rows of one class."""

    roc: NotRequired[list[RocPoint]]
    calibration: list[CalibrationPoint]


class CurveSets(TypedDict):
    train: Curves | None
    test: Curves | None


class TariffFigures(TypedDict):
    """Sums are by weight. Of very few rows, only `n` is given. The interval is the ratio's."""

    n: int
    exposure: float | None
    amount: float | None
    expected: float | None
    actual_over_expected: float | None
    low: float | None
    high: float | None


class TariffRow(TypedDict):
    leaf_id: int
    rate: float
    low: float
    high: float
    relativity: float
    train: TariffFigures | None
    test: TariffFigures | None


class Figures(TypedDict):
    """How good a tree is on its job's rows."""

    metrics: MetricSets
    curves: CurveSets | None
    risk_table: NotRequired[list[RiskRow] | None]
    colours: NotRequired[dict[str, str] | None]  # by class
    tariff: NotRequired[list[TariffRow]]


class Calibration(TypedDict):
    """The event's rate, the mean or the rate, as predicted for some rows and as it was."""

    expected: float
    observed: float | None


class Assessment(TypedDict):
    """How good a tree is on other rows, which may lack outcomes. `summary` words `calibration`."""

    metrics: Metrics | None
    calibration: Calibration | None
    summary: str | None
    curves: Curves | None


class LeafFindings(TypedDict):
    """`counts` are of the rows that have an outcome, or null without any."""

    label: NotRequired[Label]
    counts: NotRequired[dict[str, int] | None]


class SelectionRate(TypedDict):
    """The share of a group that gets one label, and its `ratio` to the highest group's."""

    rate: float
    interval: list[float]
    ratio: float | None


class GroupFindings(TypedDict, total=False):
    """`ratio` is `positive_rate` over the highest; `negative_ratio` is the same for the rest."""

    selection: dict[str, SelectionRate] | None  # by class
    positive_rate: float | None
    positive_rate_interval: list[float] | None
    ratio: float | None
    negative_ratio: float | None
    predicted: float | None
    observed: float | None
    observed_interval: list[float] | None


class Group(GroupFindings):
    """The `pooled` group takes in the small ones. If it is small too, it has no figures."""

    value: Label | None
    pooled: bool
    n: int
    metrics: Metrics | None
