"""The metrics, declared once: replies, the OpenAPI document, the page and the report read this.

To add one, declare it here and give its formula in `scoring`.
"""

from typing import Annotated, NamedTuple, get_type_hints

from typing_extensions import TypedDict

from mctree.model.schema import Objective


class Metric(NamedTuple):
    title: str
    short: str
    about: str
    percent: bool = True  # it is shown as a percentage
    higher_is_better: bool = True
    ceiling: float | None = 1.0


def _loss(title: str, short: str, about: str, ceiling: float | None = None) -> Metric:
    return Metric(title, short, about, percent=False, higher_is_better=False, ceiling=ceiling)


class Scores(TypedDict):
    """A metric is null where it has no meaning: without costs, a positive class or such rows."""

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
            percent=False,
        ),
    ]
    ks: Annotated[
        float | None,
        Metric(
            "KS",
            "KS",
            "The widest gap between the shares of events and of other rows above any cut-off.",
            percent=False,
        ),
    ]
    log_loss: Annotated[
        float,
        _loss("Log loss", "log loss", "The mean of minus the log of the true class's probability."),
    ]
    brier: Annotated[
        float, _loss("Brier score", "Brier", "The mean squared error of the probabilities.", 2.0)
    ]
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


METRICS: dict[str, Metric] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Scores, include_extras=True).items()
}

EVENT_RATES = ("recall", "specificity", "precision", "npv")


class Aim(NamedTuple):
    title: str
    metric: str  # the one that the objective optimises


OBJECTIVES: dict[Objective, Aim] = {
    "f1_macro": Aim("Macro F1", "f1_macro"),
    "accuracy": Aim("Accuracy", "accuracy"),
    "balanced_accuracy": Aim("Balanced accuracy", "balanced_accuracy"),
    "log_loss": Aim("Log loss", "log_loss"),
    "cost": Aim("Error cost", "error_cost"),
    "specificity": Aim("Specificity at a least recall", "specificity"),
}


class MetricEntry(TypedDict):
    name: str
    title: str
    short: str
    about: str
    percent: bool
    higher_is_better: bool


class ObjectiveEntry(TypedDict):
    name: str
    title: str
    metric: str


class Catalogue(TypedDict):
    metrics: list[MetricEntry]
    objectives: list[ObjectiveEntry]


def catalogue() -> Catalogue:
    return {
        "metrics": [
            {
                "name": name,
                "title": metric.title,
                "short": metric.short,
                "about": metric.about,
                "percent": metric.percent,
                "higher_is_better": metric.higher_is_better,
            }
            for name, metric in METRICS.items()
        ],
        "objectives": [
            {"name": name, "title": aim.title, "metric": aim.metric}
            for name, aim in OBJECTIVES.items()
        ],
    }
