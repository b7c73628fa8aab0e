"""A default search on a table in memory, timed to its first tree and to its end."""

import time
from typing import Any, NamedTuple

from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.candidates import CandidateBatch
from mctree.model.quality.figures import describe_metrics
from mctree.options import JobOptions
from mctree.problems import build_problem
from mctree.tables import read_frame
from mctree.tables.formats.frames import NO_LIMITS


class Timing(NamedTuple):
    """Seconds count from before the table is read."""

    read_s: float
    first_tree_s: float
    total_s: float
    stop_reason: str
    leaves: int
    test_f1: float


class _Stopwatch(Collector):
    first_tree_at: float | None = None

    def candidates(self, batch: CandidateBatch) -> None:
        super().candidates(batch)
        if self.first_tree_at is None and batch.n_leaves.max() > 1:
            self.first_tree_at = time.perf_counter()


def time_search(features: Any, labels: Any, **options: Any) -> Timing:
    job = JobOptions(target="target", **options).resolved()
    stopwatch, start = _Stopwatch(), time.perf_counter()
    problem, _ = build_problem(read_frame(features, labels), job, NO_LIMITS)
    read_at = time.perf_counter()
    outcome = learn(problem, job, stopwatch)
    end = time.perf_counter()
    tree = stopwatch.tree(stopwatch.best())
    test = describe_metrics(tree, problem.schema)["test"]
    assert test is not None
    return Timing(
        read_s=read_at - start,
        first_tree_s=(stopwatch.first_tree_at or float("nan")) - start,
        total_s=end - start,
        stop_reason=outcome.stop_reason,
        leaves=tree.n_leaves,
        test_f1=100 * test["f1_macro"],
    )
