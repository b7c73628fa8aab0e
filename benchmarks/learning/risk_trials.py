"""The trials of risk trees. Each fits on one split with one seed, and gives its figures by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import ks_2samp
from sklearn import metrics

from benchmarks.learning.datasets import Dataset, Part
from benchmarks.learning.fitting import timed
from mctree import MCTreeClassifier

MIN_RECALL = 0.9
LARGEST = 32
KEPT_ONE_IN = 4  # of the rows without the event

Figures = dict[str, float]


@dataclass(frozen=True)
class Case:
    dataset: Dataset
    train: Part
    test: Part
    seed: int

    def classifier(self, **options: Any) -> MCTreeClassifier:
        options = options if "min_recall" in options else {"objective": "log_loss", **options}
        event = self.dataset.event
        return MCTreeClassifier(positive_class=event, random_state=self.seed, **options)

    @cached_property
    def plain(self) -> tuple[MCTreeClassifier, float, float]:
        """The tree for log loss, without constraints, and its times."""
        return timed(self.classifier().fit, *self.train)

    def events(self, labels: Any) -> NDArray[np.bool_]:
        return np.asarray(labels == self.dataset.event)

    def risks(self, model: MCTreeClassifier) -> NDArray[np.float64]:
        return model.predict_proba(self.test.features)[:, self.events(model.classes_).argmax()]

    def auc(self, model: MCTreeClassifier) -> float:
        return float(metrics.roc_auc_score(self.events(self.test.labels), self.risks(model)))


def ranking(case: Case) -> Figures:
    model = case.plain[0]
    return {
        "auc": case.auc(model),
        "leaves": model.n_leaves_,
        "largest_auc": case.auc(model.with_leaves(LARGEST, largest=True)),
    }


def monotone(case: Case) -> Figures:
    features = {
        name: {"monotone": "increasing" if sign > 0 else "decreasing"}
        for name, sign in case.dataset.monotone.items()
    }
    free, free_seconds, _ = case.plain
    model, seconds, _ = timed(case.classifier(features=features).fit, *case.train)
    auc = case.auc(model)
    return {
        "monotone_auc": auc,
        "monotone_loss": case.auc(free) - auc,
        "monotone_seconds": seconds,
        "free_seconds": free_seconds,
    }


def recall(case: Case) -> Figures:
    model = case.classifier(min_recall=MIN_RECALL).fit(*case.train)
    events, flagged = case.events(case.test.labels), case.events(model.predict(case.test.features))
    return {
        "recall": flagged[events].mean(),
        "specificity": 1 - flagged[~events].mean(),
        "one_leaf": model.n_leaves_ == 1,
    }


def weights(case: Case) -> Figures:
    events, rng = case.events(case.train.labels), np.random.default_rng(case.seed)
    kept = events | (rng.permutation(len(events)) % KEPT_ONE_IN == 0)
    features, labels = (side[kept] for side in case.train)
    model = case.classifier().fit(features, labels, np.where(events, 1, KEPT_ONE_IN)[kept])
    ratio = case.risks(model).mean() / case.events(case.test.labels).mean()
    figures = {"risk_error": abs(ratio - 1)}
    if case.seed == 0:
        sevens = case.classifier(weight_column="weight")
        sevens.fit(case.train.features.assign(weight=7), case.train.labels)
        figures["changed"] = sevens.describe()["tree"] != case.plain[0].describe()["tree"]
    return figures


def agreement(case: Case) -> Figures:
    """The largest difference of a metric from scikit-learn's or SciPy's."""
    model, events = case.plain[0], case.events(case.test.labels)
    risks, flagged = case.risks(model), case.events(model.predict(case.test.features))
    differences = []
    for row_weights in None, np.random.default_rng(case.seed).integers(1, 4, len(events)):
        weighted: dict[str, Any] = {"sample_weight": row_weights}
        repeats = 1 if row_weights is None else row_weights
        is_event, repeated = np.repeat(events, repeats), np.repeat(risks, repeats)
        theirs = {
            "auc": metrics.roc_auc_score(events, risks, **weighted),
            "log_loss": metrics.log_loss(events, risks, **weighted),
            "brier": metrics.brier_score_loss(events, risks, **weighted),
            "ks": ks_2samp(repeated[is_event], repeated[~is_event], method="asymp").statistic,
            "recall": metrics.recall_score(events, flagged, **weighted),
            "specificity": metrics.recall_score(~events, ~flagged, **weighted),
            "precision": metrics.precision_score(events, flagged, **weighted),
            "npv": metrics.precision_score(~events, ~flagged, **weighted),
        }
        ours = model.evaluate(*case.test, row_weights)["metrics"]
        differences += [abs((ours[name] or 0) - value) for name, value in theirs.items()]
    return {"metric_difference": max(differences)}


def cross_validation(case: Case) -> Figures:
    """With the first seed alone, since it takes five fits."""
    if case.seed != 0:
        return {}
    folded = case.classifier().cross_validate(*case.train)["recommended"]["metrics"]["auc"]["mean"]
    return {"folded_auc": folded, "folded_excess": folded - case.auc(case.plain[0])}


TRIALS: dict[str, Callable[[Case], Figures]] = {
    trial.__name__: trial
    for trial in (ranking, monotone, recall, weights, agreement, cross_validation)
}
