"""Cross-validation without its scheduling: cut a fold, score its trees, and sum the folds up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean, median_low, variance
from typing import Any, cast

import numpy as np
from scipy.special import stdtrit
from typing_extensions import TypedDict

from mctree.evidence.methods import INTERVAL_NOTES
from mctree.evidence.stability import Stability, Structure, stability, structure
from mctree.messages import refused
from mctree.model.evaluate import splitting
from mctree.model.evaluate.figures import score_sets
from mctree.model.evaluate.metrics import METRICS
from mctree.model.schema import Problem, Schema
from mctree.model.tree import Tree

FOLD_FORMAT = 1


class FoldTree(TypedDict):
    n_leaves: int
    metrics: dict[str, float]  # on the held-out rows


class FoldResult(TypedDict):
    """What is stored of a fold."""

    format: int
    by_leaves: list[FoldTree]
    recommended: FoldTree
    baseline: FoldTree | None
    structure: Structure


class Estimate(TypedDict):
    mean: float
    low: float
    high: float


class HeldOut(TypedDict):
    n_leaves: int  # the median, where the folds choose their own
    metrics: dict[str, Estimate]


class Summary(TypedDict):
    by_leaves: list[HeldOut]
    recommended: HeldOut
    baseline: HeldOut | None
    stability: Stability
    note: str


def check_folds(problem: Problem, folds: int) -> None:
    train = problem.train
    n_units = len(train) if train.groups is None else len(np.unique(train.groups))
    if n_units < folds:
        units = "rows" if train.groups is None else "groups"
        finding = f"The job has {n_units} training {units}, too few for {folds} folds."
        raise refused("folds", finding)


def fold_problem(problem: Problem, folds: int, seed: int, index: int) -> Problem:
    """The job on all but one fold of its training rows, which become the test rows.

    `index` counts on through the repeats, each of which deals the rows anew.
    """
    check_folds(problem, folds)
    train, (repeat, fold) = problem.train, divmod(index, folds)
    assert train.labels is not None
    rng = np.random.default_rng([seed, repeat])
    is_held_out = splitting.folds(train.labels, train.groups, folds, rng) == fold
    return replace(problem, train=train.take(~is_held_out), test=train.take(is_held_out))


def score_fold(
    problem: Problem,
    fold: Problem,
    best_of_each_size: Sequence[Tree],
    recommended: Tree,
    baseline: Tree | None,
) -> FoldResult:
    """The trees were learned from `fold`, so their test counts are of its held-out rows."""
    return {
        "format": FOLD_FORMAT,
        "by_leaves": [_scored(tree, fold.schema) for tree in best_of_each_size],
        "recommended": _scored(recommended, fold.schema),
        "baseline": _scored(baseline, fold.schema) if baseline else None,
        "structure": structure(recommended, problem.schema, problem.train),
    }


def summarise_folds(results: Sequence[FoldResult], schema: Schema, folds: int) -> Summary:
    def held_out(trees: Sequence[FoldTree], n_leaves: int | None = None) -> HeldOut:
        values = {n: [t["metrics"][n] for t in trees if n in t["metrics"]] for n in METRICS}
        return {
            "n_leaves": n_leaves or median_low(tree["n_leaves"] for tree in trees),
            "metrics": {n: _estimate(n, v, folds) for n, v in values.items() if v},
        }

    sizes = sorted({tree["n_leaves"] for result in results for tree in result["by_leaves"]})
    baselines = [result["baseline"] for result in results if result["baseline"]]
    return {
        "by_leaves": [
            held_out([_of_size(result["by_leaves"], size) for result in results], size)
            for size in sizes
        ],
        "recommended": held_out([result["recommended"] for result in results]),
        "baseline": held_out(baselines) if baselines else None,
        "stability": stability([result["structure"] for result in results], schema),
        "note": INTERVAL_NOTES["cross_validation"],
    }


def _scored(tree: Tree, schema: Schema) -> FoldTree:
    [sets] = score_sets([tree], schema)
    scores = dict(cast(Mapping[str, Any], sets["test"] or {}))
    if scores.get("auc") is None:  # a fold without events, or with nothing else, has no such rates
        scores |= dict.fromkeys(("recall", "specificity", "precision", "npv"))
    defined = {name: value for name, value in scores.items() if value is not None}
    return {"n_leaves": tree.n_leaves, "metrics": defined}


def _of_size(trees: Sequence[FoldTree], size: int) -> FoldTree:
    """A fold that has no tree of this size gives its next smaller one, or else its smallest."""
    return min(trees, key=lambda tree: (tree["n_leaves"] > size, abs(size - tree["n_leaves"])))


def _estimate(name: str, values: Sequence[float], folds: int) -> Estimate:
    """Nadeau and Bengio's corrected t interval: folds overlap, so repeats cannot shrink it far."""
    mean, ceiling = fmean(values), METRICS[name].ceiling
    if len(values) < 2:
        return {"mean": mean, "low": 0.0, "high": ceiling or mean}
    error = math.sqrt(variance(values) * (1 / len(values) + 1 / (folds - 1)))
    reach = float(stdtrit(len(values) - 1, 0.975)) * error
    high = min(mean + reach, ceiling or math.inf)
    return {"mean": mean, "low": max(mean - reach, 0.0), "high": max(high, mean)}
