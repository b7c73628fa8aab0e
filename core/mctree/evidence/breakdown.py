"""A tree's figures within each value or range of one column."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mctree.evidence.landing import Landed
from mctree.messages import counted
from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.explain import wording
from mctree.model.explain.conditions import Condition
from mctree.model.outcomes.scorer import SMALLEST_GROUP, IntervalChoice, Scorer
from mctree.model.quality.shapes import Group
from mctree.model.rows import Label
from mctree.model.schema import Feature

MAX_CATEGORIES = 50  # rarer ones are taken together
_NUMBERS_SHOWN_SINGLY = 6
_QUARTILES = (0.25, 0.5, 0.75)
_A_MONTH_S = 30 * wording.SECONDS_A_DAY
_MOST_PLACES = 20
_CELLS_RESAMPLED = 10_000  # groups times classes times leaves; a few seconds' work


class Breakdown(NamedTuple):
    """A column of the evaluated rows, coded as in `Rows`."""

    feature: Feature
    values: Floats
    unseen: tuple[Label, ...] = ()


def groups(landed: Landed, scorer: Scorer, by: Breakdown) -> list[Group]:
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
    n_cells = (len(named) + 1) * scorer.n_labels * scorer.tree.n_leaves
    intervals: IntervalChoice = "all" if n_cells <= _CELLS_RESAMPLED else "rates"

    def described(value: Label | None, members: Mask, *, pooled: bool) -> Group:
        everyone = scored = None
        if is_large(members):
            own = landed.take(members)
            everyone = own.everyone(scorer)
            scored = own.scored(scorer) if is_large(members & landed.has_outcome) else None
        return {
            "value": value,
            "pooled": pooled,
            "n": int(members.sum()),
            **scorer.group_findings(everyone, scored),
            "metrics": scorer.describe(scored, intervals) if scored else None,
        }

    found = [described(values[place], place_of_row == place, pooled=False) for place in named]
    if n_others := np.count_nonzero(sizes) - len(named):
        others = f"({counted(int(n_others), 'other value')})"
        found.append(described(others, ~np.isin(place_of_row, named), pooled=True))
    scorer.relate_groups(found)
    return found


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
