"""Signs that a job's figures will be too good to be true."""

from itertools import pairwise

import numpy as np

from mctree.errors import Notice
from mctree.messages import notice, quote
from mctree.model.arrays import Floats, Indexes
from mctree.model.schema import Problem

_ENOUGH_ROWS = 20
_SAMPLE_ROWS = 20_000
_ERRORS_LEFT = 0.02  # of those that always answering the commonest class makes, or of variance
_BANDS = 50


def giveaway_columns(problem: Problem) -> list[Notice]:
    train, target = problem.train, problem.schema.target
    assert train.labels is not None
    if len(train) < _ENOUGH_ROWS:
        return []
    rows = np.random.default_rng(0).permutation(len(train))[:_SAMPLE_ROWS]
    labels, ranks = train.labels[rows], None
    if train.target is not None:
        amounts = train.target[rows]
        happened = amounts if train.events is None else train.events[rows]
        labels, ranks = (happened != 0).astype(np.int32), _ranks(amounts)
    fewer = len(labels) - np.bincount(labels).max()
    # A few zeros among measurements are no class, and a column may set them apart by chance.
    allowed = _ERRORS_LEFT * fewer if ranks is None or fewer >= _ENOUGH_ROWS else 0
    warnings = []
    for feature, values in zip(problem.schema.features, train.values, strict=True):
        sample, is_ordered = values[rows], feature.kind != "categorical"
        parts = _parts(_class_bands(sample, labels) if is_ordered else sample)
        decides = allowed and parts is not None and _errors(parts, labels) <= allowed
        if ranks is not None and not decides:
            parts = _parts(_equal_bands(sample) if is_ordered else sample)
            decides = parts is not None and _variance_left(parts, ranks) <= _ERRORS_LEFT
        if decides:
            message = (
                f"Column {quote(feature.name)} alone all but decides {quote(target)}. If it is "
                "known only after the outcome, name it in ignore."
            )
            warnings.append(notice("gives_target_away", message, feature.name))
    return warnings


def _parts(values: Floats) -> Indexes | None:
    """The values, numbered. None if they are so many that they would fit any outcome."""
    parts = np.unique(values, return_inverse=True)[1]
    return parts if parts.max() < len(parts) / 5 else None


def _ranks(values: Floats) -> Floats:
    """From 0 to 1, so that a long tail decides nothing."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / len(values) / 2


def _equal_bands(values: Floats) -> Floats:
    return np.floor(_ranks(values) * min(_BANDS, len(values) // 6))


def _variance_left(parts: Indexes, ranks: Floats) -> float:
    means = np.bincount(parts, ranks) / np.bincount(parts)
    return float(np.var(ranks - means[parts]) / np.var(ranks)) if np.ptp(ranks) else 1.0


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
