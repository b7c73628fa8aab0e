"""A tree's figures, all derived from a confusion matrix, and their 95% intervals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctree.model.rates import by_class
from mctree.model.schema import Schema, label_key

Floats = NDArray[np.float64]
Indexes = NDArray[np.integer[Any]]

_DRAWS = 2000
# More groups than this are pooled at random. Pools are as independent as groups, and far fewer.
_MAX_GROUPS = 1000
# Half a right and half a wrong prediction: for accuracy, this gives the Jeffreys interval.
_PRIOR = 0.5


def describe_confusion(confusion: Indexes, schema: Schema) -> dict[str, Any]:
    """The figures of `confusion[actual, predicted]`. A rate of no rows is 0."""
    right, actual, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    keys = [label_key(label) for label in schema.classes]
    return {
        "error_cost": None,
        **{name: float(value) for name, value in _point_scores(confusion, schema).items()},
        "n": int(actual.sum()),
        "confusion": {
            key: by_class(schema, row) for key, row in zip(keys, confusion.tolist(), strict=True)
        },
        "per_class": {
            key: {
                "precision": float(right[index] / max(predicted[index], 1)),
                "recall": float(right[index] / max(actual[index], 1)),
                "n": int(actual[index]),
            }
            for index, key in enumerate(keys)
        },
    }


def row_intervals(confusion: Indexes, schema: Schema) -> dict[str, list[float]]:
    """Intervals for independent rows."""
    actual, predicted = np.nonzero(confusion)
    cells = _tallies(np.arange(len(actual)), actual, predicted, schema)
    return _intervals(confusion, cells, confusion[actual, predicted], 1.0, schema)


def group_intervals(
    actual: Indexes, predicted: Indexes, groups: Indexes, schema: Schema
) -> dict[str, list[float]]:
    """Intervals that resample whole groups, because one person's rows are not independent."""
    numbers = np.unique(groups, return_inverse=True)[1]
    n_groups = int(numbers.max()) + 1
    pools = np.random.default_rng(0).permutation(n_groups) % _MAX_GROUPS
    units = _tallies(pools[numbers], actual, predicted, schema)
    confusion = count_pairs(actual, predicted, len(schema.classes), len(schema.classes))
    return _intervals(confusion, units, np.ones(len(units)), len(groups) / n_groups, schema)


def count_pairs(first: Indexes, second: Indexes, n_first: int, n_second: int) -> NDArray[np.intp]:
    pairs = first.astype(np.intp) * n_second + second
    return np.bincount(pairs, minlength=n_first * n_second).reshape(n_first, n_second)


def _tallies(unit: Indexes, actual: Indexes, predicted: Indexes, schema: Schema) -> Floats:
    """[unit, (right, actual, predicted, cost), class]: additive, and enough for every metric."""
    tallies = np.zeros((int(unit.max()) + 1, 4, len(schema.classes)))
    np.add.at(tallies[:, 0], (unit, actual), (actual == predicted).astype(np.float64))
    np.add.at(tallies[:, 1], (unit, actual), 1.0)
    np.add.at(tallies[:, 2], (unit, predicted), 1.0)
    if schema.error_costs is not None:
        np.add.at(tallies[:, 3], (unit, actual), np.array(schema.error_costs)[actual, predicted])
    return tallies


def _tally_confusion(confusion: Indexes | Floats, schema: Schema) -> Floats:
    costs = (confusion * np.array(schema.error_costs or 0.0)).sum(axis=1)
    return np.array([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0), costs])


def _point_scores(confusion: Indexes, schema: Schema) -> dict[str, Floats]:
    return _scores(_tally_confusion(confusion, schema), confusion, schema)


def _scores(tallies: Floats, observed: Indexes, schema: Schema) -> dict[str, Floats]:
    """Metrics of `tallies[..., 4, class]`, averaged over the classes that `observed` holds."""
    right, actual, predicted, cost = np.moveaxis(tallies, -2, 0)
    has_rows = observed.any(axis=1)
    occurs = has_rows | observed.any(axis=0)
    n_rows = actual.sum(axis=-1)
    scores = {
        "accuracy": right.sum(axis=-1) / n_rows,
        "f1_macro": (2 * right[..., occurs] / (actual + predicted)[..., occurs]).mean(axis=-1),
        "balanced_accuracy": (right[..., has_rows] / actual[..., has_rows]).mean(axis=-1),
    }
    if schema.error_costs is not None:
        scores["error_cost"] = cost.sum(axis=-1) / n_rows
    return scores


def _prior_units(confusion: Indexes, schema: Schema) -> Floats:
    """For each class with rows, one right prediction and one spread over the wrong labels."""
    identity = np.eye(len(confusion))
    wrong = (1 - identity) / max(len(confusion) - 1, 1)
    return np.array(
        [
            _tally_confusion(np.outer(identity[actual], labels[actual]), schema)
            for actual in np.flatnonzero(confusion.any(axis=1))
            for labels in (identity, wrong)
        ]
    )


def _intervals(
    confusion: Indexes, units: Floats, copies: Indexes | Floats, unit_rows: float, schema: Schema
) -> dict[str, list[float]]:
    """A seeded Bayesian bootstrap. Its prior keeps ten right out of ten from reading as certain."""
    prior = _prior_units(confusion, schema) * unit_rows
    shapes = np.concatenate([copies, np.full(len(prior), 2 * _PRIOR / len(prior))])
    weights = np.random.default_rng(0).standard_gamma(shapes, size=(_DRAWS, len(shapes)))
    draws = _scores(np.tensordot(weights, np.concatenate([units, prior]), 1), confusion, schema)
    intervals = {}
    for name, point in _point_scores(confusion, schema).items():
        low, high = np.quantile(draws[name], [0.025, 0.975])
        intervals[name] = [float(min(low, point)), float(max(high, point))]
    return intervals
