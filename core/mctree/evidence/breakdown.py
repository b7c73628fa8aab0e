"""A tree's figures within each value or range of one column, with its selection rates."""

import math
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from mctree.evidence.landing import Landed
from mctree.messages import counted
from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.quality.figures import Metrics, describe_sample
from mctree.model.quality.intervals import rates_by
from mctree.model.quality.sample import Sample
from mctree.model.quality.scoring import Scorer
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature, Schema

MAX_CATEGORIES = 50  # rarer ones are taken together
SMALLEST_GROUP = 10  # the figures of fewer rows would tell of single people
_NUMBERS_SHOWN_SINGLY = 6
_QUARTILES = (0.25, 0.5, 0.75)
_A_MONTH_S = 30 * wording.SECONDS_A_DAY
_MOST_PLACES = 20
_ROWS_OF_A_REFERENCE = 20
_CELLS_RESAMPLED = 10_000  # groups times classes times leaves; a few seconds' work


class Breakdown(NamedTuple):
    """A column of the evaluated rows, coded as in `Rows`."""

    feature: Feature
    values: Floats
    unseen: tuple[Label, ...] = ()


class SelectionRate(TypedDict):
    """The share of a group that gets one label, and its `ratio` to the highest group's."""

    rate: float
    interval: list[float]
    ratio: float | None


class Group(TypedDict):
    """`ratio` is `positive_rate` over the highest; `negative_ratio` is the same for the rest.

    The `pooled` group takes in the small ones. If it is small too, it has no figures.
    """

    value: Label | None
    pooled: bool
    n: int
    selection: dict[str, SelectionRate] | None  # by class
    positive_rate: float | None
    positive_rate_interval: list[float] | None
    ratio: float | None
    negative_ratio: float | None
    metrics: Metrics | None


def groups(landed: Landed, scorer: Scorer, schema: Schema, by: Breakdown) -> list[Group]:
    values, place_of_row = _sorted_into_groups(by)
    sizes = np.bincount(place_of_row, minlength=len(values))
    people = landed.rows.groups
    # A site or a ward may stand for a person there, and then there are few in all.
    fewest_people = 0 if people is None else min(SMALLEST_GROUP, len(np.unique(people)) / 2)

    def is_large(members: Mask) -> bool:
        n_people = 0 if people is None else len(np.unique(people[members]))
        return bool(members.sum() >= SMALLEST_GROUP and n_people >= fewest_people)

    n_named = MAX_CATEGORIES - (np.count_nonzero(sizes) > MAX_CATEGORIES)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:n_named]).tolist()
    named = [place for place in largest if is_large(place_of_row == place)]
    n_cells = (len(named) + 1) * scorer.rates.size
    intervals: Literal["all", "rates"] = "all" if n_cells <= _CELLS_RESAMPLED else "rates"

    def described(value: Label | None, members: Mask, *, pooled: bool) -> Group:
        group = _blank(value, int(members.sum()), pooled=pooled)
        if is_large(members):
            own = landed.take(members)
            _add_selection(group, own.everyone(scorer), scorer, schema)
            if is_large(members & landed.has_outcome) and (scored := own.scored(scorer)):
                group["metrics"] = describe_sample(scored, scorer, schema, intervals)
        return group

    found = [described(values[place], place_of_row == place, pooled=False) for place in named]
    if n_others := np.count_nonzero(sizes) - len(named):
        others = f"({counted(int(n_others), 'other value')})"
        found.append(described(others, ~np.isin(place_of_row, named), pooled=True))
    _add_ratios(found)
    return found


def _blank(value: Label | None, n_rows: int, *, pooled: bool) -> Group:
    return {
        "value": value,
        "pooled": pooled,
        "n": n_rows,
        "selection": None,
        "positive_rate": None,
        "positive_rate_interval": None,
        "ratio": None,
        "negative_ratio": None,
        "metrics": None,
    }


def _add_selection(group: Group, sample: Sample, scorer: Scorer, schema: Schema) -> None:
    selection = group["selection"] = dict[str, SelectionRate]()
    for index in range(schema.outcome.n_labels - scorer.has_unknown_class):
        labelled = scorer.labels[sample.leaf] == index
        rates = rates_by(sample, np.zeros_like(sample.leaf), 1, labelled)
        rate, interval = float(rates.rate[0]), [float(rates.low[0]), float(rates.high[0])]
        key = label_key(classes_of(schema).labels[index])
        selection[key] = {"rate": rate, "interval": interval, "ratio": None}
        if index == scorer.positive:
            group["positive_rate"], group["positive_rate_interval"] = rate, interval


def _add_ratios(found: list[Group]) -> None:
    """A handful of rows can show any rate, and a pool is no group: neither measures the others."""
    rated = [(group, selection) for group in found if (selection := group["selection"])]
    firm = [(g, s) for g, s in rated if g["n"] >= _ROWS_OF_A_REFERENCE and not g["pooled"]] or rated
    events = [rate for group, _ in firm if (rate := group["positive_rate"]) is not None]
    for group, selection in rated:
        for key, own in selection.items():
            own["ratio"] = _ratio(own["rate"], max(other[key]["rate"] for _, other in firm))
        if (rate := group["positive_rate"]) is not None:
            group["ratio"] = _ratio(rate, max(events))
            group["negative_ratio"] = _ratio(1 - rate, 1 - min(events))


def _ratio(rate: float, highest: float) -> float | None:
    return rate / highest if highest > 0 else None


def _sorted_into_groups(by: Breakdown) -> tuple[list[Label | None], Indexes]:
    """Each group's value, with None for the gaps last, and each row's group."""
    is_present = ~np.isnan(by.values)
    present = by.values[is_present]
    if by.feature.kind == "categorical":
        values, places = [*by.feature.categories, *by.unseen], present
    else:
        values, places = _by_range(by.feature, present)
    place_of_row = np.full(len(by.values), len(values), np.int32)
    place_of_row[is_present] = places
    return [*values, None], place_of_row


def _by_range(feature: Feature, present: Floats) -> tuple[list[Label], Any]:
    distinct = np.unique(present)
    if len(distinct) <= _NUMBERS_SHOWN_SINGLY:
        values = [wording.ordered_value(feature, value) for value in distinct.tolist()]
        return [*values], np.searchsorted(distinct, present)
    quartiles = np.quantile(present, _QUARTILES, method="higher")
    # Where the least value fills a quarter, as zero often does, it gets a range of its own.
    exact = np.maximum(quartiles, distinct[1])
    spread = float(np.ptp(np.quantile(distinct, _QUARTILES)))
    cuts = sorted({_rounded_cut(feature, cut, distinct[0], spread) for cut in exact.tolist()})
    ranges = pairwise([-np.inf, *cuts, np.inf])
    words = [Condition(0, feature, low, high).phrase() for low, high in ranges]
    return [*words], np.searchsorted(cuts, present, side="right")


def _rounded_cut(feature: Feature, cut: float, least: float, spread: float) -> float:
    """A quartile is one person's value. This is a round one near it, and above the `least`."""
    unit = wording.SECONDS_A_DAY if feature.kind == "date" and spread > _A_MONTH_S else 1
    places = 1 - math.floor(math.log10(spread / unit))
    while (rounded := round(cut / unit, places) * unit) <= least and places < _MOST_PLACES:
        places += 1
    return float(rounded)
