"""The one place where the learner asks which kind of outcome it has."""

from concurrent.futures import Executor

from mctree.learner import frontier
from mctree.learner.classes import c45, greedy, uct
from mctree.learner.classes.plan import ClassPlan
from mctree.learner.classes.task import ClassTask, observed_events
from mctree.learner.quantities.plan import QuantityPlan
from mctree.learner.quantities.task import CountTask, NumberTask, QuantityTask, observed_values
from mctree.learner.quantities.times import TimeTask, observed_hazards
from mctree.learner.task import Observed
from mctree.model.candidates import Ending, Observer
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.schema import Problem
from mctree.options import JobOptions

_CLASS_METHODS = {"uct": uct.run, "greedy": greedy.run, "c45": c45.run}
_QUANTITY_TASKS: dict[str, type[QuantityTask]] = {
    "number": NumberTask,
    "count": CountTask,
    "time": TimeTask,
}
_OBSERVED = {"class": observed_events, "time": observed_hazards}


def run_method(
    problem: Problem,
    options: JobOptions,
    observer: Observer,
    pool: Executor,
    *,
    alternatives: bool = False,
) -> Ending:
    given = problem, options, observer, pool
    if options.method in _CLASS_METHODS:
        classes_of(problem.schema, "method")
        return _CLASS_METHODS[options.method](ClassTask(*given))
    if (quantity_task := _QUANTITY_TASKS.get(problem.schema.outcome.kind)) is not None:
        return frontier.run(QuantityPlan(quantity_task(*given)), alternatives=alternatives)
    return frontier.run(ClassPlan(ClassTask(*given)), alternatives=alternatives)


def observed_levels(problem: Problem) -> Observed | None:
    return _OBSERVED.get(problem.schema.outcome.kind, observed_values)(problem)
