"""A tree's figures within each value, range or period of one column."""

import math
from typing import Any, NamedTuple

import numpy as np

from mctree.evidence.columns import range_names
from mctree.evidence.landing import Landed
from mctree.messages import counted
from mctree.model.arrays import Floats, Indexes, Mask
from mctree.model.explain import wording
from mctree.model.explain.appearance import PLAIN_COLOUR
from mctree.model.outcomes.scorer import SMALLEST_GROUP, IntervalChoice, Scale, Scorer
from mctree.model.profiles import QUARTILES
from mctree.model.quality.panels import Axis, Panel, axis, chart, mark
from mctree.model.quality.shapes import Group
from mctree.model.ranges import round_cuts
from mctree.model.rows import Label
from mctree.model.schema import Feature

MAX_CATEGORIES = 50  # rarer ones are taken together
_NUMBERS_SHOWN_SINGLY = 6
_MONTHS_A_YEAR, _MOST_MONTHS = 12, 36
_SECONDS_AN_HOUR = 3600
_MOST_TICK_STEPS = 4
_PREDICTED_COLOUR = "#e69f00"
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


def panels(scorer: Scorer, by: Breakdown, found: list[Group]) -> list[Panel]:
    name, scale = by.feature.name, scorer.scale()
    trend = _trend_chart(name, scale, found) if scale and by.feature.kind == "date" else []
    return [scorer.groups_panel(name, found), *trend]


def _sorted_into_groups(by: Breakdown) -> tuple[list[Label | None], Indexes]:
    """Each group's value, with None for the gaps last, and each row's group."""
    is_present = ~np.isnan(by.values)
    present = by.values[is_present]
    if by.feature.kind == "categorical":
        values, places = [*by.feature.categories, *by.unseen], present
    elif by.feature.kind == "date":
        values, places = _by_period(by.feature, present)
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
    cuts = round_cuts(feature, distinct, np.quantile(present, QUARTILES, method="higher"))
    return [*range_names(feature, cuts)], np.searchsorted(cuts, present, side="right")


def _by_period(feature: Feature, present: Floats) -> tuple[list[Label], Any]:
    """Months, or years if those are too many or too small, in the column's own time zone."""
    local = np.floor(present + wording.zone_hours(feature) * _SECONDS_AN_HOUR)
    periods = local.astype("datetime64[s]").astype("datetime64[M]")
    sizes = np.unique(periods, return_counts=True)[1]
    are_small = len(sizes) > _MONTHS_A_YEAR and np.median(sizes) < SMALLEST_GROUP
    if len(sizes) > _MOST_MONTHS or are_small:
        periods = periods.astype("datetime64[Y]")
    distinct, places = np.unique(periods, return_inverse=True)
    return list(map(str, distinct)), places


def _trend_chart(name: str, scale: Scale, found: list[Group]) -> list[Panel]:
    """Periods without rows keep their room on the axis."""
    shown = [g for g in found if g["value"] and not g["pooled"] and g["predicted"] is not None]
    if len(shown) < 2:
        return []
    periods = np.array([group["value"] for group in shown], "datetime64")
    places = (periods - periods[0]).astype(int).tolist()
    predicted, observed, marks = [], [], []
    for place, group in zip(places, shown, strict=True):
        predicted.append((place, group["predicted"] or 0.0))
        if ends := group["observed_interval"]:
            observed.append((place, group["observed"] or 0.0))
            marks.append(mark("line", [(place, end) for end in ends], PLAIN_COLOUR))
    marks.append(mark("line", predicted, _PREDICTED_COLOUR, "Predicted"))
    marks += [mark("dots", observed, PLAIN_COLOUR, "Observed, with 95% interval")] * bool(observed)
    step = math.ceil(places[-1] / _MOST_TICK_STEPS)
    ticks = range(0, places[-1] + step, step)
    texts = (periods[0].astype(int) + np.arange(ticks.stop)).astype(periods.dtype).astype(str)
    x: Axis = {"title": name, "ticks": [{"value": t, "text": str(texts[t])} for t in ticks]}
    levels = [level for drawn in marks for _, level in drawn["points"]]
    y = axis(scale.noun.capitalize(), levels, percent=scale.is_share)
    return [chart("trend", f"Mean {scale.noun} by {name}", x, y, marks)]
