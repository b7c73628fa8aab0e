"""Cross-validated AUC on synthetic labels that are pure noise."""

from typing import Any

import numpy as np

from mctree.evidence.cross_validation import Summary, fold_problem, score_fold, summarise_folds
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.quality.figures import score_sets
from mctree.model.schema import Problem
from mctree.model.tree import Tree
from mctree.options import JobOptions
from mctree.problems import build_problem
from mctree.tables import read_frame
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
    sizes = cross_validate(problem)["by_leaves"]
    held_out = [auc["mean"] for size in sizes if (auc := size["metrics"]["auc"])]
    return [sets["train"]["auc"] or 0.0 for sets in fitted], held_out


def main() -> None:
    fitted, held_out = on_noise()
    print(
        f"On noise, the training AUC climbs to {max(fitted):.3f}, and the held-out AUC stays "
        f"between {min(held_out):.3f} and {max(held_out):.3f}."
    )


if __name__ == "__main__":
    main()
