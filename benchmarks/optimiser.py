"""Training accuracy and time at 8 leaves and depth 4: `frontier` and STreeD, on one thread."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.learning import markdown
from benchmarks.learning.datasets import Part, load_folder
from benchmarks.learning.fitting import ignore_data_warnings, timed
from benchmarks.learning.peers import streed
from mctree import MCTreeClassifier
from mctree.learner import warm_up


def run_frontier(train: Part, iterations: int | None) -> tuple[float, float]:
    model = MCTreeClassifier(
        objective="accuracy",
        max_leaves=8,
        max_depth=4,
        teacher="off",
        iterations=iterations,
        n_jobs=1,
    )
    _, seconds, _ = timed(model.fit, *train)
    # Not the recommended tree, which pays a penalty for its size as STreeD's does not.
    return max(tree["metrics"]["train"]["accuracy"] for tree in model.frontier_), seconds


def run_streed(train: Part) -> tuple[float, float]:
    tree, seconds, _ = timed(streed, train)
    return (tree.predict(train.features) == train.labels).mean(), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--iterations", type=int, help="default: the method's own")
    arguments = parser.parse_args()

    ignore_data_warnings()
    warm_up()
    runs = [
        (*run_frontier(train, arguments.iterations), *run_streed(train))
        for dataset in load_folder(arguments.folder)
        for train, _ in dataset.splits()
    ]
    ours, theirs = np.mean(runs, axis=0).reshape(2, 2)
    rows = [
        [name, f"{100 * accuracy:.2f}", f"{seconds:.3f}", f"{seconds / theirs[1]:.2f}"]
        for name, (accuracy, seconds) in (("`frontier`", ours), ("STreeD", theirs))
    ]
    print(markdown.table(["Learner", "Training accuracy", "Seconds a fit", "Share of time"], rows))


if __name__ == "__main__":
    main()
