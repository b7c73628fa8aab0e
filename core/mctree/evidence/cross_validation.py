"""Cross-validation without its scheduling: cut a fold, score its trees, and sum the folds up."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median_low, variance
from typing import NotRequired

import numpy as np
from scipy.special import ndtri, stdtrit
from typing_extensions import TypedDict

from mctree.evidence.methods import INTERVAL_NOTES
from mctree.evidence.stability import Stability, Structure, stability, structure
from mctree.messages import refused
from mctree.model.arrays import Floats
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.quality import splitting
from mctree.model.quality.intervals import event_rates, rates_by, recall_and_precision, wilson
from mctree.model.quality.metrics import EVENT_RATES, METRICS
from mctree.model.quality.sample import Sample
from mctree.model.quality.scoring import Scorer
from mctree.model.schema import Problem, Schema
from mctree.model.tree import Tree

FOLD_FORMAT = 2  # format 1 lacks `rows` and `variances`


class FoldTree(TypedDict):
    n_leaves: int
    metrics: dict[str, float]  # on the held-out rows
    rows: NotRequired[dict[str, float]]  # the effective rows behind each metric that is a share
    variances: NotRequired[dict[str, float]]  # of each mean loss, by the chance of its rows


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
    metrics: dict[str, Estimate | None]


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
        "by_leaves": [_scored(tree, fold) for tree in best_of_each_size],
        "recommended": _scored(recommended, fold),
        "baseline": _scored(baseline, fold) if baseline else None,
        "structure": structure(recommended, problem.schema, problem.train),
    }


def summarise_folds(results: Sequence[FoldResult], schema: Schema, folds: int) -> Summary:
    def held_out(trees: Sequence[FoldTree], n_leaves: int | None = None) -> HeldOut:
        estimates = {name: _estimate(name, trees, folds, schema) for name in METRICS}
        rates = () if classes_of(schema).positive_class is None else EVENT_RATES
        return {
            "n_leaves": n_leaves or median_low(tree["n_leaves"] for tree in trees),
            "metrics": {name: found for name, found in estimates.items() if found or name in rates},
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


def _scored(tree: Tree, fold: Problem) -> FoldTree:
    sample, scorer = Sample.stored(tree, "test"), Scorer.of(tree, fold.schema)
    if sample is None:
        return {"n_leaves": tree.n_leaves, "metrics": {}}
    scores = {name: float(value) for name, value in scorer.scores(sample.table()).items()}
    if math.isnan(scores["auc"]):  # of one class alone, these means would flatter
        scores |= dict.fromkeys(("f1_macro", "balanced_accuracy"), math.nan)
    if fold.test is not None and fold.test.groups is not None:
        sample = Sample.routed(tree, fold.test)
    return {
        "n_leaves": tree.n_leaves,
        "metrics": {name: value for name, value in scores.items() if not math.isnan(value)},
        "rows": _rows_behind(sample.merged(scorer.labels, sample.n_classes), scorer.positive),
        "variances": {
            name: _variance_of_mean(sample, loss[sample.actual, sample.leaf] - scores[name])
            for name, loss in scorer.losses().items()
        },
    }


def _variance_of_mean(sample: Sample, deviations: Floats) -> float:
    [of_sum] = sample.variance_of_sums(deviations, np.zeros_like(sample.leaf), 1)
    return float(of_sum / sample.weight.sum() ** 2)


def _rows_behind(confusion: Sample, positive: int | None) -> dict[str, float]:
    is_right = confusion.actual == confusion.leaf
    n_rows = float(rates_by(confusion, np.zeros_like(confusion.leaf), 1, is_right).n[0])
    by_class = recall_and_precision(confusion)[0].n
    by_class = by_class[by_class > 0]
    # A mean over the classes is as precise as so many rows.
    of_means = float(len(by_class) ** 2 / (1 / by_class).sum())
    rows = {"accuracy": n_rows, "error_cost": n_rows, "ks": float(by_class.min())}
    rows |= dict.fromkeys(("f1_macro", "balanced_accuracy", "auc"), of_means)
    if positive is not None:
        for name, (rates, key) in event_rates(confusion, positive).items():
            rows[name] = float(rates.n[key])
    return rows


def _of_size(trees: Sequence[FoldTree], size: int) -> FoldTree:
    """A fold that has no tree of this size gives its next smaller one, or else its smallest."""
    return min(trees, key=lambda tree: (tree["n_leaves"] > size, abs(size - tree["n_leaves"])))


def _estimate(name: str, trees: Sequence[FoldTree], folds: int, schema: Schema) -> Estimate | None:
    """Nadeau and Bengio's corrected t interval: folds overlap, so repeats cannot shrink it far.

    Folds of a few events may agree by chance, and stratified ones hide the chance in the number of
    events. So it is widened to the interval of all the held-out rows: Wilson's, for a share.
    """
    scored = [tree for tree in trees if name in tree["metrics"]]
    if not scored:
        return None
    values = [tree["metrics"][name] for tree in scored]
    mean, ceiling = fmean(values), METRICS[name].ceiling
    low, high = 0.0, ceiling or mean
    if len(values) > 1:
        error = math.sqrt(variance(values) * (1 / len(values) + 1 / (folds - 1)))
        reach = float(stdtrit(len(values) - 1, 0.975)) * error
        low, high = max(mean - reach, 0.0), min(mean + reach, ceiling or math.inf)
    n_repeats = max(len(trees) / folds, 1)
    if n_rows := sum(tree.get("rows", {}).get(name, 0) for tree in scored) / n_repeats:
        scale = ceiling or max(map(max, classes_of(schema).error_costs or [[0]])) or 1
        least = wilson(np.array(min(mean / scale, 1)), np.array(n_rows))
        low, high = min(low, scale * float(least.low)), max(high, scale * float(least.high))
    if mean and (summed := sum(tree.get("variances", {}).get(name, 0) for tree in scored)):
        # Losses are skewed, so their interval is made on the log scale.
        factor = math.exp(ndtri(0.975) * math.sqrt(summed * n_repeats) / len(scored) / mean)
        low, high = min(low, mean / factor), max(high, min(mean * factor, ceiling or math.inf))
    return {"mean": mean, "low": min(low, mean), "high": max(high, mean)}
