"""A default search on a synthetic table and on a tenth of it, beside one CART fit of 64 leaves."""

import argparse
import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.learning import markdown
from benchmarks.learning.fitting import timed
from benchmarks.learning.stopwatch import time_search
from mctree.learner import warm_up

_COLUMNS = 30
_HEADER = ["Learner", "Rows", "First tree (s)", "Total (s)", "Peak (GB)", "Test macro F1", "Leaves"]


def synthetic_table(n_rows: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Normal columns. The class depends on eight of them, with interactions and noise."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((n_rows, _COLUMNS))
    a, b, c, d, e, f, g, h = features.T[:8]
    signal = a + b * c + 1.5 * ((d > 0.5) & (e < 0)) + np.sin(2 * f) + 0.5 * (g - np.abs(h))
    return features, (signal + rng.normal(0, 0.7, n_rows) > 0.5).astype(np.int64)


def _peak_gigabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def _row(name: str, n_rows: int, first: float, total: float, f1: float, leaves: int) -> list[str]:
    figures = [f"{first:.1f}", f"{total:.1f}", f"{_peak_gigabytes():.2f}", f"{f1:.1f}"]
    return [name, f"{n_rows:,}", *figures, str(leaves)]


def search(n_rows: int) -> list[str]:
    warm_up()
    timing = time_search(*synthetic_table(n_rows))
    name = "`frontier`" + (", stopped by time" if timing.stop_reason == "time_limit" else "")
    return _row(name, n_rows, timing.first_tree_s, timing.total_s, timing.test_f1, timing.leaves)


def cart(n_rows: int) -> list[str]:
    features, labels = synthetic_table(n_rows)
    n_train = n_rows * 4 // 5  # as many as a default job trains on
    tree = DecisionTreeClassifier(max_leaf_nodes=64, random_state=0)
    _, seconds, _ = timed(tree.fit, features[:n_train], labels[:n_train])
    f1 = 100 * f1_score(labels[n_train:], tree.predict(features[n_train:]), average="macro")
    return _row("CART", n_rows, seconds, seconds, f1, tree.get_n_leaves())


def in_a_new_process(measure: Callable[[int], list[str]], n_rows: int) -> list[str]:
    """So that each peak of memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, n_rows).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows
    runs = [(search, n_rows // 10), (search, n_rows), (cart, n_rows)]
    print(markdown.table(_HEADER, [in_a_new_process(*run) for run in runs]))


if __name__ == "__main__":
    main()
