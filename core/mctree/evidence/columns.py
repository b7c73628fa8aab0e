"""Whether each tested column's values are spread as they were in training."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.evidence import drift
from mctree.evidence.drift import Spread
from mctree.messages import notice, percent, quote
from mctree.model.explain import plain, wording
from mctree.model.explain.conditions import Condition
from mctree.model.profiles import binned, effective_units
from mctree.model.quality import formats
from mctree.model.quality.intervals import FALSE_ALARMS, beyond_chance
from mctree.model.quality.panels import TablePanel, column, row, table
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Profile, Schema
from mctree.model.tree import Tree

# Large samples show any change, so a warning also needs one that matters.
_NOTABLE_PSI = 0.1
_NOTABLE_CHANGE_IN_GAPS = 0.05


class ColumnShift(TypedDict):
    """`psi` is over about ten bins of training values and one of missing ones, by weight.

    `missing` and `train_missing` are shares of real rows. Releases before 0.3.0 kept no bins:
    their trees have no `psi`, and a `train_missing` only if it is 0.
    """

    name: str
    psi: float | None
    missing: float
    train_missing: float | None
    shifted: bool


class Shifts(NamedTuple):
    columns: list[ColumnShift]
    warnings: list[Notice]


def column_shifts(tree: Tree, schema: Schema, rows: Rows) -> Shifts:
    """The columns share the chance of a false alarm, and each has two tests."""
    found, tested, n_rows = Shifts([], []), tree.tested_features, effective_units(rows)
    for index in tested:
        feature = schema.features[index]
        shift: ColumnShift = {
            "name": feature.name,
            "psi": None,
            "missing": float(np.isnan(rows.values[index]).mean()),
            "train_missing": None if feature.had_gaps else 0.0,
            "shifted": False,
        }
        if profile := feature.profile:
            weights = binned(feature, profile.cuts, rows, index)
            new = Spread(weights / weights.sum(), n_rows)
            training = drift.nearest(new, _references(profile, rows))
            level = FALSE_ALARMS / (2 * len(tested))
            warnings = list(_warnings(feature, profile, new, training, level))
            shift["psi"], shift["shifted"] = drift.psi(new, training), bool(warnings)
            shift["train_missing"] = profile.train.counts[-1] / sum(profile.train.counts)
            found.warnings.extend(warnings)
        found.columns.append(shift)
    return found


def columns_panel(shifts: list[ColumnShift]) -> TablePanel:
    columns = [column("Column", "text"), column("PSI"), column("Shifted", "text")]
    columns += [column(title, group="Missing") for title in ("In training", "In these rows")]
    rows = []
    for shift in shifts:
        verdict = formats.ABSENT if shift["psi"] is None else "yes" if shift["shifted"] else "no"
        missing = map(formats.share, (shift["train_missing"], shift["missing"]))
        cells = [shift["name"], formats.decimal(shift["psi"]), verdict, *missing]
        rows.append(row(cells, strong=[1, 2] * shift["shifted"]))
    note = (
        "PSI is the population stability index against training. A column has shifted if its PSI "
        f"is at least {_NOTABLE_PSI}, or its share of missing values has moved by "
        f"{100 * _NOTABLE_CHANGE_IN_GAPS:g} points, and chance does not explain that."
    )
    if any(shift["psi"] is None for shift in shifts):
        note = (
            "The release that trained this tree did not record how its columns were spread, so "
            "their shift cannot be measured. Train it again for that."
        )
    return table("columns", "Shift of each tested column", columns, rows, note)


def range_names(feature: Feature, cuts: Sequence[float]) -> list[str]:
    """Of the ranges that the cuts make, lowest first."""
    ranges = (Condition(0, feature, *ends) for ends in pairwise([-np.inf, *cuts, np.inf]))
    return [(plain.whole_phrase(c) or c.phrase()).removeprefix("= ") for c in ranges]


def _references(profile: Profile, rows: Rows) -> list[Spread]:
    """As `drift.references` has them for leaves."""
    by_rows = profile.train.counts if profile.weights is None or rows.weights is None else None
    sums = (own for own in (by_rows, profile.weights) if own)
    return [Spread(np.divide(own, sum(own)), profile.n_effective) for own in sums]


def _warnings(
    feature: Feature, profile: Profile, new: Spread, training: Spread, level: float
) -> Iterator[Notice]:
    if new.n_rows < drift.FEWEST_ROWS:
        return
    n_rows = 1 / (1 / new.n_rows + 1 / training.n_rows)
    shifts, psi = new.shares - training.shares, drift.psi(new, training)
    gaps = drift.pooled_shares(new, training)[-1]
    # Half a row less, since counts are whole.
    change = max(abs(shifts[-1]) - 0.5 / n_rows, 0)
    gaps_moved = abs(shifts[-1]) >= _NOTABLE_CHANGE_IN_GAPS and beyond_chance(
        change, gaps * (1 - gaps) / n_rows, level
    )
    if gaps_moved or (psi >= _NOTABLE_PSI and _chance_of(new, training, n_rows) < level):
        most = len(shifts) - 1 if gaps_moved else int(np.abs(shifts).argmax())
        message = (
            f"Column {quote(feature.name)} has shifted (PSI {psi:.2f}). It is "
            f"{_bin_names(feature, profile)[most]} in {percent(new.shares[most])} of these rows, "
            f"against {percent(training.shares[most])} in training."
        )
        yield notice("column_shift", message, feature.name)


def _chance_of(new: Spread, training: Spread, n_rows: float) -> float:
    """Neighbouring bins are joined until each expects enough rows for Pearson's test."""
    least = drift.EXPECTED_ROWS_FOR_CHI_SQUARED / min(new.n_rows, training.n_rows)
    shares, starts = drift.pooled_shares(new, training), [0]
    for end in range(1, len(shares)):
        if min(shares[starts[-1] : end].sum(), shares[end:].sum()) >= least:
            starts.append(end)
    joined = (Spread(np.add.reduceat(own.shares, starts), own.n_rows) for own in (new, training))
    return drift.chance_of(next(joined), next(joined), n_rows)


def _bin_names(feature: Feature, profile: Profile) -> list[str]:
    if feature.kind == "categorical":
        named = [wording.spoken_category(feature.categories[int(code)]) for code in profile.cuts]
        return [*named, "a rare or new value", "missing"]
    return [*range_names(feature, profile.cuts), "missing"]
