"""Cross-validated AUC against test AUC, and the same on labels that are pure noise.

python -m benchmarks.held_out FOLDER     # a folder of two-class sets, as for the learning benchmark
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.learning.datasets import Part, load_folder
from mctree.evidence.cross_validation import Summary, fold_problem, score_fold, summarise_folds
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.evaluate.figures import score_sets
from mctree.model.schema import Problem
from mctree.model.tree import Tree
from mctree.options import JobOptions
from mctree.tables import Binder, build_problem, read_frame
from mctree.tables.formats.frames import NO_LIMITS

FOLDS = 5
RISK_JOB = JobOptions(target="target", objective="log_loss", test_fraction=0).resolved()


def problem_of(features: Any, labels: Any) -> Problem:
    return build_problem(read_frame(features, labels), RISK_JOB, NO_LIMITS)[0]


def search(problem: Problem) -> tuple[list[Tree], Tree]:
    """The best tree of each size, and the recommended one."""
    found = Collector()
    learn(problem, RISK_JOB, found)
    return [found.tree(seq) for seq in found.frontier()], found.tree(found.best())


def cross_validate(problem: Problem) -> Summary:
    folds = (fold_problem(problem, FOLDS, RISK_JOB.seed, index) for index in range(FOLDS))
    results = [score_fold(problem, fold, *search(fold), None) for fold in folds]
    return summarise_folds(results, problem.schema, FOLDS)


def on_noise(n_rows: int = 2000, seed: int = 0) -> tuple[list[float], list[float]]:
    """The training and the held-out AUC at each size."""
    rng = np.random.default_rng(seed)
    problem = problem_of(rng.normal(size=(n_rows, 8)), rng.random(n_rows) < 0.4)
    fitted = score_sets(search(problem)[0], problem.schema)
    held_out = [size["metrics"]["auc"]["mean"] for size in cross_validate(problem)["by_leaves"]]
    return [sets["train"]["auc"] or 0.0 for sets in fitted], held_out


def estimated_and_tested(train: Part, test: Part) -> tuple[float, float]:
    """The recommended tree's cross-validated AUC, and its AUC on the test rows."""
    problem = problem_of(*train)
    test_rows, _ = Binder(problem.schema).labelled(read_frame(*test))
    [sets] = score_sets([search(replace(problem, test=test_rows))[1]], problem.schema)
    assert sets["test"] and sets["test"]["auc"]
    return cross_validate(problem)["recommended"]["metrics"]["auc"]["mean"], sets["test"]["auc"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print("| dataset | cross-validated AUC | test AUC |\n|---|---|---|")
    means = []
    for dataset in load_folder(parser.parse_args().folder):
        means.append(np.mean([estimated_and_tested(*split) for split in dataset.splits()], axis=0))
        print("| {} | {:.3f} | {:.3f} |".format(dataset.name, *means[-1]), flush=True)
    print("| mean | {:.3f} | {:.3f} |".format(*np.mean(means, axis=0)))
    fitted, held_out = on_noise()
    print(
        f"\nOn noise, the training AUC climbs to {max(fitted):.3f}, and the held-out AUC stays "
        f"between {min(held_out):.3f} and {max(held_out):.3f}."
    )


if __name__ == "__main__":
    main()
