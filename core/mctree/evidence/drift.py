"""Whether new rows are like the training rows in where they land."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from mctree.errors import Notice
from mctree.model.arrays import Floats
from mctree.model.outcomes.scorer import Scale
from mctree.model.quality.intervals import FALSE_ALARMS, WORTH_OF_A_FITTED_ROW, beyond_chance
from mctree.model.quality.sample import Sample, share
from mctree.model.tree import Tree

FEWEST_ROWS = 30  # fewer are often one case, tried again and again
# Large samples show any change, so a warning also needs one that matters.
_NOTABLE_SHARE_MOVED = 0.05
_NOTABLE_CHANGE = 0.1  # see `Scale.yardstick`
EXPECTED_ROWS_FOR_CHI_SQUARED = 5
_ROWS_OF_AN_EMPTY_LEAF = 0.5


class Spread(NamedTuple):
    """How some rows fell over the leaves, or over the bins of a column."""

    shares: Floats
    n_rows: float  # effective

    @classmethod
    def of_training(cls, tree: Tree) -> Self:
        weights = np.array([tree.nodes[leaf].train.weight for leaf in tree.leaf_ids])
        return cls(share(weights, weights.sum()), tree.nodes[0].train.effective_rows)

    @classmethod
    def of_counts(cls, counts: Floats) -> Self:
        return cls(share(counts, counts.sum()), float(counts.sum()))

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(sample.table().sum(axis=0) / sample.weight.sum(), sample.effective_units())


def references(tree: Tree) -> list[Spread]:
    """What rows without weights may be expected to resemble.

    Weights may say what a row matters, or else undo the way that rows were sampled. New rows then
    come like the training rows, or else like their weights. They have drifted if like neither.
    """
    rows = Spread.of_counts(np.array([tree.nodes[leaf].train.n for leaf in tree.leaf_ids]))
    return [rows] if tree.nodes[0].train.weights is None else [rows, Spread.of_training(tree)]


def nearest(new: Spread, candidates: Sequence[Spread]) -> Spread:
    return min(candidates, key=lambda training: psi(new, training))


def psi(new: Spread, training: Spread) -> float:
    """The population stability index. A leaf or bin that is empty on one side has half a row
    there, or its share of the other side if that is less."""
    used = (new.shares > 0) | (training.shares > 0)
    now, before = (
        np.where(
            side.shares > 0,
            side.shares,
            np.minimum(_ROWS_OF_AN_EMPTY_LEAF / side.n_rows, other.shares),
        )[used]
        for side, other in ((new, training), (training, new))
    )
    return float(((now - before) * np.log(now / before)).sum())


def drift_warnings(
    tree: Tree,
    scale: Scale | None,
    new: Spread,
    training: Spread,
    rows: str = "These rows",
    n_looks: int = 1,
) -> Iterator[Notice]:
    """Two tests: for any change in the leaves' shares, and a keener one for a change on `scale`.

    Where `n_looks` sets of rows are tested, they share the chance of a false alarm.
    """
    if new.n_rows < FEWEST_ROWS:
        return
    level = FALSE_ALARMS / n_looks
    n_rows = 1 / (1 / new.n_rows + 1 / (WORTH_OF_A_FITTED_ROW * training.n_rows))
    pooled = pooled_shares(new, training)
    shifts = new.shares - training.shares
    moved = np.abs(shifts).sum() / 2
    has_drifted = moved >= _NOTABLE_SHARE_MOVED and chance_of(new, training, n_rows) < level
    change = ""
    if scale is not None:
        values = scale.by_leaf
        before, now = float(values @ training.shares), float(values @ new.shares)
        variance = float(pooled @ (values - values @ pooled) ** 2) / n_rows
        is_notable = abs(now - before) >= _NOTABLE_CHANGE * (scale.yardstick or abs(before))
        if is_notable and beyond_chance(now - before, variance, level):
            has_drifted = True
            change = (
                f" The mean {scale.noun} went from {scale.spell(before)} to {scale.spell(now)}."
            )
    if has_drifted:
        most = int(np.abs(shifts).argmax())
        message = (
            f"{rows} are spread over the leaves unlike the training rows: {moved:.0%} have "
            f"moved (PSI {psi(new, training):.2f}). Leaf {tree.leaf_ids[most]} changed most, from "
            f"{training.shares[most]:.0%} of the rows to {new.shares[most]:.0%}.{change}"
        )
        yield {"code": "leaf_shift", "message": message}


def chance_of(new: Spread, training: Spread, n_rows: float) -> float:
    """Pearson's test of two samples, with the leaves that are too small for it counted as one."""
    shifts, pooled = new.shares - training.shares, pooled_shares(new, training)
    is_large = pooled * min(new.n_rows, training.n_rows) >= EXPECTED_ROWS_FOR_CHI_SQUARED
    shifts, pooled = (np.append(x[is_large], x[~is_large].sum()) for x in (shifts, pooled))
    n_cells = np.count_nonzero(pooled)
    statistic = n_rows * share(shifts**2, pooled).sum()
    return float(chdtrc(n_cells - 1, statistic)) if n_cells > 1 else 1.0


def pooled_shares(new: Spread, training: Spread) -> Floats:
    return np.asarray(np.average([new.shares, training.shares], 0, [new.n_rows, training.n_rows]))
