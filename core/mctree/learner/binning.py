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
    N_BINS,
    STATISTICS,
    UNSEEN_BIN,
    BinnedTable,
    Flags,
    Floats,
    Records,
)
from mctree.learner.kernels.splits.bins import find_bins
from mctree.learner.tuning import BINS
from mctree.messages import refused
from mctree.model.counting import summable_weights
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Problem

Bins = NDArray[np.uint8]

_CATEGORY_BINS = 254


class _Column(NamedTuple):
    bins: Bins
    low: Floats  # [bin]
    high: Floats
    bin_of_category: Bins
    log2_tests: float
    first_pooled_bin: int = N_BINS


@dataclass(frozen=True)
class Binned:
    table: BinnedTable
    bin_of_category: Sequence[Bins]  # [feature][category]
    log2_tests: float  # of the number of tests that tell training rows apart


def bin_training_rows(problem: Problem, pool: Executor) -> Binned:
    schema, rows = problem.schema, problem.train
    values = _as_kernel_values(rows)
    fixed: list[list[frozenset[int]]] = [[] for _ in schema.features]
    for node in problem.start_tree.nodes if problem.start_tree else ():
        if node.test is not None:
            fixed[node.test.feature].append(node.test.categories)
    binned = list(pool.map(_bin_column, schema.features, values, fixed))
    columns = np.zeros(len(binned), COLUMN)
    columns["is_ordered"] = [feature.ordered for feature in schema.features]
    columns["is_categorical"] = [f.kind == "categorical" and not f.ordered for f in schema.features]
    columns["direction"] = [feature.direction for feature in schema.features]
    columns["is_date"] = [feature.kind == "date" for feature in schema.features]
    columns["cost"] = [feature.cost for feature in schema.features]
    columns["n_bins"] = [len(column.low) for column in binned]
    columns["first_pooled_bin"] = [column.first_pooled_bin for column in binned]
    columns["first_bin"] = np.cumsum(columns["n_bins"]) - columns["n_bins"]
    by_feature = np.array([column.bins for column in binned], np.uint8).reshape(values.shape)
    table = BinnedTable(
        values,
        np.ascontiguousarray(by_feature.T),
        _statistics(rows),
        _weights(rows),
        _mass_step(len(rows)),
        len(rows).bit_length(),
        columns,
        np.concatenate([np.empty(0), *(column.low for column in binned)]),
        np.concatenate([np.empty(0), *(column.high for column in binned)]),
    )
    log2_tests = np.logaddexp2.reduce([-np.inf, *(column.log2_tests for column in binned)])
    return Binned(table, [c.bin_of_category for c in binned], max(float(log2_tests), 0.0))


def bin_test_rows(binned: Binned, rows: Rows) -> BinnedTable:
    """Enough to route the rows: numbers are compared exactly, so only categories get bins."""
    values = _as_kernel_values(rows)
    bins = np.zeros(values.shape[::-1], np.uint8)
    columns = binned.table.columns
    for feature in np.flatnonzero(columns["is_categorical"] | columns["is_ordered"]).tolist():
        bins[:, feature] = _look_up(binned.bin_of_category[feature], values[feature])
    return binned.table._replace(
        values=values, bins=bins, statistics=_statistics(rows), weights=_weights(rows)
    )


def labels_of(rows: Rows) -> NDArray[np.int32]:
    if rows.labels is None:
        raise ValueError("The learner needs labelled rows.")
    return rows.labels


def _as_kernel_values(rows: Rows) -> Floats:
    # Any other layout, even a read-only one, would have every kernel compiled again.
    return np.require(rows.values, np.float64, ["C", "W", "A", "E"])


def _statistics(rows: Rows) -> Records:
    statistics = np.zeros(len(rows), STATISTICS)
    statistics["first"], statistics["first_mass"] = labels_of(rows), 1.0
    if rows.weights is not None:
        step = _mass_step(len(rows))
        statistics["first_mass"] = np.rint(rows.weights / step) * step
    return statistics


