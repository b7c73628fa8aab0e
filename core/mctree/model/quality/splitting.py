"""Stratified splits that keep each group's rows together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.model.arrays import Indexes, Mask
from mctree.model.rows import Rows


class _Units(NamedTuple):
    """What a split moves as a whole: a group, or a single row where there are no groups."""

    of_row: Indexes
    sizes: Indexes
    strata: Indexes  # a unit's rarest class, since rare classes are the easiest to split badly


def holdout(
    labels: Indexes, groups: Indexes | None, fraction: float, rng: np.random.Generator
) -> Mask:
    """Mark about `fraction` of each class as held out. Every class keeps a row that is not."""
    if fraction <= 0 or not len(labels):
        return np.zeros(len(labels), dtype=np.bool_)
    units = _units(labels, groups)
    shuffled = rng.permutation(len(units.sizes))
    held = np.zeros(len(units.sizes), dtype=np.bool_)
    owed = 0.0  # rounding is carried from class to class, so that the total is right too
    for stratum in np.unique(units.strata):
        members = shuffled[units.strata[shuffled] == stratum]
        sizes = units.sizes[members]
        share = fraction * sizes.sum()
        midpoints = np.cumsum(sizes) - sizes / 2
        taken = min(int(np.searchsorted(midpoints, share + owed)), len(members) - 1)
        held[members[:taken]] = True
        owed += share - sizes[:taken].sum()
        owed = float(np.clip(owed, -sizes.mean(), sizes.mean()))
    for lost in np.setdiff1d(labels, labels[~held[units.of_row]]):
        held[units.of_row[np.argmax(labels == lost)]] = False
    return held[units.of_row]


def validation_rows(train: Rows, fraction: float, seed: int) -> Mask:
    """Mark the labelled training rows that a `uct` job keeps for its reward."""
    assert train.labels is not None
    return holdout(train.labels, train.groups, fraction, np.random.default_rng([seed, 1]))


def folds(
    labels: Indexes, groups: Indexes | None, k: int, rng: np.random.Generator
) -> NDArray[np.int32]:
    """Give each row a fold from 0 to k - 1. A fold is empty only with fewer than k groups."""
    if not len(labels):
        return np.zeros(0, dtype=np.int32)
    units = _units(labels, groups)
    shuffled = rng.permutation(len(units.sizes))
    # Dealing groups of like size one after another keeps the folds' sizes close.
    order = shuffled[np.lexsort((units.sizes[shuffled], units.strata[shuffled]))]
    fold = np.empty(len(order), dtype=np.int32)
    fold[order] = np.arange(len(order)) % k
    return fold[units.of_row]


def _units(labels: Indexes, groups: Indexes | None) -> _Units:
    if groups is None:
        return _Units(np.arange(len(labels)), np.ones(len(labels), dtype=np.int64), labels)
    _, of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    strata = np.full(len(sizes), len(rarity))
    np.minimum.at(strata, of_row, rarity[labels])
    return _Units(of_row, sizes, strata)
