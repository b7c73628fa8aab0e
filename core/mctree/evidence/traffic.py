"""How the records that a model served fell over its leaves, against training."""

from collections.abc import Mapping

import numpy as np
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.evidence import drift
from mctree.evidence.drift import Spread
from mctree.model.schema import Schema
from mctree.model.tree import Tree

_RECENT_DAYS = 7


class LeafTraffic(TypedDict):
    leaf_id: int
    n: int
    share: float
    train_share: float


class DayTraffic(TypedDict):
    day: str
    n: int
    psi: float | None
    shifted: bool  # beyond chance


class Traffic(TypedDict):
    n: int
    psi: float | None
    weighted: bool  # `train_share` is by weight, which these records resemble more than by rows
    leaves: list[LeafTraffic]
    days: list[DayTraffic]
    warnings: list[Notice]


def summarise_traffic(
    tree: Tree, schema: Schema, by_day: Mapping[str, Mapping[int, int]]
) -> Traffic:
    """`by_day` is the number of records by ISO date and leaf id."""
    leaves, days = tree.leaf_ids, sorted(by_day)
    counts = np.array([[by_day[day].get(leaf, 0) for leaf in leaves] for day in days], np.float64)
    counts = counts.reshape(-1, len(leaves))
    totals, daily = counts.sum(axis=0), list(map(Spread.of_counts, counts))
    served, references = Spread.of_counts(totals), drift.references(tree)
    training = drift.nearest(served, references) if served.n_rows else references[0]
    scale = schema.outcome.scorer(tree, schema).scale()

    def index(spread: Spread) -> float | None:
        return drift.psi(spread, drift.nearest(spread, references)) if spread.n_rows else None

    def shifts(spread: Spread, rows: str, n_looks: int) -> list[Notice]:
        if not spread.n_rows:
            return []
        like = drift.nearest(spread, references)
        return list(drift.drift_warnings(tree, scale, spread, like, rows, n_looks))

    # A long calm history hides a recent change in the total, so parts of it are tested too.
    has_week = len(days) > _RECENT_DAYS
    n_looks = max(sum(spread.n_rows >= drift.FEWEST_ROWS for spread in daily) + has_week, 1)
    of_days = [
        shifts(spread, f"The records of {day}", n_looks)
        for day, spread in zip(days, daily, strict=True)
    ]
    warnings = shifts(served, "The served records", 1)
    if has_week and not warnings:
        week = Spread.of_counts(counts[-_RECENT_DAYS:].sum(axis=0))
        warnings = shifts(week, f"The records since {days[-_RECENT_DAYS]}", n_looks)
    if len(days) > 1:
        warnings += next(filter(None, reversed(of_days)), [])
    return {
        "n": int(served.n_rows),
        "psi": index(served),
        "weighted": training is not references[0],
        "leaves": [
            {
                "leaf_id": leaf,
                "n": int(totals[place]),
                "share": float(served.shares[place]),
                "train_share": float(training.shares[place]),
            }
            for place, leaf in enumerate(leaves)
        ],
        "days": [
            {"day": day, "n": int(spread.n_rows), "psi": index(spread), "shifted": bool(found)}
            for day, spread, found in zip(days, daily, of_days, strict=True)
        ],
        "warnings": warnings,
    }
