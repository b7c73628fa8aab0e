"""For each kind of outcome, what the contract is checked against. None of it is mctree's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import kl_div
from sklearn import metrics

from mctree import MCTreeClassifier, MCTreeRegressor, MCTreeSurvival
from tests.outcomes import naive_times


class Kind(NamedTuple):
    estimator: Callable
    exact: dict  # the parameters with which a search minimises `loss`
    level: Callable  # (model, X): the number that a direction is about
    metrics: Callable  # (model, X, y, weights)
    loss: Callable  # (y, exposure, rows) of a leaf with these rows
    draw: Callable  # (rng, n): outcomes that depend on nothing
    draw_long_tailed: Callable


def _class_metrics(model, X, y, weights):
    labels, risks = model.predict(X), model.predict_proba(X)[:, 1]
    return {
        "accuracy": metrics.accuracy_score(y, labels, sample_weight=weights),
        "f1_macro": metrics.f1_score(y, labels, average="macro", sample_weight=weights),
        "log_loss": metrics.log_loss(y, risks, sample_weight=weights),
    }


def _number_metrics(model, X, y, weights):
    means = model.predict(X)
    return {
        "r2": metrics.r2_score(y, means, sample_weight=weights),
        "rmse": metrics.root_mean_squared_error(y, means, sample_weight=weights),
        "mae": metrics.mean_absolute_error(y, means, sample_weight=weights),
    }


def _count_metrics(model, X, y, weights):
    rates, years = model.predict(X), X["years"].to_numpy()
    weights = np.ones(len(y)) if weights is None else weights
    exposed = weights * years
    return {
        "d2": metrics.d2_tweedie_score(y / years, rates, sample_weight=exposed, power=1),
        "deviance": metrics.mean_poisson_deviance(y / years, rates, sample_weight=exposed),
        "actual_over_expected": (weights @ y) / (exposed @ rates),
    }


def _deviance(y, exposure, rows):
    """At the leaf's rate, which has one event more, at the overall rate."""
    rate = (y[rows].sum() + 1) / (exposure[rows].sum() + exposure.sum() / y.sum())
    return 2 * kl_div(y[rows], rate * exposure[rows]).sum()


def _time_metrics(model, X, y, weights):
    rows = y["months"], y["status"], np.ones(len(y)) if weights is None else weights
    risks = 1 - np.array([at(model.horizon) for at in model.predict_survival_function(X)])
    return {
        "concordance": naive_times.concordance(*rows, model.predict(X)),
        "brier": naive_times.brier(*rows, risks, model.horizon),
    }


def _time_deviance(y, _, rows):
    """That of the events, where a row's exposure is the pooled hazard up to its time."""
    exposure = naive_times.cumulative_hazard(y["months"], y["status"])
    return _deviance(y["status"].astype(float), exposure, rows)


def followed(times, events):
    return np.rec.fromarrays([np.asarray(events, dtype=bool), times], names="status,months")


def _value(model, X):
    return model.predict(X)


KINDS = {
    "class": Kind(
        MCTreeClassifier,
        {"objective": "accuracy"},
        lambda model, X: model.predict_proba(X)[:, 1],
        _class_metrics,
        lambda y, _, rows: min(np.bincount(y[rows], minlength=2)),
        lambda rng, n: rng.integers(0, 2, n),
        lambda rng, n: (rng.permutation(n) < n // 5).astype(int),
    ),
    "number": Kind(
        MCTreeRegressor,
        {},
        _value,
        _number_metrics,
        lambda y, _, rows: y[rows].var() * len(y[rows]),
        lambda rng, n: rng.normal(1e6, 10, n),
        lambda rng, n: rng.lognormal(0, 2.5, n),
    ),
    "count": Kind(
        MCTreeRegressor,
        {},
        _value,
        _count_metrics,
        _deviance,
        lambda rng, n: rng.poisson(2, n),
        lambda rng, n: np.floor(rng.lognormal(1, 2.5, n)),
    ),
    "time": Kind(
        MCTreeSurvival,
        {"horizon": 2},
        _value,
        _time_metrics,
        _time_deviance,
        lambda rng, n: followed(rng.integers(0, 8, n), rng.random(n) < 0.7),
        lambda rng, n: followed(rng.lognormal(1, 2.5, n), rng.random(n) < 0.5),
    ),
}


def estimator(kind, example, **parameters):
    """Unfitted, with the example's job options."""
    in_y = ("target", "event_column", "event_value")
    options = {name: value for name, value in example.options.items() if name not in in_y}
    return KINDS[kind].estimator(**options | parameters)


def split_target(example):
    X = example.frame.copy()
    y = X.pop(example.target)
    return X, followed(y, X.pop("status") == 2) if "status" in X else y
