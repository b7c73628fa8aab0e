"""Running a method."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import joblib

from mctree.learner.compiling import compile_for
from mctree.learner.contradictions import contradicted_directions
from mctree.learner.outcomes import run_method
from mctree.model.candidates import Ending, Observer, Progress
from mctree.model.schema import Problem
from mctree.options import JobOptions

_MAX_THREADS = 8


def learn(
    problem: Problem,
    options: JobOptions,
    observer: Observer,
    *,
    threads: int | None = None,
    alternatives: bool = False,
) -> Ending:
    """Give the observer a baseline and at least one candidate. `threads` changes only the speed.

    With `alternatives`, `frontier` goes on to its further searches.
    """
    compile_for(problem, options, lambda done: observer.progress(Progress("compiling", done, 0)))
    n_threads = threads or min(joblib.cpu_count(), _MAX_THREADS)
    with ThreadPoolExecutor(n_threads, thread_name_prefix="mctree-learner") as pool:
        ending = run_method(problem, options.resolved(), observer, pool, alternatives=alternatives)
    # First, since a dropped column is often the cause of the other warnings.
    return replace(ending, warnings=[*contradicted_directions(problem), *ending.warnings])
