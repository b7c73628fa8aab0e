"""Getting the kernels ready, in parts, so that a job waits only for those that it needs.

A part is compiled, or loaded from the cache, by rehearsing it on a tiny table. numba compiles on
one thread, so a child process takes every other part and leaves it in the cache.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from mctree.learner.all_rows import AllRows
from mctree.learner.classes.criteria import blended
from mctree.learner.classes.sizing import UNTRIED, cross_validate
from mctree.learner.classes.task import ClassTask
from mctree.learner.classes.teaching import class_course
from mctree.learner.collect import Collector
from mctree.learner.kernels.arrays import LEAF, TEST
from mctree.learner.kernels.compiler import COMPLETE_MARK, cache_folder, counting
from mctree.learner.niches import Champion
from mctree.learner.outcomes import run_method
from mctree.learner.space import Space
from mctree.learner.teacher import teach
from mctree.learner.tuning import SEARCH
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Problem, Schema
from mctree.options import JobOptions

Report = Callable[[float], None]


def is_compiled(*, default_only: bool = False) -> bool:
    """Whether `warm_up` will only have to load the kernels."""
    return not _missing(_DEFAULT_PARTS if default_only else _REHEARSALS)


def warm_up(progress: Report | None = None, *, default_only: bool = False) -> None:
    """Compile or load every kernel, or those of a default job. It leaves no thread behind."""
    parts = _DEFAULT_PARTS if default_only else _REHEARSALS
    _compile(parts, progress or (lambda _: None))
    rehearse(parts)


def compile_for(problem: Problem, options: JobOptions, progress: Report) -> None:
    """Before the job's clock starts. It returns at once if the cache has all that the job needs."""
    is_needed = {
        "search": options.method == "frontier",
        "growth": True,
        "monotone": any(feature.monotone for feature in problem.schema.features),
        "uct": options.method == "uct",
        "cutoffs": problem.schema.objective == "specificity" or bool(options.min_recall),
    }
    _compile([part for part in _REHEARSALS if is_needed[part]], progress)


def rehearse(parts: Collection[str]) -> None:
    for part in parts:
        _REHEARSALS[part]()
        if _missing([part]):
            _mark(part).touch()
            if is_compiled():
                (cache_folder() / COMPLETE_MARK).touch()


def _compile(parts: Collection[str], progress: Report) -> None:
    if not (missing := _missing(parts)):
        return
    progress(0.0)
    first = [part for part in missing if part in _DEFAULT_PARTS]  # the others build on these
    with counting(progress):
        for wave in first, [part for part in missing if part not in first]:
            if len(wave) > 1 and joblib.cpu_count() > 1:
                with _in_a_child(wave[1::2]) as wait:
                    rehearse(wave[::2])
                    wait()
            rehearse(_missing(wave))  # also what a child failed at, so that the error is seen
    progress(1.0)


@contextmanager
def _in_a_child(parts: Sequence[str]) -> Iterator[Callable[[], object]]:
    """Gives a way to wait for the child, which is ended on leaving."""
    command = [sys.executable, "-P", "-m", "mctree.learner", *parts]
    cache = {"NUMBA_CACHE_DIR": str(cache_folder().parents[1])}
    with ExitStack() as stack:
        child = None
        with suppress(OSError):
            child = subprocess.Popen(command, env=os.environ | cache, stderr=subprocess.DEVNULL)
            stack.enter_context(child)
            stack.callback(child.kill)
        yield child.wait if child else lambda: None


def _mark(part: str) -> Path:
    return cache_folder() / f"{part}.compiled"


def _missing(parts: Collection[str]) -> list[str]:
    return [part for part in parts if not _mark(part).exists()]


@contextmanager
def _tiny_job(
    schema: Schema, **options: Any
) -> Iterator[tuple[Problem, JobOptions, Collector, ThreadPoolExecutor]]:
    labels = np.arange(80, dtype=np.int32) // 40
    rows = Rows(labels[None].astype(np.float64), labels)
    resolved = JobOptions(target="y", **options).resolved()
    with ThreadPoolExecutor(1) as pool:
        yield Problem(schema, rows, rows), resolved, Collector(), pool


def _run(schema: Schema, **options: Any) -> None:
    with _tiny_job(schema, **options) as job:
        run_method(*job)


def _search() -> None:
    with _tiny_job(_SCHEMA) as job:
        task = ClassTask(*job)
        cross_validate(task, blended(task, gini_share=0.5))


def _settle(schema: Schema) -> None:
    """As if a stump had been found on a sample."""
    with _tiny_job(schema) as job:
        task = ClassTask(*job)
        space = Space(task, task.table, task.n_rows, task.limits, blended(task, 0.5), SEARCH)
        tests = np.zeros(3, TEST)
        tests["threshold"] = 0.5
        AllRows(space).settle([Champion(np.array([0, LEAF, LEAF]), tests)])


def _monotone() -> None:
    _run(_MONOTONE)
    _settle(_MONOTONE)


def _growth() -> None:
    """All else that a default job needs: greedy growth, publishing and the teacher."""
    for method in "c45", "greedy":
        _run(_SCHEMA, method=method)
    _settle(_SCHEMA)
    with _tiny_job(_SCHEMA) as job:
        task = ClassTask(*job)
        if course := class_course(task, UNTRIED):
            teach(task, course)


# Every outcome runs the same machine code, so classes rehearse it for all.
_SCHEMA = Schema("y", Classes((0, 1), positive_class=1), (Feature("x", "numeric"),))
_MONOTONE = replace(_SCHEMA, features=(Feature("x", "numeric", monotone="increasing"),))
_FLOORED = with_classes(replace(_SCHEMA, objective="specificity"), min_recall=0.9)

_DEFAULT_PARTS = ("search", "growth")
_REHEARSALS: dict[str, Callable[[], None]] = {
    "search": _search,
    "growth": _growth,
    "monotone": _monotone,
    "uct": lambda: _run(_SCHEMA, method="uct"),
    "cutoffs": lambda: _run(_FLOORED, min_recall=0.9),
}
