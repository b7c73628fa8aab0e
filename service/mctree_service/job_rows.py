"""A job's rows, read again from its datasets: to count a user's tree, or to evaluate one."""

import threading
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cachetools import TTLCache, cached

from mctree.errors import Conflict
from mctree.messages import refused
from mctree.model.arrays import Indexes
from mctree.model.schema import Problem, Schema
from mctree.problems import settled_problem
from mctree.store.records import Job
from mctree.tables import Table
from mctree.tables.training.job import plan_job
from mctree.tables.training.settling import for_folds
from mctree_service.uploads import stored_table
from mctree_service.wiring import parts

_CACHE_BYTES = 256 << 20
_CACHE_S = 600  # about as long as someone edits one job's trees


class JobSource(NamedTuple):
    """Rows to evaluate on."""

    dataset_id: str
    table: Table
    rows: Indexes | None = None  # all, by default


def _size(problem: Problem) -> int:
    return sum(rows.values.nbytes for rows in (problem.train, problem.test) if rows is not None)


@cached(
    TTLCache(_CACHE_BYTES, _CACHE_S, getsizeof=_size),
    lambda job: job.id,
    condition=threading.Condition(),
)
def job_problem(job: Job) -> Problem:
    """What the learner was given. It is kept for a while, since edits come one after another."""
    schema, test_id = parts().store.candidates.schema(job), job.options.test_dataset_id
    test_table = None if test_id is None else stored_table(test_id)
    table, settled = stored_table(job.dataset_id), parts().store.jobs.settled(job)
    problem, _ = settled_problem(table, settled, parts().settings, test_table)
    if _coding(problem.schema) != _coding(schema):
        raise Conflict(
            f"This release of mctree reads the dataset of job {job.id} otherwise than release "
            f"{job.software_version} did. Run the job again, and edit the new job's trees."
        )
    # A schema of an earlier release does not say whether its event was named.
    return replace(problem, schema=replace(schema, outcome=problem.schema.outcome))


def bare_problem(job: Job) -> Problem:
    """The job's training rows without their features, which are slow to load."""
    table, limits = stored_table(job.dataset_id), parts().settings
    plan = plan_job(table, job.options, limits)
    split = for_folds(table, parts().store.jobs.settled(job), limits).split
    groups = None if split.train_groups is None else split.train_groups.astype(np.int32)
    train = replace(plan.target.rows.take(split.train), groups=groups)
    return Problem(parts().store.candidates.schema(job), train)


def held_out(job: Job) -> JobSource:
    """Exactly the job's test rows."""
    rows = parts().store.jobs.settled(job).split.test
    if not len(rows):
        finding = "The job held out no test rows, so name a dataset to evaluate on."
        raise refused("dataset_id", finding)
    dataset_id = job.options.test_dataset_id or job.dataset_id
    return JobSource(dataset_id, stored_table(dataset_id), rows)


def _coding(schema: Schema) -> tuple[object, ...]:
    labels = schema.outcome.editor(schema).labels
    return labels, [(feature.name, feature.categories) for feature in schema.features]