def _weights(rows: Rows) -> Floats:
    return (
        np.empty((0, 2))
        if rows.weights is None
        else np.column_stack(summable_weights(rows.weights))
    )


def _mass_step(n_rows: int) -> float:
    """As fine as lets all the mass fit in a float, and in a histogram's cell beside the count."""
    bits = n_rows.bit_length()
    return 2.0 ** -min(51 - bits, 62 - 2 * bits)


def _bin_column(feature: Feature, values: Floats, fixed: Sequence[frozenset[int]]) -> _Column:
    is_gap = np.isnan(values)
    if feature.ordered:
        return _bin_levels(len(feature.categories), values, is_gap)
    if feature.kind == "categorical":
        return _bin_categories(feature, values, is_gap, fixed)
    distinct, counts = np.unique(values[~is_gap], return_counts=True)
    starts = _bin_starts(counts)
    low, bins = np.concatenate([[np.nan], distinct[starts]]), np.empty(len(values), np.uint8)
    find_bins(np.pad(low, (0, N_BINS - len(low)), constant_values=np.nan), values, bins)
    high = np.concatenate([[np.nan], distinct[np.roll(starts, -1) - 1]])
    return _Column(bins, low, high, np.empty(0, np.uint8), _log2_cuts(len(distinct), is_gap))


def _bin_levels(n_levels: int, values: Floats, is_gap: Flags) -> _Column:
    """A bin for each level, even one without rows: it has its place in the order all the same."""
    lookup = np.arange(1, n_levels + 1, dtype=np.uint8)
    levels = np.concatenate([[np.nan], np.arange(n_levels)])
    return _Column(_look_up(lookup, values), levels, levels, lookup, _log2_cuts(n_levels, is_gap))


def _log2_cuts(n_values: int, is_gap: Flags) -> float:
    return _log2(2 * n_values - 1 if is_gap.any() else n_values - 1)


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


def _bin_categories(
    feature: Feature, values: Floats, is_gap: Flags, fixed: Sequence[frozenset[int]]
) -> _Column:
    """The commonest have a bin each. The others share one, unless a fixed test parts them."""
    counts = np.bincount(values[~is_gap].astype(np.intp), minlength=len(feature.categories))
    group = np.zeros(len(counts), np.intp)
    for listed in fixed:
        group = np.unique(
            2 * group + np.isin(range(len(counts)), list(listed)), return_inverse=True
        )[1]
    n_own = _CATEGORY_BINS - int(group.max(initial=0)) - 1
    if n_own < 0:
        finding = f"It parts the categories of {feature.name!r} into more than"
        raise refused("start_tree", f"{finding} {_CATEGORY_BINS} sets.")
    place = np.argsort(np.argsort(-counts, kind="stable"))
    is_known = counts > 0
    is_known[list(frozenset().union(*fixed))] = True
    bin_of_category = np.where(place < n_own, place, n_own + group) + 1
    no_bounds = np.full(bin_of_category[is_known].max(initial=0) + 1, np.nan)
    n_subsets = 2 ** max(int(np.count_nonzero(counts) + is_gap.any()) - 1, 0) - 1
    lookup = np.where(is_known, bin_of_category, UNSEEN_BIN).astype(np.uint8)
    bins = _look_up(lookup, values)
    return _Column(bins, no_bounds, no_bounds, lookup, _log2(n_subsets), n_own + 1)


def _look_up(bin_of_category: Bins, values: Floats) -> Bins:
    n_known = len(bin_of_category)
    extended = np.concatenate([bin_of_category, np.array([UNSEEN_BIN, GAP_BIN], np.uint8)])
    return extended[np.nan_to_num(np.minimum(values, n_known), nan=n_known + 1).astype(np.intp)]


def _log2(count: int) -> float:
    return math.log2(count) if count > 0 else -math.inf
