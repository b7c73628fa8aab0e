"""Trees for numbers, counts or times beside the peers', on a folder of datasets with splits.

A table with a column `exposure` holds counts, and one with `event` times. A score is R², the share
of Poisson deviance explained, or Harrell's concordance.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.learning import markdown, quoted
from benchmarks.learning.datasets import Dataset, Part, add_dataset_arguments, chosen_datasets
from benchmarks.learning.fitting import ignore_data_warnings, timed
from benchmarks.learning.peers import regression_tree_tuned
from mctree import MCTreeRegressor, MCTreeSurvival
from mctree.learner import warm_up

_SIZES = (8, 16)
_SMALL_LEAF_ROWS = 20
# Each figure's heading and digits.
_COLUMNS = {
    "score": ("Score", 4),
    "leaves": ("Leaves", 1),
    **{f"score_{size}": (f"At {size} leaves", 4) for size in _SIZES},
    "rpart_tuned": ("rpart", 4),
    "rpart_16": ("rpart at 16", 4),
    "ctree": ("ctree", 4),
    "cox": ("Cox regression", 4),
    "boosted_trees": ("Boosted trees", 4),
    "inside": ("Inside `low` to `high`", 3),
    "cpu_seconds": ("CPU seconds", 2),
    "grid_cpu_seconds": ("A grid search's", 2),
}


def _arguments(part: Part) -> dict[str, Any]:
    if "event" in part.features:
        y = pd.DataFrame({"event": part.features.event == 1, "time": part.labels})
        return {"X": part.features.drop(columns="event"), "y": y}
    features = part.features.drop(columns="exposure", errors="ignore")
    return {"X": features, "y": part.labels, "exposure": part.features.get("exposure")}


def _trial(train: Part, test: Part, seed: int) -> dict[str, float]:
    estimator: Any = MCTreeSurvival if "event" in train.features else MCTreeRegressor
    model, scored = estimator(random_state=seed, group_column=False), _arguments(test)
    _, _, cpu_seconds = timed(lambda: model.fit(**_arguments(train)))
    figures = {"score": model.score(**scored), "leaves": model.n_leaves_}
    for size in _SIZES:
        figures[f"score_{size}"] = model.with_leaves(size, largest=True).score(**scored)
    if not {"event", "exposure"} & set(train.features):
        figures |= _coverage(model, train, test)
    return figures | {"cpu_seconds": cpu_seconds}


def _coverage(model: MCTreeRegressor, train: Part, test: Part) -> dict[str, float]:
    leaves, firsts, leaf = np.unique(model.apply(test.features), True, True)
    bounds = pd.DataFrame(model.explain(test.features.iloc[firsts])).iloc[leaf]
    is_inside = test.labels.between(bounds.low.to_numpy(), bounds.high.to_numpy()).to_numpy()
    is_small = (np.bincount(model.apply(train.features))[leaves] < _SMALL_LEAF_ROWS)[leaf]
    return {
        "inside": is_inside.mean(),
        "n_small": is_small.sum(),
        "n_small_inside": is_inside[is_small].sum(),
    }


def measure(
    datasets: Sequence[Dataset], n_splits: int | None, n_seeds: int, n_timed: int
) -> Iterator[dict[str, Any]]:
    for dataset in datasets:
        for split, (train, test) in enumerate(islice(dataset.splits(), n_splits)):
            for seed in range(n_seeds):
                figures = _trial(train, test, seed)
                if seed == 0 and split < n_timed and "event" not in train.features:
                    given = _arguments(train).values()
                    figures["grid_cpu_seconds"] = timed(regression_tree_tuned, *given)[2]
                print(dataset.name, figures, file=sys.stderr)
                yield {"dataset": dataset.name, **figures}


def by_dataset(means: pd.DataFrame) -> str:
    shown = {name: column for name, column in _COLUMNS.items() if name in means}
    return markdown.table(
        ["Dataset", *(heading for heading, _ in shown.values())],
        (
            [str(dataset), *(markdown.number(row[name], n) for name, (_, n) in shown.items())]
            for dataset, row in [*means.iterrows(), ("Mean", means.mean())]
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--splits", type=int, help="default: all")
    parser.add_argument("--timed", type=int, default=1, help="splits that get a grid search too")
    arguments = parser.parse_args()

    ignore_data_warnings()
    warm_up(default_only=True)
    datasets = chosen_datasets(arguments)
    runs = pd.DataFrame(measure(datasets, arguments.splits, arguments.seeds, arguments.timed))
    means = runs.groupby("dataset").mean()
    if path := quoted.find(arguments.folder, "baselines.csv"):
        peers = pd.read_csv(path).pivot_table("score", "dataset", "learner")
        means = means.join(peers)
    print(by_dataset(means))
    if "n_small" in runs and (n_rows := runs.n_small.sum()):
        share = runs.n_small_inside.sum() / n_rows
        print(f"\nLeaves of under {_SMALL_LEAF_ROWS} rows: {share:.1%} of {n_rows:,.0f} inside.")


if __name__ == "__main__":
    main()
