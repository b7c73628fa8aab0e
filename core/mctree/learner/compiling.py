"""Getting the kernels ready."""

from typing import get_args

import numpy as np

from mctree.learner.collect import Collector
from mctree.learner.kernels.compiler import cache_folder
from mctree.learner.learning import learn
from mctree.model.schema import Feature, Problem, Rows, Schema
from mctree.options import JobOptions, Method

_COMPILED_MARK = "complete"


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
