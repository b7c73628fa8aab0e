"""Risk trees beside the peers', on a folder of two-class datasets whose index names the event."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.learning import markdown, quoted
from benchmarks.learning.datasets import Dataset, add_dataset_arguments, chosen_datasets
from benchmarks.learning.fitting import ignore_data_warnings
from benchmarks.learning.risk_trials import LARGEST, MIN_RECALL, TRIALS, Case
from mctree.learner import warm_up


class Line(NamedTuple):
    caption: str
    digits: int
    cart: str | None = None  # the tuned CART to quote beside it
    quoted_as: str | None = None  # the column of baselines.csv
    over_runs: str = "mean"


_LINES = {
    "auc": Line("`log_loss`: AUC", 4, "cart_risk_tuned", "auc"),
    "leaves": Line("its leaves", 1, "cart_risk_tuned", "leaves"),
    "largest_auc": Line(f"AUC of the largest tree of at most {LARGEST} leaves", 4),
    "monotone_auc": Line("`monotone`: AUC", 4, "cart_monotone_tuned", "auc"),
    "monotone_loss": Line("AUC lost to the directions", 4),
    "monotone_time": Line("its time, over that without them", 2),
    "recall": Line(f"`min_recall` {MIN_RECALL}: recall", 3, "cart_risk_tuned", "recall"),
    "specificity": Line("its specificity", 3, "cart_risk_tuned", "specificity"),
    "one_leaf": Line("its trees of one leaf", 0, over_runs="sum"),
    "risk_error": Line("Weighted sample: error of the mean risk, over the test rate", 3),
    "changed": Line("Trees that weights of 7 changed", 0, over_runs="sum"),
    "metric_difference": Line("Largest difference from a library's metric", 9, over_runs="max"),
    "folded_auc": Line("Cross-validated AUC of `recommended`", 4),
    "folded_excess": Line("less the test AUC", 4),
}


def measure(
    datasets: Sequence[Dataset], trials: Sequence[str], n_splits: int | None, n_seeds: int
) -> Iterator[dict[str, Any]]:
    for dataset in datasets:
        print(dataset.name, file=sys.stderr)
        for train, test in islice(dataset.splits(), n_splits):
            for case in (Case(dataset, train, test, seed) for seed in range(n_seeds)):
                figures = {k: float(v) for name in trials for k, v in TRIALS[name](case).items()}
                yield {"dataset": dataset.name, "is_held_back": dataset.is_held_back, **figures}


def summed_up(runs: pd.DataFrame) -> dict[str, float]:
    figures = {
        name: runs[name].agg(line.over_runs) for name, line in _LINES.items() if name in runs
    }
    if "monotone_seconds" in runs and len(runs):
        figures["monotone_time"] = runs.monotone_seconds.sum() / runs.free_seconds.sum()
    return figures


def summary(runs: pd.DataFrame, peers: pd.DataFrame) -> str:
    ours, held_back = summed_up(runs), summed_up(runs[runs.is_held_back])

    def row(name: str, line: Line) -> list[str]:
        others = (line.cart, "random_forest", "logistic_regression")
        cells = [peers.get(line.quoted_as, {}).get(peer) for peer in others]
        figures = [ours[name], held_back.get(name), *cells]
        return [line.caption, *(markdown.number(figure, line.digits) for figure in figures)]

    header = ["", "mctree", "On those held back", "CART", "Random forest", "Logistic regression"]
    return markdown.table(header, (row(*item) for item in _LINES.items() if item[0] in ours))


def by_dataset(runs: pd.DataFrame) -> str:
    names = [name for name, line in _LINES.items() if name in runs and line.over_runs == "mean"]
    means = runs.groupby("dataset")[names].mean()
    return markdown.table(
        ["Dataset", *names],
        (
            [dataset, *(markdown.number(figures[name], _LINES[name].digits) for name in names)]
            for dataset, figures in means.iterrows()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--splits", type=int, help="default: all")
    arguments = parser.parse_args()

    datasets = chosen_datasets(arguments)
    if lacking := [dataset.name for dataset in datasets if dataset.event is None]:
        raise SystemExit(f"index.json names no event for {', '.join(lacking)}.")
    ignore_data_warnings()
    warm_up()
    runs = pd.DataFrame(measure(datasets, arguments.trials, arguments.splits, arguments.seeds))
    peers = pd.DataFrame()
    if path := quoted.find(arguments.folder, "baselines.csv"):
        table = pd.read_csv(path)
        peers = table[table.dataset.isin(runs.dataset)].groupby("learner").mean(numeric_only=True)
    print(summary(runs, peers), by_dataset(runs), sep="\n\n")


if __name__ == "__main__":
    main()
