"""Signs that a job's figures will be too good to be true."""

from itertools import pairwise

import numpy as np

from mctree.errors import Notice
from mctree.messages import notice, quote
from mctree.model.arrays import Floats, Indexes
from mctree.model.schema import Problem

_ENOUGH_ROWS = 20
_SAMPLE_ROWS = 20_000
_ERRORS_LEFT = 0.02  # of those that always answering the commonest class makes


def giveaway_columns(problem: Problem) -> list[Notice]:
    train, target = problem.train, problem.schema.target
    assert train.labels is not None
    if len(train) < _ENOUGH_ROWS:
        return []
    rows = np.random.default_rng(0).permutation(len(train))[:_SAMPLE_ROWS]
    labels = train.labels[rows]
    allowed = _ERRORS_LEFT * (len(labels) - np.bincount(labels).max())
    warnings = []
    for feature, values in zip(problem.schema.features, train.values, strict=True):
        sample = values[rows]
        parts = sample if feature.kind == "categorical" else _class_bands(sample, labels)
        _, parts = np.unique(parts, return_inverse=True)
        if allowed and parts.max() < len(rows) / 5 and _errors(parts, labels) <= allowed:
            message = (
                f"Column {quote(feature.name)} alone all but decides {quote(target)}. If it is "
                "known only after the outcome, name it in ignore."
            )
            warnings.append(notice("gives_target_away", message, feature.name))
    return warnings


def _class_bands(values: Floats, labels: Indexes) -> Floats:
    """Cut the values where one class gives way to the next. Gaps are a band of their own."""
    present = ~np.isnan(values)
    by_class = [np.sort(values[present & (labels == c)]) for c in np.unique(labels[present])]
    by_class.sort(key=lambda members: members[len(members) // 2])
    cuts = []
    for lower, upper in pairwise(by_class):
        misplaced = np.searchsorted(upper, upper) - np.searchsorted(lower, upper)
        cuts.append(upper[misplaced.argmin()])
    return np.where(present, np.searchsorted(np.sort(cuts), values, side="right"), np.nan)


def _errors(parts: Indexes, labels: Indexes) -> int:
    """The errors of giving each part its commonest class."""
    counts = np.zeros((parts.max() + 1, labels.max() + 1), dtype=np.int32)
    np.add.at(counts, (parts, labels), 1)
    return int(len(labels) - counts.max(axis=1).sum())
