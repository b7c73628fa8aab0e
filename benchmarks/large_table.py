"""A default search on synthetic tables and on a tenth of each, beside one CART fit of 64 leaves."""

import argparse
import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import d2_tweedie_score, f1_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.learning import markdown
from benchmarks.learning.fitting import timed
from mctree.learner import learn, warm_up
from mctree.learner.collect import Collector
from mctree.model.quality.figures import describe_metrics
from mctree.options import JobOptions
from mctree.problems import build_problem
from mctree.tables import read_frame
from mctree.tables.formats.frames import NO_LIMITS

_COLUMNS = 30
_HEADER = ["Target", "Learner", "Rows", "Seconds", "CPU seconds", "Peak (GB)", "Test", "Leaves"]


class Target(NamedTuple):
    outcome: str
    metric: str
    score: Callable[[Any, Any], float]
    cart: Callable[..., Any]


_CLASSES = Target("class", "f1_macro", partial(f1_score, average="macro"), DecisionTreeClassifier)
TARGETS = {
    "classes": _CLASSES,
    "rare": _CLASSES,  # 0.5% events
    "number": Target("number", "r2", r2_score, DecisionTreeRegressor),
    "count": Target(
        "count",
        "d2",
        partial(d2_tweedie_score, power=1),
        partial(DecisionTreeRegressor, criterion="poisson"),
    ),
}


def synthetic_table(target: str, n_rows: int, seed: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Normal columns. The target depends on eight of them, with interactions and noise."""
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((n_rows, _COLUMNS))
    a, b, c, d, e, f, g, h = features.T[:8]
    signal = a + b * c + 1.5 * ((d > 0.5) & (e < 0)) + np.sin(2 * f) + 0.5 * (g - np.abs(h))
    if target == "count":
        return features, rng.poisson(0.1 * np.exp(0.4 * signal))
    noisy = signal + rng.normal(0, 0.7, n_rows)
    if target == "number":
        return features, noisy
    return features, (noisy > (np.quantile(noisy, 0.995) if target == "rare" else 0.5)).astype(int)


def _figures(seconds: float, cpu_seconds: float, score: float, leaves: int) -> list[str]:
    peak: float = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 1e9 if sys.platform == "darwin" else 1e9 / 1024
    return [
        f"{seconds:.1f}",
        f"{cpu_seconds:.1f}",
        f"{peak:.2f}",
        f"{100 * score:.2f}",
        str(leaves),
    ]


def search(target: str, n_rows: int, seed: int, *, alternatives: bool = False) -> list[str]:
    """The time includes reading the table. No time limit stops it."""
    warm_up()
    kind, found = TARGETS[target], Collector()
    options = JobOptions.parse(
        {"target": "target", "outcome": kind.outcome, "time_limit_s": 86_400}
    )

    def fit(features: NDArray[Any], values: NDArray[Any]) -> Any:
        problem, _ = build_problem(read_frame(features, values), options.resolved(), NO_LIMITS)
        learn(problem, options, found, alternatives=alternatives)
        return problem.schema

    schema, seconds, cpu_seconds = timed(fit, *synthetic_table(target, n_rows, seed))
    tree = found.tree(found.best())
    test: Any = describe_metrics(tree, schema)["test"]
    return _figures(seconds, cpu_seconds, test[kind.metric], tree.n_leaves)


def cart(target: str, n_rows: int, seed: int) -> list[str]:
    features, values = synthetic_table(target, n_rows, seed)
    n_train = n_rows * 4 // 5  # as many as a default job trains on
    tree = TARGETS[target].cart(max_leaf_nodes=64, random_state=0)
    _, seconds, cpu_seconds = timed(tree.fit, features[:n_train], values[:n_train])
    score = TARGETS[target].score(values[n_train:], tree.predict(features[n_train:]))
    return _figures(seconds, cpu_seconds, score, tree.get_n_leaves())


# Each with its caption, and what the number of rows is divided by.
_RUNS: dict[str, tuple[str, Callable[[str, int, int], list[str]], int]] = {
    "tenth": ("`frontier`", search, 10),
    "whole": ("`frontier`", search, 1),
    "alternatives": ("`frontier` with alternatives", partial(search, alternatives=True), 1),
    "cart": ("CART", cart, 1),
}


def _row(run: str, target: str, n_rows: int, seed: int) -> list[str]:
    """From a new process, so that each peak of memory is its own."""
    caption, measure, divisor = _RUNS[run]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        figures = pool.submit(measure, target, n_rows // divisor, seed).result()
    return [target, caption, f"{n_rows // divisor:,}", *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--runs", nargs="+", choices=_RUNS, default=list(_RUNS))
    given = parser.parse_args()
    rows = [_row(run, t, given.rows, given.seed) for t in given.targets for run in given.runs]
    print(markdown.table(_HEADER, rows))
    print("\nTest is macro F1, R² or the share of deviance explained, in percent.")


if __name__ == "__main__":
    main()
