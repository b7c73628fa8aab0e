"""A tree's figures within each value or range of one column, with its selection rates."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from mctree.model.arrays import Floats, Indexes
from mctree.model.evaluate.figures import Metrics, describe_sample
from mctree.model.evaluate.intervals import rates_by
from mctree.model.evaluate.sample import Sample
from mctree.model.evaluate.scoring import Scorer
from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition
from mctree.model.schema import Feature, Label, Rows, Schema
from mctree.model.tree import Tree

MAX_CATEGORIES = 50  # rarer ones are taken together
_NUMBERS_SHOWN_SINGLY = 6
_QUARTILES = (0.25, 0.5, 0.75)
_ROWS_OF_A_REFERENCE = 20
_CELLS_RESAMPLED = 10_000  # groups times classes times leaves; a few seconds' work


class Breakdown(NamedTuple):
    """A column of the evaluated rows, coded as in `Rows`."""

    feature: Feature
    values: Floats
    unseen: tuple[Label, ...] = ()


class Group(TypedDict):
    """`ratio` is `positive_rate` over the highest; `negative_ratio` is the same for the rest."""

    value: Label | None
    n: int
    positive_rate: float | None
    positive_rate_interval: list[float] | None
    ratio: float | None
    negative_ratio: float | None
    metrics: Metrics | None


def groups(tree: Tree, schema: Schema, rows: Rows, by: Breakdown) -> list[Group]:
    scorer = Scorer.of(tree, schema)
    values, place_of_row = _sorted_into_groups(by)
    found = []
    n_cells = len(np.unique(place_of_row)) * len(schema.classes) * tree.n_leaves
    intervals: Literal["all", "rates"] = "all" if n_cells <= _CELLS_RESAMPLED else "rates"
    for place, value in enumerate(values):
        members = rows.take(place_of_row == place)
        if len(members):
            sample = Sample.routed(tree, members)
            metrics = None
            if rows.labels is not None:
                metrics = describe_sample(sample, scorer, schema, intervals)
            found.append(_group(value, sample, scorer, metrics))
    _add_ratios(found)
    return found


def _group(value: Label | None, sample: Sample, scorer: Scorer, metrics: Metrics | None) -> Group:
    rate = interval = None
    if scorer.positive is not None:
        flagged = scorer.labels[sample.leaf] == scorer.positive
        rates = rates_by(sample, np.zeros_like(sample.leaf), 1, flagged)
        rate, interval = float(rates.rate[0]), rates.interval(0)
    return {
        "value": value,
        "n": sample.n_rows,
        "positive_rate": rate,
        "positive_rate_interval": interval,
        "ratio": None,
        "negative_ratio": None,
        "metrics": metrics,
    }


def _add_ratios(found: list[Group]) -> None:
    """A handful of rows can show any rate, so they are no measure for the other groups."""
    rated = [(group, rate) for group in found if (rate := group["positive_rate"]) is not None]
    firm = [rate for group, rate in rated if group["n"] >= _ROWS_OF_A_REFERENCE]
    references = firm or [rate for _, rate in rated]
    for group, rate in rated:
        if max(references) > 0:
            group["ratio"] = rate / max(references)
        if min(references) < 1:
            group["negative_ratio"] = (1 - rate) / (1 - min(references))


def _sorted_into_groups(by: Breakdown) -> tuple[list[Label | None], Indexes]:
    """Each group's value, with None for the gaps last, and each row's group."""
    is_present = ~np.isnan(by.values)
    sort = _by_category if by.feature.kind == "categorical" else _by_range
    values, places = sort(by, by.values[is_present])
    place_of_row = np.full(len(by.values), len(values))
    place_of_row[is_present] = places
    return [*values, None], place_of_row


def _by_category(by: Breakdown, present: Floats) -> tuple[list[Label], Indexes]:
    names, codes = (*by.feature.categories, *by.unseen), present.astype(np.intp)
    sizes = np.bincount(codes, minlength=len(names))
    kept = np.flatnonzero(sizes)
    n_others = len(kept) - (MAX_CATEGORIES - 1)
    if len(kept) > MAX_CATEGORIES:
        kept = np.sort(np.argsort(-sizes, kind="stable")[: MAX_CATEGORIES - 1])
    place_of_code = np.full(len(names), len(kept))
    place_of_code[kept] = np.arange(len(kept))
    return [*(names[code] for code in kept), f"({n_others:,} other values)"], place_of_code[codes]


def _by_range(by: Breakdown, present: Floats) -> tuple[list[Label], Indexes]:
    distinct = np.unique(present)
    if len(distinct) <= _NUMBERS_SHOWN_SINGLY:
        values = [wording.ordered_value(by.feature, value) for value in distinct.tolist()]
        return [*values], np.searchsorted(distinct, present)
    quartiles = np.quantile(present, _QUARTILES, method="higher")
    # Where the least value fills a quarter, as zero often does, it gets a range of its own.
    cuts = np.unique(np.maximum(quartiles, distinct[1]))
    ranges = pairwise([-np.inf, *cuts.tolist(), np.inf])
    words = [Condition(0, by.feature, low, high).phrase() for low, high in ranges]
    return [*words], np.searchsorted(cuts, present, side="right")
