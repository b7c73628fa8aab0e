"""Cross-validation without its scheduling: cut a fold, score its trees, and sum the folds up."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median_low, variance

import numpy as np
from scipy.special import ndtri, stdtrit
from typing_extensions import TypedDict

from mctree.evidence.stability import Stability, Structure, stability, structure
from mctree.messages import refused
from mctree.model.outcomes.scorer import FoldFigures
from mctree.model.quality import splitting
from mctree.model.quality.intervals import wilson
from mctree.model.quality.methods import INTERVAL_NOTES
from mctree.model.quality.metrics import METRICS
from mctree.model.rows import Rows
from mctree.model.schema import Problem, Schema
from mctree.model.tree import Tree

FOLD_FORMAT = 2  # format 1 lacks `rows` and `variances`


class FoldTree(FoldFigures):
    n_leaves: int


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
    rng = np.random.default_rng([seed, repeat])
    is_held_out = (
        splitting.folds(problem.schema.outcome.strata(train), train.groups, folds, rng) == fold
    )
    learned = train.take(~is_held_out)
    if lack := _lack(problem.schema, learned):
        finding = f"The training rows of fold {fold + 1} have {lack}, so nothing can be learned."
        raise refused("folds", f"{finding} The table has too few other cases to cross-validate.")
    return replace(problem, train=learned, test=train.take(is_held_out))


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
        always = schema.outcome.scoring.always_listed(schema)
        return {
            "n_leaves": n_leaves or median_low(tree["n_leaves"] for tree in trees),
            "metrics": {
                name: found for name, found in estimates.items() if found or name in always
            },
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


def _lack(schema: Schema, train: Rows) -> str | None:
    editor = schema.outcome.editor(schema)
    if editor.is_cautious and not np.any(train.labels == editor.labels.index(editor.event)):
        return "no event"  # and so no recall to keep
    return schema.outcome.scoring.nothing_to_learn(train)


def _scored(tree: Tree, fold: Problem) -> FoldTree:
    scorer = fold.schema.outcome.scorer(tree, fold.schema)
    if (stored := scorer.stored("test")) is None:
        return {"n_leaves": tree.n_leaves, "metrics": {}, "rows": {}, "variances": {}}
    sample = scorer.routed(fold.test) if fold.test and scorer.needs_rows(fold.test) else stored
    return {"n_leaves": tree.n_leaves, **scorer.fold_figures(stored, sample)}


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
    mean, metric = fmean(values), METRICS[name]
    low, high = (end if math.isfinite(end) else mean for end in (metric.floor, metric.ceiling))
    if len(values) > 1:
        error = math.sqrt(variance(values) * (1 / len(values) + 1 / (folds - 1)))
        reach = float(stdtrit(len(values) - 1, 0.975)) * error
        low, high = mean - reach, mean + reach
    n_repeats = max(len(trees) / folds, 1)
    if n_rows := sum(tree.get("rows", {}).get(name, 0) for tree in scored) / n_repeats:
        scale = schema.outcome.scoring.most_of_a_row(schema, name)
        least = wilson(np.array(min(mean / scale, 1)), np.array(n_rows))
        low, high = min(low, scale * float(least.low)), max(high, scale * float(least.high))
    if summed := sum(tree.get("variances", {}).get(name, 0) for tree in scored):
        reach = float(ndtri(0.975)) * math.sqrt(summed * n_repeats) / len(scored)
        ends = mean - reach, mean + reach
        if metric.floor == 0 and mean:  # losses are skewed, so theirs is made on the log scale
            factor = math.exp(reach / mean)
            ends = mean / factor, mean * factor
        low, high = min(low, ends[0]), max(high, ends[1])
    return {
        "mean": mean,
        "low": min(metric.clipped(low), mean),
        "high": max(metric.clipped(high), mean),
    }
