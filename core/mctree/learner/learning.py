"""Running a method."""

from concurrent.futures import ThreadPoolExecutor

import joblib

from mctree.learner.methods import c45, frontier, greedy, uct
from mctree.learner.task import Task
from mctree.model.candidates import Observer, Outcome
from mctree.model.schema import Problem
from mctree.options import JobOptions

_RUN = {"frontier": frontier.run, "uct": uct.run, "greedy": greedy.run, "c45": c45.run}
_MAX_THREADS = 8


def learn(
    problem: Problem, options: JobOptions, observer: Observer, *, threads: int | None = None
) -> Outcome:
    """Give the observer a baseline and at least one candidate. `threads` changes only the speed."""
    n_threads = threads or min(joblib.cpu_count(), _MAX_THREADS)
    with ThreadPoolExecutor(n_threads, thread_name_prefix="mctree-learner") as pool:
        return _RUN[options.method](Task(problem, options.resolved(), observer, pool))
