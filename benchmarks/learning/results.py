"""Running a learner on every split, and keeping its figures in one CSV file a dataset."""

import sys
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.learning.datasets import Dataset
from benchmarks.learning.fitting import Learner, timed

DEFAULT_FOLDER = Path("build/quality")
FIGURES = ["f1_macro", "accuracy", "leaves", "seconds", "cpu_seconds"]


def result_path(folder: Path, learner: str, dataset: Dataset) -> Path:
    return folder / learner / f"{dataset.name}.csv"


def run(name: str, learner: Learner, dataset: Dataset, folder: Path, n_seeds: int) -> None:
    figures = pd.DataFrame(_measure(name, learner, dataset, n_seeds))
    path = result_path(folder, name, dataset)
    path.parent.mkdir(parents=True, exist_ok=True)
    figures.to_csv(path, index=False)
    own = figures[figures.learner == name]
    f1_macro, seconds = own.f1_macro.mean(), own.seconds.mean()
    print(f"{name} on {dataset.name}: F1 {f1_macro:.1f} in {seconds:.2f} s", file=sys.stderr)


def load(folder: Path, datasets: Sequence[Dataset]) -> pd.DataFrame:
    """The mean over splits and seeds of all that is kept, a row for each learner and dataset."""
    paths = [path for d in datasets for path in sorted(folder.glob(f"*/{d.name}.csv"))]
    if not paths:
        raise SystemExit(f"{folder} holds no results for these datasets.")
    kept = pd.concat(pd.read_csv(path, dtype={"dataset": "str"}) for path in paths)
    return kept.groupby(["learner", "dataset"], as_index=False)[FIGURES].mean()


def _measure(
    name: str, learner: Learner, dataset: Dataset, n_seeds: int
) -> Iterator[dict[str, Any]]:
    for (split, (train, test)), seed in product(enumerate(dataset.splits()), range(n_seeds)):
        trees, seconds, cpu_seconds = timed(learner, train, seed)
        for suffix, tree in trees.items():
            predicted = tree.predict(test.features)
            yield {
                "learner": name + suffix,
                "dataset": dataset.name,
                "split": split,
                "seed": seed,
                "f1_macro": 100 * f1_score(test.labels, predicted, average="macro"),
                "accuracy": 100 * accuracy_score(test.labels, predicted),
                "leaves": tree.leaves,
                "seconds": None if suffix else seconds,
                "cpu_seconds": None if suffix else cpu_seconds,
            }
