"""Columns as small bin numbers, which rank tests quickly. Exact values then settle each test."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.learner.kernels.arrays import (
    COLUMN,
    GAP_BIN,
    STATISTICS,
    UNSEEN_BIN,
    Floats,
    Records,
    Table,
)
from mctree.learner.tuning import BINS
from mctree.model.schema import Feature, Rows, Schema

Bins = NDArray[np.uint8]

_RARE_BIN = 254  # shared by the categories that have no bin of their own


class _Column(NamedTuple):
    bins: Bins
    low: Floats  # [bin]
    high: Floats
    bin_of_category: Bins
    log2_tests: float


@dataclass(frozen=True)
class Binned:
    table: Table
    bin_of_category: Sequence[Bins]  # [feature][category]
    log2_tests: float  # of the number of tests that tell training rows apart


def bin_training_rows(schema: Schema, rows: Rows, pool: Executor) -> Binned:
    values = _as_kernel_values(rows)
    binned = list(pool.map(_bin_column, schema.features, values))
    columns = np.zeros(len(binned), COLUMN)
    columns["is_categorical"] = [feature.kind == "categorical" for feature in schema.features]
    columns["is_date"] = [feature.kind == "date" for feature in schema.features]
    columns["cost"] = [feature.cost for feature in schema.features]
    columns["n_bins"] = [len(column.low) for column in binned]
    columns["first_bin"] = np.cumsum(columns["n_bins"]) - columns["n_bins"]
    by_feature = np.array([column.bins for column in binned], np.uint8).reshape(values.shape)
    table = Table(
        values,
        np.ascontiguousarray(by_feature.T),
        real_statistics(labels_of(rows), 1.0),
        np.empty((0, 2)),
        _mass_step(len(rows)),
        len(rows).bit_length(),
        columns,
        np.concatenate([np.empty(0), *(column.low for column in binned)]),
        np.concatenate([np.empty(0), *(column.high for column in binned)]),
    )
    log2_tests = np.logaddexp2.reduce([-np.inf, *(column.log2_tests for column in binned)])
    return Binned(table, [c.bin_of_category for c in binned], max(float(log2_tests), 0.0))


def bin_test_rows(binned: Binned, rows: Rows) -> Table:
    """Enough to route the rows: numbers are compared exactly, so only categories get bins."""
    values = _as_kernel_values(rows)
    bins = np.zeros(values.shape[::-1], np.uint8)
    for feature in np.flatnonzero(binned.table.columns["is_categorical"]).tolist():
        bins[:, feature] = _look_up(binned.bin_of_category[feature], values[feature])
    return binned.table._replace(
        values=values, bins=bins, statistics=real_statistics(labels_of(rows), 1.0)
    )


def labels_of(rows: Rows) -> NDArray[np.int32]:
    if rows.labels is None:
        raise ValueError("The learner needs labelled rows.")
    return rows.labels


def _as_kernel_values(rows: Rows) -> Floats:
    # Any other layout, even a read-only one, would have every kernel compiled again.
    return np.require(rows.values, np.float64, ["C", "W", "A", "E"])


def real_statistics(labels: NDArray[np.int32], masses: Floats | float) -> Records:
    statistics = np.zeros(len(labels), STATISTICS)
    statistics["first"], statistics["first_mass"] = labels, masses
    return statistics


def _mass_step(n_rows: int) -> float:
    """As fine as lets all the mass fit in a float, and in a histogram's cell beside the count."""
    bits = n_rows.bit_length()
    return 2.0 ** -min(51 - bits, 62 - 2 * bits)


def _bin_column(feature: Feature, values: Floats) -> _Column:
    is_gap = np.isnan(values)
    if feature.kind == "categorical":
        return _bin_categories(len(feature.categories), values, is_gap)
    distinct, counts = np.unique(values[~is_gap], return_counts=True)
    starts = _bin_starts(counts)
    bins = np.searchsorted(distinct[starts], values, side="right").astype(np.uint8)
    bins[is_gap] = GAP_BIN
    low = np.concatenate([[np.nan], distinct[starts]])
    high = np.concatenate([[np.nan], distinct[np.roll(starts, -1) - 1]])
    n_thresholds = len(distinct) - 1
    n_tests = 2 * n_thresholds + 1 if is_gap.any() else n_thresholds
    return _Column(bins, low, high, np.empty(0, np.uint8), _log2(n_tests))


def _bin_starts(counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """The first distinct value of each bin. Values that aren't heavy are parted at quantiles."""
    if len(counts) <= BINS.exact_values:
        return np.arange(len(counts))
    n_rows = int(counts.sum())
    heavy = counts > n_rows * BINS.heavy_share
    light = np.where(heavy, 0, counts)
    n_quantiles = BINS.n_quantiles * (2 if n_rows >= BINS.many_rows else 1)
    quantile = (np.cumsum(light) - light) * n_quantiles // light.sum()
    is_boundary = (quantile[1:] != quantile[:-1]) | heavy[1:] | heavy[:-1]
    return np.flatnonzero(np.concatenate([[True], is_boundary]))


def _bin_categories(n_categories: int, values: Floats, is_gap: NDArray[np.bool_]) -> _Column:
    counts = np.bincount(values[~is_gap].astype(np.intp), minlength=n_categories)
    place = np.argsort(np.argsort(-counts, kind="stable"))
    bin_of_category = np.where(counts > 0, np.minimum(place + 1, _RARE_BIN), UNSEEN_BIN)
    n_present = int(np.count_nonzero(counts))
    no_bounds = np.full(min(n_present, _RARE_BIN) + 1, np.nan)
    n_subsets = 2 ** max(int(n_present + is_gap.any()) - 1, 0) - 1
    lookup = bin_of_category.astype(np.uint8)
    return _Column(_look_up(lookup, values), no_bounds, no_bounds, lookup, _log2(n_subsets))


def _look_up(bin_of_category: Bins, values: Floats) -> Bins:
    n_known = len(bin_of_category)
    extended = np.concatenate([bin_of_category, np.array([UNSEEN_BIN, GAP_BIN], np.uint8)])
    return extended[np.nan_to_num(np.minimum(values, n_known), nan=n_known + 1).astype(np.intp)]


def _log2(count: int) -> float:
    return math.log2(count) if count > 0 else -math.inf
