"""Whether new rows are like the training rows: in where they land, and in their outcomes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc
from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.messages import percent
from mctree.model.arrays import Floats
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.quality.sample import Sample, share
from mctree.model.tree import Tree

FEWEST_ROWS = 30  # fewer are often one case, tried again and again
_FALSE_ALARMS = 0.01  # the level of each test
# Leaves are cut where the training rows happen to suit them, so new rows differ from those by more
# than chance. Counting each training row as this much of one allows for it.
_WORTH_OF_A_FITTED_ROW = 0.5
# Large samples show any change, so a warning also needs one that matters.
_NOTABLE_SHARE_MOVED = 0.05
_NOTABLE_CHANGE_IN_RISK = 0.1  # of the mean risk in training
_EXPECTED_ROWS_FOR_CHI_SQUARED = 5
_ROWS_OF_AN_EMPTY_LEAF = 0.5


class Calibration(TypedDict):
    """The event's rate, as the tree predicts it for these rows and as it was."""

    expected: float
    observed: float | None


class Spread(NamedTuple):
    """How some rows fell over the leaves."""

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
    """The population stability index of the leaves. A leaf that is empty on one side has half a
    row there, or its share of the other side if that is less."""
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
    positive: int | None,
    new: Spread,
    training: Spread,
    rows: str = "These rows",
    n_looks: int = 1,
) -> Iterator[Notice]:
    """Two tests: for any change in the leaves' shares, and a keener one for a change in risk.

    Where `n_looks` sets of rows are tested, they share the chance of a false alarm.
    """
    if new.n_rows < FEWEST_ROWS:
        return
    level = _FALSE_ALARMS / n_looks
    n_rows = 1 / (1 / new.n_rows + 1 / (_WORTH_OF_A_FITTED_ROW * training.n_rows))
    pooled = np.average([new.shares, training.shares], 0, [new.n_rows, training.n_rows])
    shifts = new.shares - training.shares
    moved = np.abs(shifts).sum() / 2
    fewest = min(new.n_rows, training.n_rows)
    has_drifted = (
        moved >= _NOTABLE_SHARE_MOVED and _chance_of(shifts, pooled, n_rows, fewest) < level
    )
    change = ""
    if positive is not None:
        risks = node_rates(tree)[tree.leaf_ids, positive]
        before, now = float(risks @ training.shares), float(risks @ new.shares)
        variance = float(pooled @ (risks - risks @ pooled) ** 2) / n_rows
        is_notable = abs(now - before) >= _NOTABLE_CHANGE_IN_RISK * before
        if is_notable and _beyond_chance(now - before, variance, level):
            has_drifted = True
            change = f" The mean risk went from {before:.1%} to {now:.1%}."
    if has_drifted:
        most = int(np.abs(shifts).argmax())
        message = (
            f"{rows} are spread over the leaves unlike the training rows: {moved:.0%} have "
            f"moved (PSI {psi(new, training):.2f}). Leaf {tree.leaf_ids[most]} changed most, from "
            f"{training.shares[most]:.0%} of the rows to {new.shares[most]:.0%}.{change}"
        )
        yield {"code": "leaf_shift", "message": message}


def calibration(sample: Sample, risks: Floats, positive: int | None) -> Calibration:
    """`positive` is None for rows without outcomes."""
    by_class, total = sample.table(), sample.weight.sum()
    return {
        "expected": float(by_class.sum(axis=0) @ risks / total),
        "observed": None if positive is None else float(by_class[positive].sum() / total),
    }


def calibration_warnings(
    sample: Sample, risks: Floats, positive: int, n_training_rows: float, event: str
) -> Iterator[Notice]:
    risk, total = risks[sample.leaf], sample.weight.sum()
    errors = (sample.actual == positive) - risk
    bias = errors @ sample.weight / total
    # As the rows show it, or as the tree predicts it: a few rows can show none.
    shown = sample.variance_of_sums(errors - bias, np.zeros_like(sample.leaf), 1)[0]
    variance = max(shown, sample.squares @ (risk * (1 - risk))) / total**2
    # The tree's rates are estimates too.
    variance *= 1 + total**2 / sample.squares.sum() / (_WORTH_OF_A_FITTED_ROW * n_training_rows)
    # Half a row less, since counts are whole.
    if _beyond_chance(max(abs(bias) - 0.5 / sample.n_rows, 0.0), variance):
        expected = risk @ sample.weight / total
        message = (
            f"The tree expects {event} in {percent(expected)} of these rows, but it occurs "
            f"in {percent(expected + bias)}. That is beyond chance: its probabilities are "
            f"too {'low' if bias > 0 else 'high'} here."
        )
        yield {"code": "miscalibrated", "message": message}


def _chance_of(shifts: Floats, pooled: Floats, n_rows: float, fewest: float) -> float:
    """Pearson's test of two samples, with the leaves that are too small for it counted as one."""
    is_large = pooled * fewest >= _EXPECTED_ROWS_FOR_CHI_SQUARED
    shifts, pooled = (np.append(x[is_large], x[~is_large].sum()) for x in (shifts, pooled))
    n_cells = np.count_nonzero(pooled)
    statistic = n_rows * share(shifts**2, pooled).sum()
    return float(chdtrc(n_cells - 1, statistic)) if n_cells > 1 else 1.0


def _beyond_chance(difference: float, variance: float, level: float = _FALSE_ALARMS) -> bool:
    return bool(chdtrc(1, share(difference**2, variance, math.nan)) < level)
