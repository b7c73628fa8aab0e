"""Running a method, and getting its kernels ready."""

from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import joblib
import numpy as np

from mctree.learner import c45, frontier, greedy, uct
from mctree.learner.collect import Collector
from mctree.learner.kernels.compiler import cache_folder
from mctree.learner.task import Task
from mctree.model.candidates import Observer, Outcome
from mctree.model.schema import Feature, Problem, Rows, Schema
from mctree.options import JobOptions, Method

_RUN = {"frontier": frontier.run, "uct": uct.run, "greedy": greedy.run, "c45": c45.run}
_MAX_THREADS = 8
_COMPILED_MARK = "complete"


def learn(
    problem: Problem, options: JobOptions, observer: Observer, *, threads: int | None = None
) -> Outcome:
    """Give the observer a baseline and at least one candidate. `threads` changes only the speed."""
    n_threads = threads or min(joblib.cpu_count(), _MAX_THREADS)
    with ThreadPoolExecutor(n_threads, thread_name_prefix="mctree-learner") as pool:
        return _RUN[options.method](Task(problem, options.resolved(), observer, pool))


def is_compiled() -> bool:
    """Whether `warm_up` will only have to load the kernels."""
    return (cache_folder() / _COMPILED_MARK).exists()


def warm_up() -> None:
    """Compile or load every kernel, by learning a tiny table. It leaves no thread behind."""
    labels = np.arange(40, dtype=np.int32) // 20
    rows = Rows(labels[None].astype(np.float64), labels)
    problem = Problem(Schema("y", (0, 1), (Feature("x", "numeric"),)), rows, rows)
    for method in get_args(Method):
        learn(problem, JobOptions(target="y", method=method), Collector(), threads=1)
    (cache_folder() / _COMPILED_MARK).touch()
