"""Leaves in order of risk: the risk table, and the ROC, calibration and decision curves."""

import math

import numpy as np

from mctree.model.arrays import Floats, Indexes
from mctree.model.outcomes.classes.formulas import roc_points
from mctree.model.quality.intervals import rates_by
from mctree.model.quality.net_benefit import net_benefit
from mctree.model.quality.sample import Sample, defined, share, sum_by
from mctree.model.quality.shapes import CalibrationPoint, Curves, RiskFigures, RiskRow, RocPoint

_CALIBRATION_BINS = 10


def risk_table(
    leaf_ids: list[int], risks: Floats, positive: int, train: Sample | None, test: Sample | None
) -> list[RiskRow]:
    on_train, on_test = (_by_leaf(s, risks, positive) if s else {} for s in (train, test))
    return [
        {
            "leaf_id": leaf_ids[leaf],
            "probability": float(risks[leaf]),
            "train": on_train.get(leaf),
            "test": on_test.get(leaf),
        }
        for leaf in np.argsort(-risks, kind="stable").tolist()
    ]


def curves(sample: Sample, risks: Floats, positive: int) -> Curves:
    nothing: RocPoint = {"threshold": None, "recall": 0.0, "specificity": 1.0}
    points = list(_cut_offs(sample, risks, positive).values())
    has_one_class = math.isnan(points[0]["recall"] + points[0]["specificity"])
    table = sample.table() / sample.weight.sum()
    events, others = table[positive], table.sum(axis=0) - table[positive]
    return {
        "roc": [] if has_one_class else [nothing, *points],
        "calibration": _calibration(sample, risks, positive),
        "net_benefit": net_benefit(
            risks, lambda least: (events @ (risks >= least), others @ (risks >= least))
        ),
    }


def _cut_offs(sample: Sample, risks: Floats, positive: int) -> dict[float, RocPoint]:
    """By the least risk that is flagged, highest first. A rate of no rows is NaN."""
    table = sample.table()
    events = table[positive]
    found, alarms = roc_points(events, table.sum(axis=0) - events, risks)
    recalls, specificities = (rate[1:].tolist() for rate in (found, 1 - alarms))
    descending = np.sort(risks)[::-1].tolist()
    return {
        risk: {"threshold": risk, "recall": recall, "specificity": specificity}
        for risk, recall, specificity in zip(descending, recalls, specificities, strict=True)
    }


def _by_leaf(sample: Sample, risks: Floats, positive: int) -> dict[int, RiskFigures]:
    """Of the leaves that have rows."""
    counts, cut_offs = sample.counts(), _cut_offs(sample, risks, positive)
    rates = rates_by(sample, sample.leaf, sample.n_leaves, sample.actual == positive)
    table, is_safer = sample.table(), risks[:, None] > risks
    below = is_safer @ table.sum(axis=0)
    rates_below = share(is_safer @ table[positive], below, math.nan)
    return {
        leaf: {
            "n": n_rows,
            "events": int(counts[positive, leaf]),
            "rate": rates.value(leaf),
            "low": float(rates.low[leaf]) if rates.n[leaf] else None,
            "high": float(rates.high[leaf]) if rates.n[leaf] else None,
            "recall": defined(cut_offs[risks[leaf]]["recall"]),
            "specificity": defined(cut_offs[risks[leaf]]["specificity"]),
            "share_below": float(below[leaf] / table.sum()),
            "rate_below": defined(rates_below[leaf]),
        }
        for leaf, n_rows in enumerate(counts.sum(axis=0).tolist())
        if n_rows
    }


def _calibration(sample: Sample, risks: Floats, positive: int) -> list[CalibrationPoint]:
    """A point for each risk, safest first. If they are too many, like ones share a point."""
    levels, level_of = np.unique(risks, return_inverse=True)
    level = level_of[sample.leaf]
    key = _pooled(levels, sum_by(level, sample.weight, len(levels)))[level]
    n_keys = _CALIBRATION_BINS
    weights = sum_by(key, sample.weight, n_keys)
    expected = share(sum_by(key, sample.weight * risks[sample.leaf], n_keys), weights)
    observed = rates_by(sample, key, n_keys, sample.actual == positive)
    return [
        {
            "n": int(n_rows),
            "expected": float(expected[index]),
            "observed": float(observed.rate[index]),
            "low": float(observed.low[index]),
            "high": float(observed.high[index]),
        }
        for index, n_rows in enumerate(sum_by(key, sample.rows, n_keys))
        if weights[index]
    ]


def _pooled(risks: Floats, weights: Floats) -> Indexes:
    """A bin for each of the rising risks. Neighbours are joined by Ward's rule until few are left.

    Bins of equal rows would hide the few risky leaves of a rare event among the safe ones.
    """
    starts = np.arange(len(risks))
    places = np.arcsin(np.sqrt(risks))  # on this scale, chance moves every rate alike
    while len(starts) > _CALIBRATION_BINS:
        sizes = np.add.reduceat(weights, starts)
        means = share(np.add.reduceat(weights * places, starts), sizes)
        losses = share(sizes[:-1] * sizes[1:], sizes[:-1] + sizes[1:]) * np.diff(means) ** 2
        starts = np.delete(starts, losses.argmin() + 1)
    return np.searchsorted(starts, np.arange(len(risks)), side="right") - 1
