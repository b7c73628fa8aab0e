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
    """`recall` and `specificity` are those of a cut-off just under this leaf.

    That cut-off passes the safer leaves, which have `share_below` of the rows and events at
    `rate_below`: a lender's approval rate and bad rate.
    """

    n: int
    events: int
    rate: float | None
    low: float | None
    high: float | None
    recall: float | None
    specificity: float | None
    share_below: float
    rate_below: float | None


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


class NetBenefit(TypedDict):
    """True positives a row, less false ones times the odds of `threshold`.

    `tree` treats the rows whose risk is at least the threshold. Treating none gives 0.
    """

    threshold: float
    tree: float
    treat_all: float


class Curves(TypedDict):
    """Only classes have a `roc`, and it is empty for rows of one class.

    Classes and times have `net_benefit`.
    """

    roc: NotRequired[list[RocPoint]]
    calibration: list[CalibrationPoint]
    net_benefit: NotRequired[list[NetBenefit]]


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


class Calibration(TypedDict):
    """The event's rate, the mean or the rate, as predicted for some rows and as it was.

    Classes have the `slope` of the outcome's log odds on the predicted ones. It is 1 if the risks
    are right and under 1 if they are too extreme. It is null where the rows give no finite one.
    """

    expected: float
    observed: float | None
    slope: NotRequired[float | None]
    slope_interval: NotRequired[list[float] | None]


class Figures(TypedDict):
    """How good a tree is on its job's rows."""

    metrics: MetricSets
    curves: CurveSets | None
    risk_table: NotRequired[list[RiskRow] | None]
    calibration: NotRequired[Calibration | None]  # of an event's risk, on the test rows
    colours: NotRequired[dict[str, str] | None]  # by class
    tariff: NotRequired[list[TariffRow]]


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
