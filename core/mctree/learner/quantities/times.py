"""A time to an event, as a count of events over the events that were expected."""

from concurrent.futures import Executor
from dataclasses import replace

from mctree.learner.kernels.arrays import Criterion, Floats
from mctree.learner.quantities.task import CountTask, observed_values
from mctree.learner.task import Observed
from mctree.learner.tuning import LEAST_EXPECTED_EVENTS, TIMES
from mctree.model.candidates import Observer
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.counts.sums import CountSums
from mctree.model.outcomes.times.outcome import Time
from mctree.model.rows import Rows
from mctree.model.schema import Problem
from mctree.options import JobOptions


class TimeTask(CountTask):
    """Its trees carry a count's sums. `counting.completed` gives them their curves."""

    tuning = TIMES

    def __init__(
        self, problem: Problem, options: JobOptions, observer: Observer, pool: Executor
    ) -> None:
        super().__init__(_as_count(problem), options, observer, pool)

    def criterion(self, *, is_greedy: bool = False) -> Criterion:
        least_rows, expected = (
            self.limits.min_leaf_rows,
            CountSums(*self.root.train.target).exposure,
        )
        least = 0 if least_rows == 1 else min(LEAST_EXPECTED_EVENTS, least_rows)
        criterion = super().criterion(is_greedy=is_greedy)
        return criterion._replace(least_size=least * self.n_rows / expected)

    def _share_factors(self, rows: Rows) -> list[Floats | None]:
        """Its exposure is the expected events, which are no measure of a group's size."""
        return [rows.weights]


def observed_hazards(problem: Problem) -> Observed:
    return observed_values(_as_count(problem))._replace(subject="the hazard ratio is")


def _as_count(problem: Problem) -> Problem:
    train, test = problem.train, problem.test
    return replace(
        problem,
        schema=replace(problem.schema, outcome=Count()),
        train=Time.as_count(train, train),
        test=None if test is None else Time.as_count(test, test),
    )
