"""The metrics, declared once: replies, the OpenAPI document, the page and the report read this.

To add one, declare it here and give its formula in its outcome's scorer.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, cast, get_type_hints

from typing_extensions import TypedDict

from mctree.model.arrays import Floats
from mctree.model.outcomes.base import OutcomeKind
from mctree.model.quality.sample import defined
from mctree.model.schema import Objective

Format = Literal["percent", "decimals", "amount"]  # an amount is in the target's units


class Metric(NamedTuple):
    title: str
    short: str
    about: str
    format: Format = "percent"
    higher_is_better: bool | None = True  # None where the best value lies in between
    ceiling: float = 1.0
    floor: float = 0.0

    @property
    def percent(self) -> bool:
        return self.format == "percent"

    def clipped(self, value: float) -> float:
        return min(max(value, self.floor), self.ceiling)


def _loss(
    title: str, short: str, about: str, ceiling: float = math.inf, format: Format = "decimals"
) -> Metric:
    return Metric(title, short, about, format, higher_is_better=False, ceiling=ceiling)


_Brier = Annotated[
    float | None,
    _loss("Brier score", "Brier", "The mean squared error of the probabilities.", 2.0),
]


class _OfClasses(TypedDict, total=False):
    f1_macro: Annotated[
        float, Metric("Macro F1", "F1", "The mean F1 of the classes that occur or are predicted.")
    ]
    accuracy: Annotated[
        float, Metric("Accuracy", "accuracy", "The share of rows that get the right label.")
    ]
    balanced_accuracy: Annotated[
        float,
        Metric("Balanced accuracy", "bal. acc.", "The mean recall of the classes that have rows."),
    ]
    error_cost: Annotated[
        float | None,
        _loss("Error cost a row", "cost", "The mean cost under the job's error costs."),
    ]
    auc: Annotated[
        float | None,
        Metric(
            "AUC",
            "AUC",
            "The chance that a row of a class gets a higher probability of it than another row.",
            "decimals",
        ),
    ]
    ks: Annotated[
        float | None,
        Metric(
            "KS",
            "KS",
            "The widest gap between the shares of events and of other rows above any cut-off.",
            "decimals",
        ),
    ]
    log_loss: Annotated[
        float,
        _loss("Log loss", "log loss", "The mean of minus the log of the true class's probability."),
    ]
    brier: _Brier
    recall: Annotated[
        float | None, Metric("Recall", "recall", "The share of events that are labelled positive.")
    ]
    specificity: Annotated[
        float | None,
        Metric("Specificity", "spec.", "The share of other rows that are labelled negative."),
    ]
    precision: Annotated[
        float | None,
        Metric("Precision", "precision", "The share of positive labels that are events."),
    ]
    npv: Annotated[
        float | None,
        Metric("Negative predictive value", "NPV", "The share of negative labels that are right."),
    ]
    lr_positive: Annotated[
        float | None,
        Metric(
            "Positive likelihood ratio",
            "LR+",
            "Recall over 1 − specificity: the factor by which a positive label raises the odds of "
            "the event. It has no value without a false positive.",
            "decimals",
            ceiling=math.inf,
        ),
    ]
    lr_negative: Annotated[
        float | None,
        _loss(
            "Negative likelihood ratio",
            "LR−",
            "1 − recall over specificity: the factor by which a negative label lowers the odds of "
            "the event.",
        ),
    ]


class _OfNumbers(TypedDict, total=False):
    r2: Annotated[
        float | None,
        Metric(
            "R²",
            "R²",
            "The share of the variance that the tree explains. "
            "Under 0, it does worse than these rows' own mean.",
            "decimals",
            floor=-math.inf,
        ),
    ]
    rmse: Annotated[
        float,
        _loss(
            "Root mean squared error",
            "RMSE",
            "The root of the mean squared error, in the target's units.",
            format="amount",
        ),
    ]
    mae: Annotated[
        float,
        _loss(
            "Mean absolute error",
            "MAE",
            "The mean size of the error, in the target's units.",
            format="amount",
        ),
    ]


class _OfCounts(TypedDict, total=False):
    d2: Annotated[
        float | None,
        Metric(
            "Deviance explained",
            "D²",
            "The share of the Poisson deviance that the tree explains. "
            "Under 0, it does worse than these rows' own overall rate.",
            floor=-math.inf,
        ),
    ]
    deviance: Annotated[
        float | None,
        _loss(
            "Poisson deviance",
            "deviance",
            "The mean Poisson deviance for a unit of exposure.",
            format="amount",
        ),
    ]
    actual_over_expected: Annotated[
        float | None,
        Metric(
            "Actual over expected",
            "A/E",
            "The whole amount over what the tree expects. At 1, it is right in total.",
            "decimals",
            higher_is_better=None,
            ceiling=math.inf,
        ),
    ]


class _OfTimes(TypedDict, total=False):
    concordance: Annotated[
        float | None,
        Metric(
            "Concordance",
            "C",
            "Harrell's C: the chance that, of two rows, the one with the earlier event has the "
            "higher hazard ratio. Chance gives 0.5.",
            "decimals",
        ),
    ]
    brier: _Brier


class Scores(_OfClasses, _OfNumbers, _OfCounts, _OfTimes):
    """A tree has all the metrics of its own outcome, and no others.

    One is null where it has no meaning: without costs, a positive class or such rows.
    """


class Family(NamedTuple):
    """One kind of outcome, with its metrics."""

    title: str
    about: str
    metrics: dict[str, Metric]
    usual: tuple[str, ...]  # where there is room for only a few
    level: str  # what a monotone direction raises
    options: tuple[str, ...] = ()  # of a job, that no other outcome takes


def _declared(scores: type) -> dict[str, Metric]:
    hints = get_type_hints(scores, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


FAMILIES: dict[OutcomeKind, Family] = {
    "class": Family(
        "Class",
        "One of a few labels, such as good or bad.",
        _declared(_OfClasses),
        ("accuracy", "f1_macro", "auc"),
        "risk",
        ("positive_class", "error_costs", "min_recall"),
    ),
    "number": Family(
        "Number",
        "A measurement, such as a price or a length of stay.",
        _declared(_OfNumbers),
        ("r2", "rmse", "mae"),
        "value",
    ),
    "count": Family(
        "Count",
        "An amount over an exposure, such as claims in years at risk.",
        _declared(_OfCounts),
        ("d2", "deviance", "actual_over_expected"),
        "rate",
        ("exposure_column",),
    ),
    "time": Family(
        "Time to an event",
        "A time that is censored for those still followed without the event.",
        _declared(_OfTimes),
        ("concordance", "brier"),
        "hazard",
        ("event_column", "event_value", "horizon"),
    ),
}
METRICS = {name: metric for family in FAMILIES.values() for name, metric in family.metrics.items()}

EVENT_RATES = ("recall", "specificity", "precision", "npv")
LIKELIHOOD_RATIOS = ("lr_positive", "lr_negative")


def as_scores(kind: OutcomeKind, values: Mapping[str, Floats | float]) -> Scores:
    names = FAMILIES[kind].metrics
    return cast(Scores, {name: defined(values.get(name, math.nan)) for name in names})


class ObjectiveFacts(NamedTuple):
    title: str
    metric: str  # the one that the objective optimises
    companions: tuple[str, ...] = ()  # those to read beside it
    charted: str | None = None  # one that is easier to read across trees, if any


OBJECTIVES: dict[Objective, ObjectiveFacts] = {
    "f1_macro": ObjectiveFacts("Macro F1", "f1_macro"),
    "accuracy": ObjectiveFacts("Accuracy", "accuracy"),
    "balanced_accuracy": ObjectiveFacts("Balanced accuracy", "balanced_accuracy"),
    "log_loss": ObjectiveFacts("Log loss", "log_loss", ("auc",), charted="auc"),
    "cost": ObjectiveFacts("Error cost", "error_cost"),
    "specificity": ObjectiveFacts("Specificity at a least recall", "specificity", ("recall",)),
    "squared_error": ObjectiveFacts("Squared error", "r2", ("rmse",)),
    "poisson": ObjectiveFacts("Poisson deviance", "d2", ("actual_over_expected",)),
    "hazard": ObjectiveFacts("Hazard", "concordance", ("brier",)),
}


class MetricEntry(TypedDict):
    name: str
    outcome: OutcomeKind
    title: str
    short: str
    about: str
    format: Format
    percent: bool
    higher_is_better: bool | None


class ObjectiveEntry(TypedDict):
    name: str
    outcome: OutcomeKind
    title: str
    metric: str
    charted: str
    companions: list[str]


class OutcomeEntry(TypedDict):
    name: OutcomeKind
    title: str
    about: str
    metrics: list[str]
    usual: list[str]
    level: str
    options: list[str]
    objectives: list[str]


class Catalogue(TypedDict):
    metrics: list[MetricEntry]
    objectives: list[ObjectiveEntry]
    outcomes: list[OutcomeEntry]


def catalogue() -> Catalogue:
    # A metric that several outcomes have is listed under the first.
    kinds = {name: kind for kind, family in reversed(FAMILIES.items()) for name in family.metrics}
    return {
        "metrics": [
            {
                "name": name,
                "outcome": kinds[name],
                "title": metric.title,
                "short": metric.short,
                "about": metric.about,
                "format": metric.format,
                "percent": metric.percent,
                "higher_is_better": metric.higher_is_better,
            }
            for name, metric in METRICS.items()
        ],
        "objectives": [
            {
                "name": name,
                "outcome": kinds[aim.metric],
                "title": aim.title,
                "metric": aim.metric,
                "charted": aim.charted or aim.metric,
                "companions": list(aim.companions),
            }
            for name, aim in OBJECTIVES.items()
        ],
        "outcomes": [
            {
                "name": kind,
                "title": family.title,
                "about": family.about,
                "metrics": list(family.metrics),
                "usual": list(family.usual),
                "level": family.level,
                "options": list(family.options),
                "objectives": [
                    name for name, aim in OBJECTIVES.items() if kinds[aim.metric] == kind
                ],
            }
            for kind, family in FAMILIES.items()
        ],
    }
