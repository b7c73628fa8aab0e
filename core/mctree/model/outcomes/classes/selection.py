"""How often each group gets each label, and how that compares with the other groups."""

from collections.abc import Sequence

import numpy as np

from mctree.model.outcomes.classes.formulas import LeafPredictions
from mctree.model.quality.intervals import rates_by
from mctree.model.quality.sample import Sample
from mctree.model.quality.shapes import Group, GroupFindings, SelectionRate
from mctree.model.rows import Label, label_key

_ROWS_OF_A_REFERENCE = 20


def selection_rates(
    sample: Sample | None, predicted: LeafPredictions, labels: Sequence[Label]
) -> GroupFindings:
    """Without their ratios, which need the other groups."""
    found: GroupFindings = {
        "selection": None,
        "positive_rate": None,
        "positive_rate_interval": None,
        "ratio": None,
        "negative_ratio": None,
    }
    if sample is None:
        return found
    selection = found["selection"] = dict[str, SelectionRate]()
    for index, label in enumerate(labels):
        labelled = predicted.labels[sample.leaf] == index
        rates = rates_by(sample, np.zeros_like(sample.leaf), 1, labelled)
        rate, interval = float(rates.rate[0]), [float(rates.low[0]), float(rates.high[0])]
        selection[label_key(label)] = {"rate": rate, "interval": interval, "ratio": None}
        if index == predicted.positive:
            found["positive_rate"], found["positive_rate_interval"] = rate, interval
    return found


def add_ratios(found: list[Group]) -> None:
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
