"""How the records that a model served fell over its leaves, against training."""

from collections.abc import Mapping

import numpy as np
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.evidence.drift import Spread, drift_warnings, psi
from mctree.model.risk import positive_class
from mctree.model.schema import Schema
from mctree.model.tree import Tree


class LeafTraffic(TypedDict):
    leaf_id: int
    n: int
    share: float
    train_share: float


class DayTraffic(TypedDict):
    day: str
    n: int
    psi: float | None


class Traffic(TypedDict):
    n: int
    psi: float | None
    leaves: list[LeafTraffic]
    days: list[DayTraffic]
    warnings: list[Notice]


def summarise_traffic(
    tree: Tree, schema: Schema, by_day: Mapping[str, Mapping[int, int]]
) -> Traffic:
    """`by_day` is the number of records by ISO date and leaf id."""
    leaves, days, training = tree.leaf_ids, sorted(by_day), Spread.of_training(tree)
    counts = np.array([[by_day[day].get(leaf, 0) for leaf in leaves] for day in days], np.float64)
    totals = counts.reshape(-1, len(leaves)).sum(axis=0)
    served = Spread.of_counts(totals)

    def index(spread: Spread) -> float | None:
        return psi(spread, training) if spread.n_rows else None

    warnings = drift_warnings(tree, positive_class(tree, schema), served, training)
    return {
        "n": int(served.n_rows),
        "psi": index(served),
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
            {"day": day, "n": int(spread.n_rows), "psi": index(spread)}
            for day, spread in zip(days, map(Spread.of_counts, counts), strict=True)
        ],
        "warnings": list(warnings) if served.n_rows else [],
    }
